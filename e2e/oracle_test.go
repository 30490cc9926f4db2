package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/host/toolchain"
)

func TestOracleRuntimeMetrics(t *testing.T) {
	m := runKnown(t, "totals")
	var cycles, forced, allocated, objects, paused float64
	if _, err := fmt.Sscan(m.stderr, &cycles, &forced, &allocated, &objects, &paused); err != nil || cycles < 5 {
		t.Fatalf("the program printed %q", m.stderr)
	}
	expect(t, totals(m.Subject), report.Values{metric.GCCycles: cycles, metric.GCForced: forced, metric.GCPauseTotal: paused / 1e9})
	// The runtime may start a thread, which allocates, between the program's reading and its exit.
	if extra := m.Metrics.Of(metric.AllocObjects) - objects; extra < 0 || extra > 20 {
		t.Errorf("%v objects, and the runtime says %v", m.Metrics.Of(metric.AllocObjects), objects)
	}
	if extra := m.Metrics.Of(metric.AllocBytes) - allocated; extra < 0 || extra > 16<<10 {
		t.Errorf("%v bytes, and the runtime says %v", m.Metrics.Of(metric.AllocBytes), allocated)
	}
}

func TestOracleGCTrace(t *testing.T) {
	m := runKnown(t, "totals", "GODEBUG=gctrace=1")
	printed := regexp.MustCompile(`(?m)^gc \d+ @.* (\d+->\d+->\d+) MB`).FindAllStringSubmatch(m.stderr, -1)
	if len(printed) < 5 || len(printed) != len(m.Cycles) {
		t.Fatalf("%d cycles recorded, %d printed", len(m.Cycles), len(printed))
	}
	for i, c := range m.Cycles {
		if got := fmt.Sprintf("%d->%d->%d", c.Trigger>>20, c.End>>20, c.Live>>20); got != printed[i][1] {
			t.Errorf("cycle %d is %s MB, and gctrace says %s", c.Number, got, printed[i][1])
		}
	}
}

// The runtime prints each copy of a stack when it is compiled with stackDebug set.
// The probes go into the same build, by way of the user's own overlay.
func TestOracleStackDebug(t *testing.T) {
	needSlow(t) // it compiles the runtime again
	dir, _ := filepath.Abs(knownDir)
	tools, err := toolchain.Find(t.Context(), dir, os.Environ(), os.Getenv("GOTOLL_CACHE"))
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(tools.Root, "src", "runtime", "stack.go")
	source, _ := os.ReadFile(path)
	overlay, temp := toolchain.Overlay{}, t.TempDir()
	overlay.Add(temp, path, regexp.MustCompile(`stackDebug += 0`).ReplaceAll(source, []byte("stackDebug = 1")))
	flags, _ := overlay.Flags(temp)

	copying := regexp.MustCompile(`(?m)^copystack gp=\S+ \[(\S+) (\S+) (\S+)\] -> .*/(\d+)$`)
	for _, name := range []string{"doublings", "shrinks", "deep"} {
		// With one P, threads do not garble each other's lines.
		cmd, result := prepare(t, knownDir, "run", "--no-source", flags[0], ".", name)
		cmd.Env = append(os.Environ(), "GOMAXPROCS=1")
		cmd.Run()
		m, want := result(), report.Values{metric.StackShrinks: 0}
		for _, match := range copying.FindAllStringSubmatch(m.stderr, -1) {
			var n [5]float64 // from 1: the old stack's low end, its pointer, its high end; the new size
			for i, text := range match {
				v, _ := strconv.ParseUint(text, 0, 64)
				n[i] = float64(v)
			}
			if n[4] > n[3]-n[1] {
				want[metric.StackGrowths]++
				want[metric.StackCopied] += n[3] - n[2]
			} else {
				want[metric.StackShrinks]++
			}
		}
		expect(t, totals(m.Subject), want)
		if want[metric.StackGrowths] < 5 {
			t.Errorf("%s: the runtime printed only %v", name, want)
		}
	}
}

func TestYAMLMatchesItsTrueSites(t *testing.T) {
	const dir = "../examples/yaml"
	var truth struct {
		TotalObjects float64 `json:"total_objects"`
		Top          []struct {
			Function string
			Share    float64
		} `json:"top_by_bytes"`
	}
	data, _ := os.ReadFile(filepath.Join(dir, "truth.json"))
	if err := json.Unmarshal(data, &truth); err != nil {
		t.Fatal(err)
	}
	m := measure(t, dir, "run", "--no-source", ".")
	shares := map[string]float64{}
	for _, s := range m.SitesOf(report.AllocSite)[:4] {
		shares[s.At.Function+" "+s.Owner().Position()] = s.Values[metric.AllocBytes] / m.Metrics.Of(metric.AllocBytes)
	}
	for _, want := range truth.Top {
		// Five points are over four standard errors of the 1,400 samples.
		if math.Abs(shares[want.Function+" main.go:32"]-want.Share) > 0.05 {
			t.Errorf("the top sites are %v, want among them %+v", shares, want)
		}
	}
	if got := m.Metrics.Of(metric.AllocObjects); math.Abs(got/truth.TotalObjects-1) > 0.01 {
		t.Errorf("%v objects, want %v", got, truth.TotalObjects)
	}
	grown := m.SitesOf(report.GoroutineSite)[0]
	if grown.Owner().Position() != "main.go:54" || grown.Values[metric.StackGrowths] < 0.99*m.Metrics.Of(metric.StackGrowths) {
		t.Errorf("stack growth is charged to %s: %v", grown.Owner().Position(), grown.Values)
	}
}
