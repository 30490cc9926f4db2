package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

func TestKnownStackLog(t *testing.T) {
	m := measure(t, knownDir, "run", "--trace-stacks", known(), "shrinks")
	var sizes []int64
	var last report.StackStep
	var copied float64
	for _, s := range m.StackLog.Steps {
		if s.To > s.From {
			copied += float64(s.Used)
		}
		if s.Go == nil || s.Go.Position() != marked(t, knownDir, "shrinks") {
			continue
		}
		if len(sizes) > 0 && (s.Goroutine != last.Goroutine || s.From != last.To || s.Seconds < last.Seconds) {
			t.Errorf("%+v does not follow %+v", s, last)
		}
		if s.To > s.From && (s.At.Function != "main.descend" || s.FrameBytes < 1000 || s.Yours.Position() != marked(t, knownDir, "descend")) {
			t.Errorf("the growth to %d entered %v, of %d bytes, from %v", s.To, s.At, s.FrameBytes, s.Yours)
		}
		if want := int64(len(sizes) - 4); s.To < s.From && (s.Cycle != want || s.Yours != nil) {
			t.Errorf("the shrink to %d is put down to cycle %d and %v, want cycle %d", s.To, s.Cycle, s.Yours, want)
		}
		sizes, last = append(sizes, s.To>>10), s
	}
	if want := []int64{4, 8, 16, 32, 64, 32, 16, 8}; !slices.Equal(sizes, want) {
		t.Errorf("the stack went to %v KiB, want %v", sizes, want)
	}
	if int64(len(m.StackLog.Steps)) != m.StackLog.Total || copied != m.Metrics.Of(metric.StackCopied) {
		t.Errorf("the log has %d of %d moves, and %v of %v bytes", len(m.StackLog.Steps), m.StackLog.Total, copied, m.Metrics.Of(metric.StackCopied))
	}
}

func TestStackLogStopsAtItsLimit(t *testing.T) {
	recording := filepath.Join(t.TempDir(), "run.toll")
	m := measure(t, knownDir, "run", "--trace-stacks=7", "--record", recording, known(), "doublings")
	if log := m.StackLog; len(log.Steps) != 7 || log.Limit != 7 || log.Total < 500 {
		t.Errorf("%d steps of %d, with a limit of %d", len(log.Steps), log.Total, log.Limit)
	}
	if text, err := command(".", "gotoll", "report", recording).Output(); err != nil || !strings.Contains(string(text), "The first 7 of 50") {
		t.Errorf("the recording gives %v\n%s", err, text)
	}
	if log := runKnown(t, "doublings").StackLog; log != nil {
		t.Errorf("without the flag there is a log: %+v", log)
	}
}

func TestStackLogIsRefusedOrExplained(t *testing.T) {
	for args, want := range map[string]string{
		"--trace-stacks=0 .":  "from 1 to 100000",
		"--trace-stacks 50 .": "write --trace-stacks=50",
	} {
		cmd := command(knownDir, append([]string{"gotoll", "run"}, strings.Fields(args)...)...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), want) {
			t.Errorf("%s: status %d\n%s", args, cmd.ProcessState.ExitCode(), out)
		}
	}
	if m := measure(t, knownDir, "run", "--trace-stacks", "gotoll", "version"); m.StackLog != nil || !m.says("needs the stack probe") {
		t.Errorf("an executable without probes gives %+v and %q", m.StackLog, m.Caveats)
	}
}
