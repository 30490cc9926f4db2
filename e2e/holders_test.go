package e2e

import (
	"archive/zip"
	"bytes"
	"cmp"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

const holdersDir = "testdata/holders"

var holdersProgram = sync.OnceValue(func() string { return buildHolders("holders") })

func buildHolders(name string, flags ...string) string {
	path := filepath.Join(scratch, name)
	if out, err := command(holdersDir, slices.Concat([]string{"gotoll", "build", "-o", path}, flags, []string{"."})...).CombinedOutput(); err != nil {
		panic(string(out))
	}
	return path
}

func needSnapshots(t *testing.T) {
	if runtime.GOOS != "linux" || *qemu {
		t.Skip("snapshots need Linux, and the process's own memory")
	}
}

// holder returns the one holder whose name starts with a path.
func (m measured) holder(path string) *report.Site {
	m.t.Helper()
	all := m.SitesOf(report.HolderSite)
	var names []string
	for _, h := range all {
		if names = append(names, h.Name); strings.HasPrefix(h.Name, path) {
			return h
		}
	}
	m.t.Fatalf("no holder is %s, among %q; caveats %q", path, names, m.Caveats)
	return nil
}

func TestKnownHolders(t *testing.T) {
	needSnapshots(t)
	const secret = "correct-horse-battery"
	tmp, saved := t.TempDir(), filepath.Join(t.TempDir(), "r.toll")
	cmd, result := prepare(t, holdersDir, "run", "--heap", "--record", saved, ".", "known")
	cmd.Env = append(os.Environ(), "SECRET="+secret, "TMPDIR="+tmp)
	cmd.Run()
	m := result()

	for path, mib := range map[string]float64{
		"main.state.recent[].body": 40, "main.load: table": 20, "main.state.plugin": 14, "main.state.hook.captured": 12,
		"shared": 10, "main.state.queue": 8, "main.state.lru": 6, "main.state.index": 4,
	} {
		if held := m.holder(path).Values[metric.HeapHeld] / (1 << 20); math.Abs(held-mib) > mib/50 {
			t.Errorf("%s holds %.2f MiB, want %v", path, held, mib)
		}
	}
	first := m.SitesOf(report.HolderSite)[0]
	if first.At.Position() != marked(t, holdersDir, "state") || first.AllocatedAt.Function != "main.filled" || first.Values[metric.HeapHeldObjects] != 640 {
		t.Errorf("the largest holder is %+v, allocated at %+v", first, first.AllocatedAt)
	}
	if f := m.Findings[0]; f.Holder != "main.state.recent" {
		t.Errorf("the first finding is %+v", f)
	}
	if by := m.holder("shared").SharedBy; !slices.Equal(by, []string{"main.left[]", "main.right[]"}) {
		t.Errorf("the shared memory is that of %q", by)
	}
	if held, live := m.Metrics.Of(metric.HeapHeld)/(1<<20), 114.5; held < 0.95*live || held > 1.02*live {
		t.Errorf("the holders account for %.1f of %v MiB", held, live)
	}

	archive, err := zip.OpenReader(saved)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	for _, member := range archive.File {
		r, _ := member.Open()
		if content, _ := io.ReadAll(r); bytes.Contains(content, []byte(secret)) {
			t.Errorf("%s has the program's data", member.Name)
		}
	}
	if left, _ := os.ReadDir(tmp); len(left) > 0 {
		t.Errorf("%v is left on disk", left)
	}
	again := measure(t, holdersDir, "report", saved)
	if again.holder("main.load").Values[metric.HeapHeld] != m.holder("main.load").Values[metric.HeapHeld] {
		t.Error("the recording gives other holders")
	}
}

func TestKnownPartsOfMemory(t *testing.T) {
	needSnapshots(t)
	m := measure(t, holdersDir, "run", holdersProgram(), "known")
	var sum float64
	for _, name := range metric.MemoryParts() {
		sum += m.Metrics.Of(name)
	}
	peak := m.Metrics.Of(metric.ProcessPeakRSS)
	if math.Abs(sum-peak) > peak/100 || m.Metrics.Of(metric.MemoryTotal) != peak {
		t.Errorf("the parts add up to %v, and the peak is %v", sum, peak)
	}
	// The remainder would hide an error in the others, so each is held to what the program is known to have.
	heap := (m.Metrics.Of(metric.MemoryLive) + m.Metrics.Of(metric.MemoryGarbage)) / (1 << 20)
	if foreign := m.Metrics.Of(metric.MemoryForeign); heap < 110 || heap > 117 || foreign > peak/20 {
		t.Errorf("%.1f MiB of objects, want 114; %v bytes are foreign", heap, foreign)
	}
	if len(m.SitesOf(report.HolderSite)) > 0 {
		t.Error("there are holders without --heap")
	}
}

func TestKnownLeaksGetTheirRemedies(t *testing.T) {
	needSnapshots(t)
	for name, remedy := range map[string]report.RemedyID{
		"context": "call-cancel", "defer": "end-defer", "piece": "clone-piece", "tail": "clear-tail", "map": "remake-map",
		"channel": "drain-channel", "goroutines": "end-goroutine", "container": "bound-container", "timer": "stop-timer",
		"list": "bound-container", "sync-map": "bound-container",
	} {
		t.Run(name, func(t *testing.T) {
			m := measure(t, holdersDir, "run", "--heap", holdersProgram(), name)
			if len(m.Findings) == 0 {
				t.Fatalf("no finding; caveats %q", m.Caveats)
			}
			f, line := m.Findings[0], marked(t, holdersDir, name)
			if at := cmp.Or(f.ChangeAt, f.At); f.Remedy != remedy || at.Position() != line || f.Holder == "" {
				t.Errorf("got %s at %s for %q, want %s at %s: %s", f.Remedy, at.Position(), f.Holder, remedy, line, f.Summary)
			}
		})
	}
}

func TestKnownGrowthForEachRequest(t *testing.T) {
	needSnapshots(t)
	address := freeAddress(t)
	m := measure(t, holdersDir, "run", "--heap", "--load", "http://"+address, "--requests", "2000", holdersProgram(), "serve", address)
	if each := m.holder("main.left").Values[metric.HeapGrowthEach]; each < 8<<10 || each > 8.5*1024 {
		t.Errorf("it grows by %v bytes for each request, want 8 KiB", each)
	}
	if f := m.Findings[0]; f.Remedy != "bound-container" || f.Holder != "main.left" {
		t.Errorf("the first finding is %+v", f)
	}
}

func TestAKilledProgramKeepsItsPeak(t *testing.T) {
	needSnapshots(t)
	m := measure(t, holdersDir, "run", "--heap", holdersProgram(), "killed")
	if held := m.holder("main.state.recent").Values[metric.HeapHeld] / (1 << 20); held < 20 || m.HoldersAt != "peak" || m.Crash != nil {
		t.Errorf("%.1f of 25 MiB at the %s; the crash is %+v", held, m.HoldersAt, m.Crash)
	}
}

func TestStrippedExecutablesGiveRootsAndOrigins(t *testing.T) {
	needSnapshots(t)
	for root, args := range map[string][]string{
		"main.left":        {"-ldflags=-s -w", "."},
		"package variable": {buildHolders("stripped", "-ldflags=-s -w")},
	} {
		m := measure(t, holdersDir, "run", slices.Concat([]string{"--heap"}, args, []string{"known"})...)
		m.holder("main.load")
		largest := m.SitesOf(report.HolderSite)[0]
		shared := strings.Join(m.holder("shared").SharedBy, " ")
		if !strings.Contains(shared, root) || largest.AllocatedAt.Function != "main.filled" || !strings.Contains(strings.Join(m.Caveats, ""), "no DWARF") {
			t.Errorf("the largest holder is %+v, %s share, and the caveats are %q", largest, shared, m.Caveats)
		}
	}
}

func TestABaseShowsTheHoldersThatChanged(t *testing.T) {
	needSnapshots(t)
	base, now := filepath.Join(t.TempDir(), "base.toll"), filepath.Join(t.TempDir(), "now.toll")
	measure(t, holdersDir, "run", "--heap", "--record", base, holdersProgram(), "container")
	measure(t, holdersDir, "run", "--heap", "--record", now, holdersProgram(), "channel")
	changed := measure(t, holdersDir, "report", "--base", base, now).Change.Holders
	slices.SortFunc(changed, func(a, b report.HolderChange) int { return cmp.Compare(a.Name, b.Name) })
	if len(changed) != 2 || !strings.HasPrefix(changed[0].Name, "main.state.queue") || changed[0].After < 25<<20 || changed[1].After != 0 {
		t.Errorf("the changes are %+v", changed)
	}
}
