package lab

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/tools/txtar"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

const troublesome = `package main

import (
	"fmt"
	"os"
	"time"
)

func main() {
	switch os.Args[1] {
	case "hang":
		time.Sleep(time.Hour)
	case "crash":
		panic("on purpose")
	case "second-time":
		if os.Mkdir("ran", 0o700) != nil {
			os.Exit(3)
		}
	case "silent":
		return
	}
	fmt.Println("answer 42")
}
`

// troubled returns an experiment whose variants each yield the metric of their own name.
func troubled(name string, variants ...string) Experiment {
	return Experiment{Name: name, plan: func(Settings, *target) (p plan) {
		for _, v := range variants {
			answer := count(metric.Name("test."+v), v)
			p.variants = append(p.variants, variant{name: v, args: words(v), yields: []yield{answer.from("answer")}})
			p.claims = append(p.claims, claim{v, countOf(answer.name), equal(42)})
		}
		return p
	}}
}

func troubledSources() fs.FS {
	return fstest.MapFS{
		"programs/trouble/main.go": {Data: []byte(troublesome)},
		"programs/broken/main.go":  {Data: []byte("package main\nfunc main() { undefined() }\n")},
	}
}

func TestTroubleStopsOnlyItsVariant(t *testing.T) {
	s := small()
	s.Repeats, s.Timeout = 2, 2*time.Second
	experiments := []Experiment{troubled("broken", "fine"), troubled("trouble", "hang", "crash", "second-time", "silent", "fine")}
	lab, err := run(t.Context(), troubledSources(), experiments, s, gib, quietly)
	if err != nil {
		t.Fatal(err)
	}
	broken, trouble := lab.Results[0], lab.Results[1]
	if len(broken.Failed) != 1 || !strings.Contains(broken.Failed[0].Reason, "undefined") || broken.Verdict != report.Untested {
		t.Errorf("the experiment that does not build gave %+v", broken)
	}
	reasons := []string{"stopped after 2s", "status 2: panic: on purpose", "status 3", "no figure for test.silent"}
	if len(trouble.Failed) != len(reasons) {
		t.Fatalf("failed: %v", trouble.Failed)
	}
	for i, want := range reasons {
		if got := trouble.Failed[i].Reason; !strings.Contains(got, want) || trouble.Claims[i].Verdict != report.Untested {
			t.Errorf("%s: %q and %s, want %q", trouble.Failed[i].Variant, got, trouble.Claims[i].Verdict, want)
		}
	}
	if fine := trouble.Metrics["test.fine"]; len(trouble.Metrics) != 1 || fine.Value.Value != 42 || len(fine.Samples) != 2 {
		t.Errorf("the metrics are %v", trouble.Metrics)
	}
}

func TestInterruptionLeavesNothing(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("GOTMPDIR", temp)
	ctx, cancel := context.WithCancelCause(t.Context())
	interrupted := errors.New("interrupted")
	_, err := run(ctx, troubledSources(), []Experiment{troubled("trouble", "hang")}, small(), gib, func(status string) {
		if strings.HasPrefix(status, "round 1 of 1: trouble") {
			time.AfterFunc(50*time.Millisecond, func() { cancel(interrupted) })
		}
	})
	if left, _ := os.ReadDir(temp); err != interrupted || len(left) > 0 {
		t.Errorf("got %v, and left %v", err, left)
	}
}

func TestSettingsAreRefused(t *testing.T) {
	old := t.TempDir()
	os.MkdirAll(filepath.Join(old, "go", "src", "runtime"), 0o700)
	os.MkdirAll(filepath.Join(old, "go", "bin"), 0o700)
	os.WriteFile(filepath.Join(old, "go", "bin", "go"), []byte("#!/bin/sh\necho go version go1.12.17 linux/amd64\n"), 0o700)
	for want, change := range map[string]func(*Settings){
		"--goroutines 1000000 would take about 2.9 GiB, at 3 KiB each, and this machine has 1 GiB to give; ask for 349525 or fewer": func(s *Settings) { s.Goroutines = 1e6 },

		"--goroutines is 99: give 100": func(s *Settings) { s.Goroutines = 99 },
		"--repeats is -1":              func(s *Settings) { s.Repeats = -1 },
		"--gomaxprocs is 5000":         func(s *Settings) { s.GOMAXPROCS = 5000 },
		"--requests is 0":              func(s *Settings) { s.Requests = 0 },
		"--heap is 1 KiB":              func(s *Settings) { s.Heap = kib },
		"--memory is 0 B":              func(s *Settings) { s.Memory = 0 },
		"--bits 16":                    func(s *Settings) { s.Bits = []int{16} },
		"nowhere is not a GOROOT":      func(s *Settings) { s.Roots = words("nowhere") },
		"did you mean " + old + "/go":  func(s *Settings) { s.Roots = words(old) },
		"need go1.13 or later":         func(s *Settings) { s.Roots = words(filepath.Join(old, "go")) },
	} {
		s := small()
		change(&s)
		_, err := run(t.Context(), embedded, Experiments(), s, gib, quietly)
		if _, ok := errors.AsType[SettingError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheUsersSettingsReachNoExperiment(t *testing.T) {
	for _, name := range []string{"GOGC", "GOMEMLIMIT", "GODEBUG", "GOTRACEBACK"} {
		t.Setenv(name, "the-users")
	}
	env := variant{env: words(gcOff)}.environment(nil, Defaults())
	if strings.Contains(strings.Join(env, " "), "the-users") || !slices.Contains(env, gcOff) {
		t.Error("an experiment gets the user's settings, or lacks its own")
	}
}

func TestObstacles(t *testing.T) {
	if narrowArch() == "" || narrowArch() == runtime.GOARCH {
		t.Skip("it needs both word sizes")
	}
	wide, narrow := &target{release: "go1.21", arch: runtime.GOARCH}, &target{release: "go1.21", arch: narrowArch()}
	for _, c := range []struct {
		variant
		*target
		want string
	}{
		{variant{needs: needs{release: "go1.21", memory: 4 * gib}}, wide, ""},
		{variant{needs: needs{release: "go1.23", feature: "iter.Pull"}}, wide, "iter.Pull came with go1.23"},
		{variant{needs: needs{cores: 5000}}, wide, "needs 5000 cores"},
		{variant{needs: needs{memory: 9 * gib}}, wide, "needs about 9 GiB of memory, and this machine has 8 GiB"},
		{variant{needs: needs{memory: 4 * gib}}, narrow, "more than 32 bits can address"},
		{variant{buildMode: buildMode{narrow: true}}, narrow, "32 bits already"},
	} {
		if got, _ := errors.AsType[skipReason](c.obstacle(c.target, 8*gib)); !strings.Contains(string(got), c.want) || c.want == "" && got != "" {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

// What is printed is a module of its own, in the language of Go 1.13.
func TestPrintedSourceBuilds(t *testing.T) {
	var printed bytes.Buffer
	if err := WriteSource(&printed, Experiments()); err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(txtar.Parse(printed.Bytes()))
	if err != nil {
		t.Fatal(err)
	}
	build := exec.Command("go", "build", "./...")
	build.Dir, build.Env = t.TempDir(), append(os.Environ(), "GOWORK=off")
	if err := os.CopyFS(build.Dir, files); err != nil {
		t.Fatal(err)
	}
	if out, err := build.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	if mains, _ := fs.Glob(files, "*/main.go"); len(mains) != len(Experiments()) {
		t.Errorf("the programs are %v", mains)
	}
}
