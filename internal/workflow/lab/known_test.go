package lab

import (
	"flag"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

var (
	live    = flag.Bool("live", false, "check the known answers of every experiment, not only of the quick ones")
	goroots = flag.String("goroots", "", "check every known answer with these toolchains, listed as in PATH")
)

// quickExperiments need no probes, no second architecture, little memory and few packages.
var quickExperiments = []string{"stack-limits", "pool-vs-alloc"}

func TestMain(m *testing.M) {
	cache, err := os.MkdirTemp("", "lab")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	os.Setenv("GOTOLL_CACHE", cache)
	m.Run()
}

func small() Settings {
	s := Defaults()
	s.Goroutines, s.Heap, s.Requests, s.Repeats = 10_000, 8*mib, 200, 1
	return s
}

func quietly(string) {}

// An answers checks what does not depend on the machine's speed, for one toolchain.
type answers struct {
	*testing.T
	target
	results map[string]*report.LabResult
}

func TestKnownAnswers(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the answers are those of linux/amd64")
	}
	// None of the user's settings may reach an experiment.
	for name, value := range map[string]string{"GOGC": "7", "GOMEMLIMIT": "8MiB", "GODEBUG": "adaptivestackstart=0", "GOWORK": "/no/go.work"} {
		t.Setenv(name, value)
	}
	s := small()
	s.Roots = filepath.SplitList(*goroots)
	whole := *live || *goroots != ""
	experiments := slices.DeleteFunc(Experiments(), func(e Experiment) bool {
		return !whole && !slices.Contains(quickExperiments, e.Name)
	})
	lab, err := Run(t.Context(), experiments, s, quietly)
	if err != nil {
		t.Fatal(err)
	}
	byVersion := map[string]map[string]*report.LabResult{}
	for _, r := range lab.Results {
		if byVersion[r.GoVersion] == nil {
			byVersion[r.GoVersion] = map[string]*report.LabResult{}
		}
		byVersion[r.GoVersion][r.Experiment] = r
	}
	for version, results := range byVersion {
		t.Run(version, func(t *testing.T) {
			if len(results) != len(experiments) {
				t.Fatalf("%d experiments gave a result, of %d", len(results), len(experiments))
			}
			a := answers{t, target{release: releaseInVersion.FindString(version)}, results}
			a.completeness()
			a.stackLimits()
			a.poolBytes()
			if whole {
				a.skips()
				a.goroutines()
				a.stackGrowth()
				a.poolReuse()
				a.pacing()
				a.service()
			}
		})
	}
}

func (a answers) value(name metric.Name) float64 {
	a.Helper()
	for _, r := range a.results {
		if f, ok := r.Metrics[name]; ok {
			return f.Value.Value
		}
	}
	a.Errorf("there is no %s", name)
	return 0
}

func (a answers) within(name metric.Name, low, high float64) {
	a.Helper()
	if v := a.value(name); v < low || v > high {
		a.Errorf("%s = %v, want %v to %v", name, v, low, high)
	}
}

func (a answers) is(name metric.Name, want float64) {
	a.Helper()
	a.within(name, want, want)
}

// from returns now for a toolchain of that release or later, and otherwise before.
func (a answers) from(release string, now, before float64) float64 {
	if a.since(release) {
		return now
	}
	return before
}

// skips checks that a toolchain skipped what it cannot do, and nothing else.
func (a answers) skips() {
	var expected []string
	for release, reason := range map[string]string{
		"go1.14": "asynchronous preemption came with go1.14", "go1.19": "GOMEMLIMIT came with go1.19",
		"go1.23": "iter.Pull came with go1.23", "go1.24": "probes need Go 1.24",
	} {
		if !a.since(release) {
			expected = append(expected, reason)
		}
	}
	allowed := append([]string{"cores", "that architecture"}, expected...) // those two are of some machines
	var reasons string
	for name, r := range a.results {
		for _, o := range r.Skipped {
			reasons += o.Reason
			if !slices.ContainsFunc(allowed, func(part string) bool { return strings.Contains(o.Reason, part) }) {
				a.Errorf("%s skipped %v", name, o)
			}
		}
	}
	for _, reason := range expected {
		if !strings.Contains(reasons, reason) {
			a.Errorf("nothing was skipped because %s", reason)
		}
	}
}

func (a answers) completeness() {
	for name, r := range a.results {
		if len(r.Failed) > 0 || len(r.Advice) == 0 || r.Verdict == report.Untested {
			a.Errorf("%s: verdict %s, advice %q, failures %v", name, r.Verdict, r.Advice, r.Failed)
		}
		for _, row := range r.Rows {
			// These two are absent where the pool never wins, or no cycle ran.
			mayLack := strings.HasSuffix(string(row.Metric), "wins_from") || row.Metric == "service.requests_per_gc_after"
			if _, ok := r.Metrics[row.Metric]; !ok && len(r.Skipped) == 0 && !mayLack {
				a.Errorf("%s gave no %s", name, row.Metric)
			}
		}
	}
}

func (a answers) goroutines() {
	a.within("goroutine.stack_each", 2040, 2056)
	a.within("goroutine.heap_each", 400, 700)
	a.within("goroutine.bytes_each", a.from("go1.24", 2650, 2500), 2900)
	a.is("goroutine.fit", math.Floor(4*gib/a.value("goroutine.bytes_each")))
	if len(a.results[goroutineCostName].Skipped) == 0 {
		a.within("goroutine.stack_each_32bit", 2040, 2056)
		a.within("goroutine.heap_each_32bit", 200, a.value("goroutine.heap_each")-100)
	}
}

func (a answers) stackLimits() {
	a.is("stack.largest_var", a.from("go1.24", 128*kib, 10*mib))
	a.is("stack.largest_make", a.from("go1.21", 65536, 65535))
	if got, want := a.results["stack-limits"].Claims[0].Verdict == report.Holds, !a.since("go1.24"); got != want {
		a.Errorf("that 10 MiB stays on the stack holds: %v, want %v", got, want)
	}
}

func (a answers) stackGrowth() {
	a.is("stack.size_min", 2*kib)
	a.is("stack.size_adapted", a.from("go1.19", 16*kib, 2*kib))
	a.is("stack.moves", 9)
	a.within("stack.moves_reused", 3, 9)
	a.within("stack.move_used_64k", 62*kib, 64*kib)
	a.is("stack.size_after_gc", 512*kib)
	a.within("stack.shrink_cycles", 8, 9)
	a.is("stack.size_limit", 512*mib)
	if !a.since("go1.24") {
		return
	}
	a.is("stack.large_frame_moves", 1)
	var sizes []int64
	for _, m := range a.results["stack-growth"].Moves {
		sizes = append(sizes, m.To/kib)
	}
	if want := []int64{128, 4, 8, 16, 32, 16, 8, 4}; len(sizes) < len(want) || !slices.Equal(sizes[:len(want)], want) {
		a.Errorf("the log has moves to %v KiB, want %v first", sizes, want)
	}
}

func (a answers) poolBytes() {
	a.is("pool.fresh_bytes", 1024)
	a.is("pool.slice_put_bytes", a.from("go1.16", 24, 32)) // when that size class came
	a.is("pool.pointer_put_bytes", 0)
}

func (a answers) poolReuse() {
	a.is("pool.made_serial", 1)
	a.is("pool.made_holding", 1024)
	a.is("pool.made_after_one_gc", 0)
	a.is("pool.made_after_two_gcs", 1024)
	if !a.since("go1.24") {
		return
	}
	gets := a.results["pool-reuse"].Gets
	if len(gets) != 7 {
		a.Fatalf("%d variants are explained, want 7", len(gets))
	}
	for _, g := range gets {
		var total float64
		for _, n := range g.Values {
			total += n
		}
		if total != 1024 {
			a.Errorf("%s: %v Gets", g.Variant, total)
		}
	}
	if gets[0].Values[metric.PoolPrivate] != 1023 || gets[5].Values[metric.PoolVictim] != 1024 || gets[6].Values[metric.PoolMisses] != 1024 {
		a.Errorf("Gets were served from %v", gets)
	}
}

func (a answers) pacing() {
	const slack = 512 * kib // the runtime's own heap and globals, at up to five times
	a.within("pacing.live", 32*mib, 32*mib+slack)
	for name, want := range map[metric.Name]float64{
		"pacing.goal_50": 48, "pacing.goal_100": 64, "pacing.goal_200": 96, "pacing.goal_400": 160,
		"pacing.goal_with_stack": a.from("go1.18", 72, 64), "pacing.goal_with_globals": a.from("go1.18", 72, 64),
	} {
		a.within(name, want*mib, want*mib+4*slack)
	}
	a.within("pacing.trigger_100", 32*mib, a.value("pacing.goal_100"))
	a.within("pacing.cycles_400", 3, a.value("pacing.cycles_100")/2)
	if a.since("go1.19") {
		a.within("pacing.goal_limit", 40*mib, 56*mib)
		a.within("pacing.goal_off_limit", 100*mib, 128*mib)
	}
}

func (a answers) service() {
	a.within("service.bytes_before", 100*kib, 200*kib) // the plan counts on the upper bounds
	a.within("service.bytes_after", kib, 16*kib)
	a.within("service.cycles_after", 0, a.value("service.cycles_before")/2)
}
