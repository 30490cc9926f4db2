package cli

import (
	"bytes"
	"os"
	"testing"
)

func TestAFlagWhoseValueIsForgottenReplacesNothing(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	enterInputs(t)
	os.Symlink(self, "app")
	for line, victim := range map[string]string{
		"run --record specimen/main.go other.go":                   "specimen/main.go",
		"run --out specimen/main.go other.go":                      "specimen/main.go",
		"test --record logs/gaps.log .":                            "logs/gaps.log",
		"run --out app .":                                          "app",
		"report --out rules/healthy.toll logs/gaps.log":            "rules/healthy.toll",
		"prove --env A=1 --runs specimen/go.mod run specimen/x.go": "specimen/go.mod",
	} {
		before, _ := os.ReadFile(victim)
		c := gotoll(nil, line)
		c.expect(t, exitUsage, c.stderr, victim)
		if after, _ := os.ReadFile(victim); !bytes.Equal(before, after) {
			t.Errorf("%s changed %s", line, victim)
		}
	}
	for _, line := range []string{"run --record - .", "prove --env A=1 --runs - run .", "run --out --all ."} {
		c := gotoll(nil, line)
		c.expect(t, exitUsage, c.stderr, "needs the name of a file")
	}
}

func TestAnEarlierResultIsReplaced(t *testing.T) {
	enterInputs(t)
	for range 2 {
		c := gotoll(nil, "report --out result logs/gaps.log")
		c.expect(t, exitFine, c.stderr, "")
	}
	if err := checkReplaceable(recordFlag, "rules/healthy.toll"); err != nil {
		t.Error(err)
	}
}
