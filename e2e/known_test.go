package e2e

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

func moves(s *report.Site) (list []string) {
	for _, m := range s.Moves {
		list = append(list, fmt.Sprintf("%d>%d x%d", m.From>>10, m.To>>10, m.Count))
	}
	return list
}

func TestKnownDoublings(t *testing.T) {
	m := runKnown(t, "doublings")
	s := m.site(report.GoroutineSite, "doublings")
	if diff := cmp.Diff([]string{"2>4 x100", "4>8 x100", "8>16 x100", "16>32 x100", "32>64 x100"}, moves(s)); diff != "" {
		t.Error(diff)
	}
	expect(t, s.Values, report.Values{metric.GoroutineCreated: 100, metric.StackGrowths: 500, metric.StackSizeStart: 2 << 10, metric.StackSizeMax: 64 << 10})
	expect(t, m.site(report.LineSite, "doublings").Values, report.Values{metric.StackGrowths: 500})
	if len(s.Frames) == 0 || s.Frames[0].At.Function != "main.descend" || s.Frames[0].Bytes < 1000 || s.Frames[0].Bytes > 1100 {
		t.Errorf("large frames = %+v, want main.descend with its 1,000-byte array", s.Frames)
	}
}

func TestKnownLeap(t *testing.T) {
	if got := moves(runKnown(t, "leap").site(report.GoroutineSite, "leap")); !slices.Equal(got, []string{"2>128 x1"}) {
		t.Errorf("moves = %v, want one from 2 to 128 KiB", got)
	}
}

func TestKnownShrinks(t *testing.T) {
	m := runKnown(t, "shrinks")
	expect(t, m.site(report.GoroutineSite, "shrinks").Values, report.Values{metric.StackGrowths: 5, metric.StackShrinks: 3, metric.GoroutineAlive: 1})
	expect(t, m.site(report.LineSite, "forced").Values, report.Values{metric.GCForced: 3})
	expect(t, totals(m.Subject), report.Values{metric.GCCycles: 3, metric.GCForced: 3})
}

func TestKnownGoroutines(t *testing.T) {
	m := runKnown(t, "goroutines")
	crowd := m.site(report.GoroutineSite, "crowd").Values
	expect(t, crowd, report.Values{metric.GoroutineCreated: 1000, metric.GoroutinePeak: 1000, metric.GoroutineAlive: 0})
	expect(t, m.site(report.GoroutineSite, "leaked").Values, report.Values{metric.GoroutineCreated: 7, metric.GoroutineAlive: 7})
	expect(t, m.site(report.GoroutineSite, "timer").Values, report.Values{metric.GoroutineCreated: 5})
	expect(t, totals(m.Subject), report.Values{metric.GoroutineCreated: 1013, metric.GoroutinePeak: 1001, metric.GoroutineAlive: 8})
	if each := crowd[metric.GoroutineBytes] / 1000; each <= 2048 || each > 3072 {
		t.Errorf("%v bytes for each goroutine, want a 2 KiB stack and its bookkeeping", each)
	}
	if crowd[metric.SchedSwitches] < 1000 {
		t.Errorf("%v switches to 1,000 goroutines", crowd[metric.SchedSwitches])
	}
}

func TestKnownHandoffs(t *testing.T) {
	expect(t, runKnown(t, "handoffs").site(report.HandoffSite, "handoffs").Values, report.Values{metric.SchedHandoffs: 2000})
	expect(t, totals(runKnown(t, "goroutines").Subject), report.Values{metric.SchedHandoffs: 0})
}

func TestKnownPoolOutcomes(t *testing.T) {
	s := runKnown(t, "outcomes").pool("main.scripted")
	expect(t, s.Values, report.Values{
		metric.PoolGets: 4, metric.PoolMisses: 1, metric.PoolPrivate: 1, metric.PoolShared: 1, metric.PoolVictim: 1, metric.PoolStolen: 0,
		metric.PoolPuts: 4, metric.PoolDropped: 1, metric.PoolItemMax: 1 << 20,
	})
	if diff := cmp.Diff([]report.ItemSize{{UpTo: 128, Count: 1}, {UpTo: 1024, Count: 2}, {UpTo: 1 << 20, Count: 1}}, s.ItemSizes); diff != "" {
		t.Error(diff)
	}
	for mark, callers := range map[string][]report.Caller{"miss": s.Misses, "put": s.LargePuts} {
		if len(callers) != 1 || callers[0].At.Position() != marked(t, knownDir, mark) {
			t.Errorf("callers = %+v, want only @%s", callers, mark)
		}
	}
}

func TestKnownPoolItemSizes(t *testing.T) {
	s := runKnown(t, "mixture").pool("main.mixed")
	expect(t, s.Values, report.Values{metric.PoolPuts: 18, metric.PoolItemMax: 1100})
	want := []report.ItemSize{{UpTo: 16, Count: 4}, {UpTo: 128, Count: 4}, {UpTo: 256, Count: 2}, {UpTo: 1024, Count: 2}, {UpTo: 2048, Count: 2}}
	if diff := cmp.Diff(want, s.ItemSizes); diff != "" {
		t.Error(diff)
	}
}

func TestKnownPoolContention(t *testing.T) {
	for _, procs := range []string{"8", "100"} {
		m := runKnown(t, "contention", "GOMAXPROCS="+procs)
		var made float64
		fmt.Sscan(m.stderr, &made)
		s := m.pool("main.contended")
		expect(t, s.Values, report.Values{metric.PoolGets: 640_000, metric.PoolPuts: 640_000, metric.PoolMisses: made, metric.PoolDropped: made})
		if s.At.Position() != marked(t, knownDir, "contended") {
			t.Errorf("the pool is at %s, not at its New function", s.At.Position())
		}
	}
}

func TestKnownPoolNames(t *testing.T) {
	m := runKnown(t, "pools")
	for name, gets := range map[string]float64{"main.pointed": 11, "main.late": 12, "main.holder+8": 13} {
		expect(t, m.pool(name).Values, report.Values{metric.PoolGets: gets})
	}
	expect(t, m.site(report.PoolSite, "nameless").Values, report.Values{metric.PoolGets: 14})
}

func TestKnownLiveHeap(t *testing.T) {
	expect(t, runKnown(t, "live").site(report.AllocSite, "node").Values, report.Values{
		metric.AllocObjects: 4000, metric.AllocBytes: 4000 * 64, metric.AllocLiveObjects: 1000, metric.AllocLiveBytes: 1000 * 64,
	})
}

func TestKnownTypes(t *testing.T) {
	m := runKnown(t, "types")
	for mark, want := range map[string]string{
		"scan": "*main.node", "noscan": "*main.plain", "header": "[]main.node", "boxed": "main.plain",
		"bytes": "[]byte", "large": "[]*main.node", "appended": "[]*main.node", "string": "string",
	} {
		if got := m.site(report.AllocSite, mark).Name; got != want {
			t.Errorf("@%s allocates %q, want %q", mark, got, want)
		}
	}
}

func TestKnownLifetimes(t *testing.T) {
	m := runKnown(t, "lifetimes")
	for mark, short := range map[string]float64{"short": 100, "long": 0, "mixed": 50} {
		line := m.site(report.LineSite, mark)
		expect(t, line.Values, report.Values{metric.AllocShortLived: short, metric.AllocLongLived: 100 - short})
		if got := line.Lifetime(); string(got) != mark {
			t.Errorf("@%s has the lifetime %q", mark, got)
		}
	}
}

func TestKnownSamplingTurnedOff(t *testing.T) {
	m := runKnown(t, "unprofiled")
	// 780 samples are within a fifth but for one time in millions.
	if ratio := m.site(report.LineSite, "unprofiled").Values[metric.AllocBytes] / (100_000 * 4096); ratio < 0.8 || ratio > 1.2 || m.stderr != "0\n" {
		t.Errorf("the line has %.2f of its bytes, and the program's profile gained %q records", ratio, m.stderr)
	}
}

func TestKnownDeepStacks(t *testing.T) {
	m := runKnown(t, "deep")
	var inJSON float64
	for _, s := range m.SitesOf(report.AllocSite) {
		if (strings.HasPrefix(s.At.File, "encoding/json/") || strings.HasPrefix(s.At.File, "reflect/")) && s.Values[metric.AllocObjects] >= 100 {
			inJSON += s.Values[metric.AllocObjects]
			if s.Owner().Position() != marked(t, knownDir, "deep") {
				t.Errorf("%s is charged to %s", s.At.Position(), s.Owner().Position())
			}
		}
	}
	if inJSON < 600 {
		t.Errorf("%v objects for 600 nested values", inJSON)
	}
}

func TestKnownBenchmarkWindows(t *testing.T) {
	m := measure(t, knownDir, "test", "--no-source", "-vet=off", "-bench", ".", "-benchtime", "20x", "-count", "2", "-cpu", "3")
	perOp := map[string]float64{"BenchmarkReset-3": 2, "BenchmarkStopped-3": 3, "BenchmarkLoop-3": 4, "BenchmarkParent/child-3": 5}
	var names []string
	for _, s := range m.subjects {
		names = append(names, s.Name)
		if n, ok := perOp[s.Name]; ok {
			expect(t, totals(s), report.Values{metric.BenchIterations: 40, metric.PoolPuts: 40 * n, metric.GoroutineCreated: 40 * n})
		}
	}
	if want := []string{"BenchmarkReset-3", "BenchmarkStopped-3", "BenchmarkLoop-3", "BenchmarkParent/child-3", "known"}; !slices.Equal(names, want) {
		t.Fatalf("subjects = %q, want %q", names, want)
	}
	expect(t, totals(m.subjects[3]), report.Values{metric.GCForced: 40})
}

// The runtime's function names change between releases, so each part is tried on each of them.
func TestKnownPartsOfTheBill(t *testing.T) {
	m := runKnown(t, "parts")
	for mark, part := range map[string]metric.Name{"growing": metric.TollStack, "pooling": metric.TollPool, "yielding": metric.TollScheduler} {
		line := m.site(report.LineSite, mark).Values
		if line[part] < line[metric.TollTotal]/2 || line[part] < m.Metrics.Of(part)/4 {
			t.Errorf("@%s has %v s of %s, of %v s of toll; the program has %v s", mark, line[part], part, line[metric.TollTotal], m.Metrics.Of(part))
		}
	}
	node := m.site(report.LineSite, "node")
	if node.Values[metric.TollAlloc] < m.Metrics.Of(metric.TollAlloc)/2 || node.Basis[metric.TollGCMark] != metric.Modelled {
		t.Errorf("the allocating line has %v, by %v", node.Values, node.Basis)
	}
	functions := m.SitesOf(report.FunctionSite)
	i := slices.IndexFunc(functions, func(s *report.Site) bool { return s.Name == "main.compute" })
	if own := m.site(report.LineSite, "own").Values[metric.OwnCPU]; i < 0 || functions[i].Values[metric.OwnCPU] < own-1e-6 {
		t.Errorf("main.compute has no site, or less own work than the %v s of one of its lines", own)
	}
	var parts float64
	for _, part := range metric.Parts() {
		parts += m.Metrics.Of(part)
	}
	cpu := m.Metrics.Of(metric.ProcessCPU)
	if math.Abs(parts-m.Metrics.Of(metric.TollTotal)) > 1e-6 || math.Abs(parts+m.Metrics.Of(metric.OwnCPU)+m.Metrics.Of(metric.ProbeCPU)-cpu) > 1e-6 {
		t.Errorf("the parts do not add up: %v", totals(m.Subject))
	}
	if m.Metrics.Of(metric.TollOther) > cpu/20 || m.Metrics.Of(metric.OwnCPU) < cpu/50 {
		t.Errorf("too much is unclassified, or too little is own work: %v", totals(m.Subject))
	}
}

func TestKnownZeroingForGrowthIsAllocation(t *testing.T) {
	line := runKnown(t, "buffer").site(report.LineSite, "buffer").Values
	if line[metric.TollAlloc] == 0 || line[metric.OwnCPU] > line[metric.TollAlloc]/2 {
		t.Errorf("a line that only grows a buffer has %v", line)
	}
}

func TestKnownFullTables(t *testing.T) {
	roomy, cramped := runKnown(t, "sites"), runKnown(t, "sites", "GOTOLL_TABLE_BYTES=1048576")
	if roomy.says("filled up") || !cramped.says("filled up") {
		t.Errorf("caveats with room: %q; without: %q", roomy.Caveats, cramped.Caveats)
	}
	if want := sum(roomy.SitesOf(report.GoroutineSite)[:1], metric.StackGrowths); want < 20_000 || want != sum(cramped.SitesOf(report.GoroutineSite)[:1], metric.StackGrowths) {
		t.Errorf("growths are miscounted once their stacks find no room; want %v", want)
	}
}
