//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/pprof/profile"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/input/recording"
)

// ended checks the status of a case that did its known work before it ended.
func (m measured) ended(status int) {
	m.t.Helper()
	if m.status != status {
		m.t.Errorf("status %d, want %d\n%s", m.status, status, m.stderr)
	}
	expect(m.t, m.site(report.GoroutineSite, "doublings").Values, report.Values{metric.StackGrowths: 500})
}

func TestKnownEndings(t *testing.T) {
	for _, c := range []struct {
		name   string
		status int
		stderr string
	}{
		{"return", 0, ""}, {"exit", 3, ""}, {"exec", 4, ""},
		{"panic", 2, "panic: on purpose"}, {"deadlock", 2, "all goroutines are asleep"}, {"overflow", 2, "stack overflow"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := runKnown(t, c.name)
			m.ended(c.status)
			if !strings.Contains(m.stderr, c.stderr) || c.stderr == "" && m.stderr != "" {
				t.Errorf("standard error is %q, want %q", m.stderr, c.stderr)
			}
		})
	}
}

func TestKnownSignals(t *testing.T) {
	for _, c := range []struct {
		name, to string
		signal   syscall.Signal
		status   int
	}{
		{"wait", "group", syscall.SIGINT, 130}, // as Ctrl-C does
		{"wait", "gotoll", syscall.SIGTERM, 143},
		{"wait", "program", syscall.SIGKILL, 137},
		{"trap", "group", syscall.SIGINT, 11}, // 11 says that it came once
		{"trap", "gotoll", syscall.SIGTERM, 11},
	} {
		t.Run(fmt.Sprint(c.name, " ", c.to, " ", c.signal), func(t *testing.T) {
			t.Parallel()
			cmd, result := prepare(t, knownDir, "run", known(), c.name)
			cmd.Stdout, cmd.SysProcAttr = nil, &syscall.SysProcAttr{Setpgid: true}
			stdout, _ := cmd.StdoutPipe()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			var program int
			if _, err := fmt.Fscan(bufio.NewReader(stdout), &program); err != nil {
				t.Fatal(err)
			}
			ids := map[string]int{"group": -cmd.Process.Pid, "gotoll": cmd.Process.Pid, "program": program}
			syscall.Kill(ids[c.to], c.signal)
			cmd.Wait()
			result().ended(c.status)
		})
	}
}

func TestKnownChildren(t *testing.T) {
	if *qemu {
		t.Skip("an emulated program cannot start another like it")
	}
	m := runKnown(t, "children")
	if len(m.subjects) != 201 || m.Kind != model.Process {
		t.Fatalf("%d subjects, the first a %s; want the program and its 200 children", len(m.subjects), m.Kind)
	}
	for _, child := range m.subjects[1:] {
		expect(t, totals(child), report.Values{metric.StackSizeMax: 128 << 10, metric.GoroutineCreated: 2})
	}
}

func TestKnownProgramDoesNotNotice(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cpu.pprof")
	plain, err := command(knownDir, slices.Concat([]string{"go", "run"}, emulated(), []string{".", "self", path})...).Output()
	if err != nil {
		t.Fatal(err)
	}
	m := measure(t, knownDir, "run", known(), "self", path)
	if m.stdout != string(plain) {
		t.Errorf("under gotoll it printed\n%swant\n%s", m.stdout, plain)
	}
	data, _ := os.ReadFile(path)
	own, err := profile.ParseData(data)
	if err != nil || !slices.ContainsFunc(own.Function, func(f *profile.Function) bool { return f.Name == "main.compute" }) {
		t.Errorf("its own CPU profile lacks its work (%v)", err)
	}
	if m.Metrics.Of(metric.OwnCPU) == 0 {
		t.Error("gotoll got no sample while the program profiled itself")
	}
}

func TestReportAfterGotollIsKilled(t *testing.T) {
	reportAfterKill(t, false)
	reportAfterKill(t, true)
}

func reportAfterKill(t *testing.T, noSource bool) {
	tmp := filepath.Join(t.TempDir(), "[no] pattern*")
	os.Mkdir(tmp, 0o700)
	env := append(os.Environ(), "TMPDIR="+tmp, "GOTOLL_CACHE="+t.TempDir())
	cmd := command(knownDir, "gotoll", "run", fmt.Sprint("--no-source=", noSource), known(), "wait")
	cmd.Env = env
	stdout, _ := cmd.StdoutPipe()
	cmd.Start()
	var program int
	if _, err := fmt.Fscan(bufio.NewReader(stdout), &program); err != nil {
		t.Fatal(err)
	}
	cmd.Process.Kill()
	cmd.Wait()
	counters, _ := filepath.Glob(fmt.Sprintf("/dev/shm/gotoll-*-%d-*", cmd.Process.Pid))
	for _, dir := range counters {
		defer os.RemoveAll(dir)
	}
	for _, running := range []bool{true, false} {
		cmd, result := prepare(t, map[bool]string{false: knownDir, true: tmp}[noSource], "report") // in the tree, it would add the source
		cmd.Env = env
		cmd.Run()
		m := result()
		m.ended(0)
		if !m.says("gotoll was killed") || running && !m.says("still running") {
			t.Errorf("caveats = %q", m.Caveats)
		}
		if quoted := slices.ContainsFunc(m.Sites, func(s *report.Site) bool { return s.At.Source != "" }); quoted == noSource {
			t.Errorf("--no-source is %v, and source is quoted: %v", noSource, quoted)
		}
		if running && syscall.Kill(program, syscall.SIGKILL) != nil {
			t.Error("the program died with gotoll")
		}
	}
}

func TestKnownKilled(t *testing.T) {
	m := runKnown(t, "killed")
	for _, name := range []metric.Name{metric.AllocObjects, metric.AllocBytes} {
		if v := m.Metrics[name]; m.status != 137 || !v.AtLeast || !m.says("lower bounds") {
			t.Errorf("status %d, %s = %+v, caveats %q", m.status, name, v, m.Caveats)
		}
	}
}

func TestKnownBrokenPipe(t *testing.T) {
	cmd, result := prepare(t, knownDir, "run", known(), "broken-pipe")
	in, out, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	in.Close()
	cmd.Stdout = out
	cmd.Run()
	m := result()
	if v := m.Metrics[metric.AllocObjects]; m.status != 141 || v.Value < 400 || v.AtLeast || m.says("lower bounds") {
		t.Errorf("status %d, objects %+v, caveats %q; want a count of over 400", m.status, v, m.Caveats)
	}
}

// recordKnown returns the capture of one case of the known program.
func recordKnown(t *testing.T, name string) *model.Capture {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux gives each thread a clock and a timer")
	}
	path := filepath.Join(t.TempDir(), "run.toll")
	measure(t, knownDir, "run", "--record", path, known(), name)
	rec, err := recording.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return rec.Captures[0]
}

func TestKnownMonitorThreadIsTimed(t *testing.T) {
	c := recordKnown(t, "idle")
	i := slices.IndexFunc(c.CPU, func(row model.Timed) bool { return row.Stack[0].Function == "runtime.sysmon" })
	if i < 0 {
		t.Fatal("the monitor thread has no CPU time")
	}
	if row := c.CPU[i]; row.Count != 0 || float64(row.Nanos)/1e9 > c.Totals.Of(metric.ProcessCPU) {
		t.Errorf("the monitor has %+v, and the process %v s", row, c.Totals.Of(metric.ProcessCPU))
	}
}

func TestKnownLateSamplesKeepTheirTime(t *testing.T) {
	if *qemu {
		t.Skip("much of the CPU time is the emulator's")
	}
	c := recordKnown(t, "late-signals")
	var seconds float64
	for _, row := range c.CPU {
		seconds += float64(row.Nanos) / 1e9
	}
	// Both are CPU time, which other work on the machine does not change. One period for each signal gives a tenth.
	if covered := seconds / c.Totals.Of(metric.ProcessCPU); covered < 0.5 || covered > 1.2 {
		t.Errorf("the samples stand for %.2f of the CPU time", covered)
	}
}
