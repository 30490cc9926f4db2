package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/host/toolchain"
)

// A respelling changes a statement of the standard library so that it means the same, but a hook's anchor misses it.
type respelling struct {
	file, statement, respelled string
	note                       string        // what the report must say, if anything
	absent                     []metric.Name // the figures that it costs
}

// changedGo returns the flag for an overlay with some respellings.
func changedGo(t *testing.T, changes []respelling) string {
	tools, err := toolchain.Find(t.Context(), t.TempDir(), os.Environ(), os.Getenv("GOTOLL_CACHE"))
	if err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{}
	for _, c := range changes {
		path := filepath.Join(tools.Root, "src", c.file)
		original, _ := os.ReadFile(path)
		text := cmp.Or(texts[path], string(original))
		if !strings.Contains(text, c.statement) {
			t.Fatalf("%s lacks %q", path, c.statement)
		}
		texts[path] = strings.ReplaceAll(text, c.statement, c.respelled)
	}
	overlay, dir := toolchain.Overlay{}, t.TempDir()
	for path, text := range texts {
		overlay.Add(dir, path, []byte(text))
	}
	flags, _ := overlay.Flags(dir)
	return flags[0]
}

// Each probe is missing from one of two builds, and must work in the other. That is enough, since package probe
// tests that any anchor of a probe gives the same build, and that the runtime compiles without any one probe.
func TestNextGoRelease(t *testing.T) {
	needSlow(t)
	const proc, signal = "runtime/proc.go", "runtime/signal_unix.go"
	only := func(names ...metric.Name) []metric.Name { return names }
	all := only(metric.CPUSamples, metric.AllocBytes, metric.GCCycles, metric.GoroutineCreated,
		metric.StackGrowths, metric.SchedSwitches, metric.PoolGets, metric.WaitCPU)
	for _, changes := range [][]respelling{{
		{proc, "\tgcinit()", "\t(gcinit)()", "", nil}, // this hook has a second place
		{signal, "if flags&_SigKill != 0", "if 0 != flags&_SigKill", "A hook in sighandler does not fit", nil},
		{"runtime/mheap.go", "s.b = b", "(s.b) = b", "The alloc probe", only(metric.AllocBytes)},
		{"runtime/stack.go", "copystack(gp, newsize)", "copystack(gp, (newsize))", "The stack probe", only(metric.StackGrowths)},
		{"sync/pool.go", "l, _ := p.pin()", "l, _ := (p).pin()", "The pool probe", only(metric.PoolGets)},
		{"net/http/server.go", "go c.serve(", "go (c).serve(", "The request probe", nil},
	}, {
		{signal, "if validSIGPROF(", "if (validSIGPROF)(", "The cpu probe", only(metric.CPUSamples)},
		{"runtime/mgc.go", "if debug.gctrace > 0", "if 0 < debug.gctrace", "The gc probe", only(metric.GCCycles)},
		{"runtime/runtime2.go", "type p struct", "type p  struct", "The goroutine probe", only(metric.GoroutineCreated)},
		{proc, "casgstatus(gp, _Grunnable, _Grunning)", "casgstatus(gp, _Grunnable, (_Grunning))", "The sched probe", only(metric.SchedSwitches)},
		{"runtime/sema.go", "root := semtable.rootFor(addr)", "root := (semtable).rootFor(addr)", "The wait probe", only(metric.WaitCPU)},
		{"net/http/server.go", "go c.serve(", "go (c).serve(", "The request probe", nil},
	}} {
		// Without the source there is no second build, for the compiler's reasons.
		m := measure(t, "testdata/anchors", "run", "--no-source", changedGo(t, changes), ".")
		var absent []metric.Name
		notes := 0
		for _, c := range changes {
			absent = append(absent, c.absent...)
			if c.note != "" {
				notes++
			}
			if !m.says(c.note) {
				t.Errorf("caveats = %q, want one with %q", m.Caveats, c.note)
			}
		}
		if said := strings.Count(strings.Join(m.Caveats, " "), "does not fit"); m.status != 0 || said != notes {
			t.Errorf("status %d, caveats %q; want %d on hooks that do not fit", m.status, m.Caveats, notes)
		}
		for _, name := range all {
			if value, present := m.Metrics[name]; present == slices.Contains(absent, name) || present && value.Value == 0 {
				t.Errorf("%s = %v (present: %v)", name, value.Value, present)
			}
		}
	}
}
