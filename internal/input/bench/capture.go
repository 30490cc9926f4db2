package bench

import (
	"cmp"
	"fmt"
	"math"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
	"gotoll/internal/input/limit"
)

// Captures returns a capture for each benchmark, or for each of its results where they may be of different code.
// It stops once there are more than a report can hold.
func (r *Reader) Captures(file string) (captures []*model.Capture) {
	for _, b := range r.order {
		results := b.results
		if b.isRepeated() {
			results = []result{b.sum()}
		}
		for i, res := range results {
			c := res.capture(b.key, file)
			c.Rank = len(captures)
			if len(results) > 1 {
				c.Name += fmt.Sprint(" #", i+1)
				c.Limit("A benchmark that appears more than once in the file, as before and after a change, has a result for each time, " +
					"numbered in order. To compare two, save them apart and use `gotoll report --base old.txt new.txt`.")
			}
			captures = append(captures, c)
			if len(captures) > limit.MaxCaptures {
				return captures
			}
		}
	}
	if len(captures) > 0 && r.unread > 0 {
		captures[0].Limit("Left out for lack of a name or a count: %s.", unit.Counted(float64(r.unread), "result"))
	}
	return captures
}

// wideSpread is the ratio of times beyond which runs are unlikely to be of the same code.
const wideSpread = 1.5

// isRepeated reports whether a benchmark's results come from a loop around go
// test: there are three or more, and they agree. Two are taken for before and after.
func (b *benchmark) isRepeated() bool {
	if len(b.results) < 3 {
		return false
	}
	mean := b.sum()
	near := func(a, b, ratio, slack float64) bool { return max(a, b) <= ratio*min(a, b)+slack }
	for _, r := range b.results {
		if !near(r.nanos/r.iterations, mean.nanos/mean.iterations, wideSpread, 0) ||
			!near(r.bytes/r.iterations, mean.bytes/mean.iterations, 1.1, 8) ||
			!near(r.objects/r.iterations, mean.objects/mean.iterations, 1.1, 0.5) {
			return false
		}
	}
	return true
}

func (r result) capture(k key, file string) *model.Capture {
	c := &model.Capture{End: new(model.End), Info: model.Info{
		Name: k.name, Kind: model.Benchmark, Package: k.pkg, Group: cmp.Or(k.pkg, file), Platform: r.platform,
		Probes: []model.Probe{}, Totals: metric.Set{}, Inputs: []model.Input{{Kind: model.BenchOutput, Name: file}},
	}}
	c.Totals.Put(metric.BenchIterations, r.iterations, metric.Counted)
	c.Totals.Put(metric.ProcessWall, r.nanos/1e9, metric.Counted)
	if r.withMemory == r.runs {
		c.Totals.Put(metric.AllocBytes, math.Round(r.bytes), metric.Counted)
		c.Totals.Put(metric.AllocObjects, math.Round(r.objects), metric.Counted)
		c.Limit("go test rounds bytes and objects down for each operation. For the runtime's share and the lines, run `gotoll test -bench`.")
	} else {
		c.Limit("Without -benchmem, go test prints no allocation. For that, the runtime's share and the lines, run `gotoll test -bench`.")
	}
	if r.slowest > wideSpread*r.fastest {
		c.Limit("%s is the mean of %d runs that differ widely, from %s to %s for each operation. "+
			"If they are of different code, save them apart and use --base.",
			k.name, r.runs, unit.Seconds(r.fastest/1e9), unit.Seconds(r.slowest/1e9))
	} else if r.runs > 1 {
		c.Limit("A benchmark that ran several times is the mean of all its iterations.")
	}
	return c
}
