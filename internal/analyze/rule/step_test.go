package rule_test

import (
	"slices"
	"testing"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/report"
)

func TestNextStep(t *testing.T) {
	const placeholder = "make the edit, then: gotoll prove --base HEAD run ./your/program"
	for name, test := range map[string]struct {
		workload   []string
		executable bool
		machine    rule.Machine
		try        string
		command    []string
	}{
		"the user's words are quoted": {
			workload: []string{"run", ".", "two words", "it's", "$(id)", "-n=1", ""},
			try:      `gotoll fix run . 'two words' 'it'\''s' '$(id)' -n=1 ''`,
			command:  []string{"gotoll", "fix", "run", ".", "two words", "it's", "$(id)", "-n=1", ""},
		},
		"no edit fits": {
			workload: []string{"test", "-bench", "."},
			machine:  rule.Machine{EditFits: func(report.Finding) bool { return false }},
			try:      "make the edit, then: gotoll prove --base HEAD test -bench .",
			command:  []string{"gotoll", "prove", "--base", "HEAD", "test", "-bench", "."},
		},
		"the home folder is put back": {
			workload: []string{"run", "~/shop", "-data=~/in", "~"},
			machine:  rule.Machine{Home: "/home/a b"},
			try:      "gotoll fix run '/home/a b/shop' '-data=/home/a b/in' '/home/a b'",
			command:  []string{"gotoll", "fix", "run", "/home/a b/shop", "-data=/home/a b/in", "/home/a b"},
		},
		"the home folder is not known": {workload: []string{"run", "~/shop"}, try: "gotoll fix run ~/shop"},
		"a secret was removed": {
			workload: []string{"run", ".", "-token=REDACTED"},
			try:      "put back the secret that REDACTED stands for, then: gotoll fix run . -token=REDACTED",
		},
		"an executable cannot be edited": {workload: []string{"run", "./app"}, executable: true, try: placeholder},
		"a service cannot be run again":  {workload: []string{"attach", ":6060"}, executable: true, try: placeholder},
	} {
		t.Run(name, func(t *testing.T) {
			rec := stored(t, "growing-container")
			rec.Command, rec.Captures[0].Built = test.workload, !test.executable
			f := only(t, advisedOn(test.machine, rec), rule.GrowingContainer)
			if f.Try != test.try {
				t.Errorf("try is\n%s\nwant\n%s", f.Try, test.try)
			}
			if !slices.Equal(f.Command, test.command) {
				t.Errorf("the command is %q, want %q", f.Command, test.command)
			}
		})
	}
}
