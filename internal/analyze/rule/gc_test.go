package rule_test

import (
	"testing"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/model"
)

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
			c.Cycles = append(c.Cycles, model.Cycle{Start: int64(i) * 1e9, Live: mib << 20})
		}
		if fires := len(findingsOf(advised(recordingOf(c)), rule.HeapGrowth)) > 0; fires != want.fires {
			t.Errorf("%s: fires is %v", shape, fires)
		}
	}
}
