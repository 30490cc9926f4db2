package dump

import (
	"fmt"
	"strings"
	"testing"

	"gotoll/internal/core/model"
)

// describeCrash gives a crash's kind, message, bytes and nearest line of main.go.
func describeCrash(captures []*model.Capture) string {
	for _, c := range captures {
		if c.Crash == nil {
			continue
		}
		line := 0
		for _, f := range c.Crash.Stack {
			if line == 0 && strings.HasSuffix(f.File, "main.go") {
				line = f.Line
			}
		}
		return fmt.Sprintf("%s|%s|%d|%d", c.Crash.Kind, c.Crash.Message, c.Crash.Bytes, line)
	}
	return "none"
}

// The samples are what Go 1.26 printed.
func TestCrashesInEveryWrapper(t *testing.T) {
	for name, want := range map[string]string{
		"panic":           "panic|no such order (17)|0|18",
		"nil":             "panic|runtime error: invalid memory address or nil pointer dereference|0|21",
		"repanic":         "panic|first|0|23",
		"nested":          "panic|second|0|26",
		"deadlock":        "fatal-error|all goroutines are asleep - deadlock!|0|38",
		"abort":           "signal|SIGABRT: abort|0|40",
		"memory":          "out-of-memory|out of memory|966367641600|43",
		"recovered":       "none",
		"recovered-stack": "none",
	} {
		lines := strings.Split(sample(t, "crashes/"+name+".txt"), "\n")
		for wrapper, wrap := range wrappers {
			if got := describeCrash(read(t, wrap(lines))); got != want {
				t.Errorf("%s, %s: got %s, want %s", name, wrapper, got, want)
			}
		}
	}
}

func TestOnlyTheRuntimesLastWordsAreACrash(t *testing.T) {
	dump, quit := sample(t, "go1.27-debug2.txt"), sample(t, "go1.27-sigquit.txt")
	const block = "runtime: out of memory: cannot allocate 4194304-byte block (1 in use)\n"
	for text, want := range map[string]string{
		block + "fatal error: out of memory\n":                       "out-of-memory|out of memory|4194304|0",
		"fatal error: concurrent map writes\n":                       "fatal-error|concurrent map writes|0|0",
		"panic: runtime error: integer divide by zero\n":             "panic|runtime error: integer divide by zero|0|0",
		"recovered from panic: runtime error: index out of range\n":  "none",
		"a.c:1:10: fatal error: a.h: No such file or directory\n":    "none",
		"panic: only logged\n" + dump:                                "none",
		"panic: only logged\n" + quit:                                "none",
		"fatal error: x\n" + strings.Repeat("ok\n", maxGap+1) + quit: "none",
	} {
		if got := describeCrash(read(t, text)); got != want {
			t.Errorf("%.60q: got %s, want %s", text, got, want)
		}
	}
}

func TestACrashOutlastsLaterStacks(t *testing.T) {
	text := sample(t, "crashes/panic.txt") + "restarted\n" + sample(t, "crashes/recovered.txt")
	if got := describeCrash(read(t, text)); got != "panic|no such order (17)|0|18" {
		t.Errorf("got %s", got)
	}
}
