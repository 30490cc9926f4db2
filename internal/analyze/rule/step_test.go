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
