// Package e2e tests gotoll as users meet it, with the go command on PATH.
package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gotoll/internal/cli"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

var slow = flag.Bool("slow", os.Getenv("GOTOLL_SLOW_TESTS") != "",
	"also run the tests that compile the standard library again, or take long or much memory")

func needSlow(t *testing.T) {
	if !*slow {
		t.Skip("pass -slow")
	}
}

var qemu = flag.Bool("qemu", false, "build the measured programs for arm64, and run them under qemu-aarch64")

// emulated returns the flags that make go and gotoll run a program through qemu, if that is asked for.
func emulated() []string {
	if !*qemu {
		return nil
	}
	return []string{"-exec=qemu-aarch64"}
}

// scratch lasts as long as the tests do.
var scratch string

type withScratch struct{ *testing.M }

func (m withScratch) Run() int {
	var err error
	if scratch, err = os.MkdirTemp("", "e2e"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	os.Setenv("GOTOLL_CACHE", scratch)
	for _, name := range []string{"GOGC", "GOMEMLIMIT", "GODEBUG", "GOMAXPROCS"} {
		os.Unsetenv(name)
	}
	if flag.Parse(); *qemu {
		os.Setenv("GOARCH", "arm64")
	}
	return m.M.Run()
}

// TestMain puts a copy of the test binary on PATH, where it acts as gotoll.
func TestMain(m *testing.M) {
	testscript.Main(withScratch{m}, map[string]func(){"gotoll": func() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }})
}

const knownDir = "testdata/known"

// known is the probed executable of the program with known answers.
var known = sync.OnceValue(func() string {
	path := filepath.Join(scratch, "known")
	if out, err := command(knownDir, "gotoll", "build", "-o", path, ".").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	return path
})

func command(dir string, words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = dir
	return cmd
}

// A measured is a finished gotoll run or test.
type measured struct {
	t               *testing.T
	*report.Subject // the first
	subjects        []*report.Subject
	stdout, stderr  string
	status          int
}

// prepare returns a command that reports as JSON, and a function that reads the report once it has ended.
func prepare(t *testing.T, dir, verb string, args ...string) (*exec.Cmd, func() measured) {
	out := filepath.Join(t.TempDir(), "report.json")
	if verb != "report" {
		args = append(emulated(), args...)
	}
	cmd := command(dir, append([]string{"gotoll", verb, "--all", "--out", out}, args...)...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	return cmd, func() measured {
		t.Helper()
		var r report.Report
		data, err := os.ReadFile(out)
		if err != nil || json.Unmarshal(data, &r) != nil || len(r.Subjects) == 0 {
			t.Fatalf("no report (%v)\n%s%s", err, &stdout, &stderr)
		}
		if err := checkSchema(string(data)); err != nil {
			t.Error(err)
		}
		return measured{t, r.Subjects[0], r.Subjects, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
}

func measure(t *testing.T, dir, verb string, args ...string) measured {
	t.Helper()
	cmd, result := prepare(t, dir, verb, args...)
	cmd.Run()
	return result()
}

// runKnown runs one case of the known program, with some settings in its environment.
func runKnown(t *testing.T, name string, env ...string) measured {
	t.Helper()
	cmd, result := prepare(t, knownDir, "run", known(), name)
	cmd.Env = append(os.Environ(), env...)
	cmd.Run()
	return result()
}

// marked returns the position of the line whose comment is @name.
func marked(t *testing.T, dir, name string) string {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	for _, file := range files {
		text, _ := os.ReadFile(file)
		if before, _, found := strings.Cut(string(text), "// @"+name+"\n"); found {
			return fmt.Sprintf("%s:%d", filepath.Base(file), strings.Count(before, "\n")+1)
		}
	}
	t.Fatalf("no line in %s is marked @%s", dir, name)
	return ""
}

// site returns the site of a kind that belongs to a marked line of the known program.
func (m measured) site(kind report.SiteKind, mark string) *report.Site {
	m.t.Helper()
	for _, s := range m.SitesOf(kind) {
		if s.Owner().Position() == marked(m.t, knownDir, mark) {
			return s
		}
	}
	m.t.Fatalf("no %s site at @%s", kind, mark)
	return nil
}

func (m measured) pool(name string) *report.Site {
	m.t.Helper()
	var names []string
	for _, s := range m.SitesOf(report.PoolSite) {
		if names = append(names, s.Name); s.Name == name {
			return s
		}
	}
	m.t.Fatalf("no pool is named %s, among %q", name, names)
	return nil
}

func (m measured) says(words string) bool {
	return strings.Contains(strings.Join(m.Caveats, "\n"), words)
}

func totals(s *report.Subject) report.Values {
	values := report.Values{}
	for name, v := range s.Metrics {
		values[name] = v.Value
	}
	return values
}

// expect checks that each wanted value is present and exact.
func expect(t *testing.T, got, want report.Values) {
	t.Helper()
	for name, value := range want {
		if v, ok := got[name]; !ok || v != value {
			t.Errorf("%s = %v (present: %v), want %v", name, v, ok, value)
		}
	}
}

func sum(sites []*report.Site, name metric.Name) (total float64) {
	for _, s := range sites {
		total += s.Values[name]
	}
	return total
}
