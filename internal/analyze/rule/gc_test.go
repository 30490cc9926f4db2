package rule_test

import (
	"slices"
	"strings"
	"testing"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/model"
)

func TestAFewLinesOfALogShowThrashing(t *testing.T) {
	lines := slices.Collect(strings.Lines(testdata(t, "limit-spiral.log")))
	for n := 5; n <= len(lines); n++ {
		s := advised(pasted(t, strings.Join(lines[:n], "")))
		expect(t, only(t, s, rule.GCLimitThrash), "raise-memory-limit", "GOMEMLIMIT=")
		if len(s.Findings) > 1 {
			t.Errorf("%d lines give more findings: %+v", n, s.Findings)
		}
	}
	s := advised(pasted(t, strings.Join(lines[:4], "")))
	if !strings.Contains(whySkipped(s, rule.GCLimitThrash), "a longer log") || len(s.Findings) > 0 {
		t.Errorf("four lines give %+v, and skip %+v", s.Findings, s.Skipped)
	}
}

func TestALongPauseGetsAdviceThatChangesSomething(t *testing.T) {
	log := testdata(t, "long-pause-one-p.log")
	expect(t, only(t, advised(pasted(t, log)), rule.GCLongPause), "raise-cpu-quota", "CPU limit", "!GOMAXPROCS")

	log = strings.ReplaceAll(log, ", 1 P", ", 8 P")
	expect(t, only(t, advised(pasted(t, log)), rule.GCLongPause), "lower-gomaxprocs", "--env GOMAXPROCS=4")
}

func TestHeapGrowthShapes(t *testing.T) {
	for shape, want := range map[string]struct {
		live  []int64 // MiB, in cycles a second apart
		fires bool
	}{
		"a steady leak":       {[]int64{100, 110, 120, 130, 140, 150, 160, 170, 180, 190, 200, 210}, true},
		"a leak under spikes": {[]int64{100, 400, 120, 130, 400, 150, 160, 400, 180, 190, 200, 210}, true},
		"a cache that filled": {[]int64{10, 40, 70, 100, 130, 160, 190, 200, 200, 201, 200, 201}, false},
		"one load, half-way":  {[]int64{10, 10, 10, 10, 10, 10, 200, 200, 200, 200, 200, 200}, false},
		"a spike at the end":  {[]int64{100, 100, 300, 100, 100, 100, 300, 100, 100, 100, 100, 300}, false},
		"a trifle":            {[]int64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, false},
	} {
		c := new(model.Capture)
		for i, mib := range want.live {
			c.Cycles = append(c.Cycles, model.Cycle{Start: int64(i) * 1e9, Trigger: mib << 21, End: mib << 21, Live: mib << 20})
		}
		if fires := len(findingsOf(advised(recordingOf(c)), rule.HeapGrowth)) > 0; fires != want.fires {
			t.Errorf("%s: fires is %v", shape, fires)
		}
	}
}
