package rule_test

import (
	"math"
	"strings"
	"testing"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/input/detect"
)

const megabyte = 1 << 20

func expectMiB(t *testing.T, values report.Values, want map[metric.Name]float64) {
	t.Helper()
	for name, mib := range want {
		if got, known := values[name]; !known || math.Abs(got/megabyte-mib) > 1.5 {
			t.Errorf("%s is %.1f MiB (known: %v), want %v", name, got/megabyte, known, mib)
		}
	}
}

func TestLiveMemoryInAProfileIsTheFirstFinding(t *testing.T) {
	f := advised(pasted(t, testdata(t, "heap-late.txt"))).Findings[0]
	expect(t, f, "call-cancel", "main.go:15, main.go:16", "gotoll run --heap", "!earlier")
	expectMiB(t, f.Values, map[metric.Name]float64{metric.AllocLiveBytes: 138})
	if f.Rule != rule.HeapRetained || f.At.Position() != "main.go:15" {
		t.Errorf("it is %s at %s", f.Rule, f.At.Position())
	}
}

func TestTwoProfilesGiveTheGrowthInEitherOrder(t *testing.T) {
	early, late := "testdata/heap-early.txt", "testdata/heap-late.txt"
	for _, names := range [][]string{{early, late}, {late, early}} {
		rec, _, err := detect.Load(names, detect.Options{})
		if err != nil {
			t.Fatal(err)
		}
		expectMiB(t, advised(rec).Findings[0].Values, map[metric.Name]float64{metric.AllocLiveBytes: 138, metric.AllocLiveGrowth: 100})
	}
}

func TestPastedFiguresGiveThePartsOfMemory(t *testing.T) {
	printed := testdata(t, "memstats.txt")
	fields := strings.TrimPrefix(strings.TrimSpace(printed), "# runtime.MemStats\n# ")
	for name, text := range map[string]string{
		"a profile's footer": printed,
		"%+v":                "{" + strings.NewReplacer(" = ", ":", "\n# ", " ").Replace(fields) + " BySize:[{Size:8 Mallocs:5}]}",
		"JSON":               `{"` + strings.NewReplacer(" = ", `": `, "\n# ", `, "`).Replace(fields) + "}",
		"JSON in a log":      `{"msg":"{\"` + strings.NewReplacer(" = ", `\":`, "\n# ", `,\"`).Replace(fields) + `}"}`,
		"CRLF and a BOM":     "\ufeff" + strings.ReplaceAll(printed, "\n", "\r\n"),
		"from a web page":    strings.ReplaceAll(printed, " ", "\u00a0"),
		"a scrape":           testdata(t, "metrics.txt"),
		"with labels":        strings.ReplaceAll(testdata(t, "metrics.txt"), "_bytes ", `_bytes{pod="a b"} `),
	} {
		t.Run(name, func(t *testing.T) {
			s := advised(pasted(t, text))
			expect(t, only(t, s, rule.MemoryOverhead), "return-pages")
			expectMiB(t, report.ValuesOf(s.Metrics), map[metric.Name]float64{metric.MemoryLive: 20, metric.MemoryFree: 1404})
			for _, untold := range []metric.Name{metric.MemoryStacks, metric.MemoryFiles, metric.MemoryForeign} {
				if s.Metrics.Has(untold) {
					t.Errorf("%s is given, though the text does not tell it", untold)
				}
			}
		})
	}
	s := advised(pasted(t, testdata(t, "metrics.txt")))
	if s.Metrics.Of(metric.MemoryTotal) != 1.55e9 || s.Metrics.Of(metric.GoroutineAlive) != 48211 || whySkipped(s, rule.GoroutinePileup) == "" {
		t.Errorf("a scrape gives %+v, and skips %+v", s.Metrics, s.Skipped)
	}
}

// withMemory returns a capture with 100 MiB of live heap, and one more thing.
func withMemory(change func(*model.Footprint)) *model.Capture {
	f := model.Footprint{Objects: 100 * megabyte, Live: 100 * megabyte, Goal: 200 * megabyte, Stacks: megabyte, Tables: megabyte, Files: megabyte}
	change(&f)
	f.Spans = max(f.Spans, f.Objects)
	f.Resident += f.Mapped() + f.Files
	return &model.Capture{Info: model.Info{Memory: &f, GOGC: "100", GOMEMLIMIT: "off", Totals: metric.Set{}}, End: &model.End{}}
}

func TestOverheadNamesItsLargestPart(t *testing.T) {
	const large = 300 * megabyte
	for remedy, change := range map[report.RemedyID]func(*model.Footprint){
		"lower-headroom":    func(f *model.Footprint) { f.Objects, f.Free = 150*megabyte, 80*megabyte },
		"return-pages":      func(f *model.Footprint) { f.Free = large },
		"compact-survivors": func(f *model.Footprint) { f.Spans = large },
		"shrink-stacks":     func(f *model.Footprint) { f.Stacks = large },
		"free-foreign":      func(f *model.Footprint) { f.Resident = large },
		"shrink-tables":     func(f *model.Footprint) { f.Tables = large },
	} {
		expect(t, only(t, advised(recordingOf(withMemory(change))), rule.MemoryOverhead), remedy)
	}
	if s := advised(recordingOf(withMemory(func(f *model.Footprint) { f.Files = large }))); len(s.Findings) > 0 {
		t.Errorf("mapped files, which the system can drop, give %+v", s.Findings)
	}
}

func TestNearTheLimitLessOverheadIsAFinding(t *testing.T) {
	c := withMemory(func(f *model.Footprint) { f.Objects = 187 * megabyte })
	if s := advised(recordingOf(c)); len(s.Findings) > 0 {
		t.Errorf("the usual headroom gives %+v", s.Findings)
	}
	c.Totals.Count(metric.MemoryLimit, 200*megabyte)
	expect(t, only(t, advised(recordingOf(c)), rule.MemoryOverhead), "lower-headroom", "95% of the container's limit", "GOMEMLIMIT=179MiB")
}

func TestADeathIsExplainedByWhatWasKnown(t *testing.T) {
	f := only(t, advised(pasted(t, testdata(t, "out-of-memory.txt"))), rule.OutOfMemory)
	expect(t, f, "bound-allocation", "asking for 6 GiB at main.go:36")

	killed := func(c *model.Capture) report.Finding {
		c.End.Crash = &model.Crash{Kind: model.OutOfMemory, Killed: true}
		s := advised(recordingOf(c))
		if len(s.Findings) != 1 {
			t.Fatalf("the findings are %+v", s.Findings)
		}
		return only(t, s, rule.OutOfMemory)
	}
	expect(t, killed(withMemory(func(f *model.Footprint) { f.Resident = 900 * megabyte })), "free-foreign", "The kernel killed it")
	c := withMemory(func(*model.Footprint) {})
	expect(t, killed(c), "find-holder", "--heap")
	c.HasLive, c.Allocs = true, []model.Alloc{{Sample: model.Sample{Stack: stackOf("main.load")}, LiveBytes: 90 * megabyte, LiveObjects: 9}}
	expect(t, killed(c), "bound-container", "This line allocated")
}

// A long list of small, empty maps is too long. To remake each map would not help.
func TestTheOuterContainerIsTheCauseOfManySmallWastes(t *testing.T) {
	const size = 50 * megabyte
	c := &model.Capture{Snapshots: []model.Snapshot{{Moment: model.Last, Bytes: size, Holders: []model.Holder{
		{Name: "main.list", Kind: model.HoldsSlice, Entries: 200_000, Reached: size, Held: size},
		{Name: "main.list[]", Depth: 1, Kind: model.HoldsMap, Reached: size, Held: size, Own: size},
	}}}}
	if f := only(t, advised(recordingOf(c)), rule.HeapRetained); f.Holder != "main.list" {
		t.Errorf("the finding is %s for %s", f.Remedy, f.Holder)
	}
	c.Snapshots[0].Holders[0].Entries = 16
	expect(t, only(t, advised(recordingOf(c)), rule.HeapRetained), "remake-map")
}
