// Package diff works out what changed between two reports, metric by metric and
// line by line, for report --base and for proofs. It is pure.
package diff

import (
	"cmp"
	"math"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// A side is one of the two subjects that are compared.
type side struct {
	*report.Subject
	work   float64              // the operations or requests that its totals are divided by
	runs   float64              // that it is the mean of
	placed map[metric.Name]bool // some site has it
}

func newSide(s *report.Subject, runs int) side {
	placed := map[metric.Name]bool{}
	for _, site := range s.Sites {
		for name := range site.Values {
			placed[name] = placed[name] || site.Kind != report.FunctionSite // which may be no line of the user's
		}
	}
	return side{Subject: s, work: 1, runs: float64(runs), placed: placed}
}

// each returns a total for each operation or request, and any other value as it is.
func (s side) each(name metric.Name, v metric.Value) metric.Value {
	if name.Adds() && name != metric.LoadRequests && name != metric.RequestCount && name != metric.BenchIterations {
		v.Value, v.Margin = v.Value/s.work, v.Margin/s.work
	}
	return v
}

// Compare returns the change between two subjects: for each operation or
// request, if both have a number of those.
func Compare(before, after *report.Subject) *report.Comparison {
	c := &report.Comparison{Changes: report.Changes{}}
	old, now := newSide(before, 1), newSide(after, 1)
	oldWork, oldNoun := before.Metrics.Work()
	if work, noun := after.Metrics.Work(); noun != "" && noun == oldNoun {
		c.Per = noun
		old.work, now.work = oldWork, work
	}
	for name, v := range after.Metrics {
		if was, ok := before.Metrics[name]; ok {
			c.Changes[name] = report.NewChange(old.each(name, was), now.each(name, v))
		}
	}
	c.Lines, c.Holders = lines(old, now), Holders(before, after)
	return c
}

// Lines returns the lines that changed between two subjects, each the Mean of so many runs of the same work.
func Lines(before, after *report.Subject, runs int) []report.LineChange {
	return lines(newSide(before, runs), newSide(after, runs))
}

func lines(old, now side) []report.LineChange {
	changed, sizes := []report.LineChange{}, map[*report.Location]float64{}
	for _, pair := range match(old.SitesOf(report.LineSite), now.SitesOf(report.LineSite)) {
		if line, size := compareLine(old, now, pair); size > 0 {
			changed = append(changed, line)
			sizes[line.At()] = size
		}
	}
	slices.SortStableFunc(changed, func(a, b report.LineChange) int { return cmp.Compare(sizes[b.At()], sizes[a.At()]) })
	return changed
}

// lineMetrics lists what lines are compared by.
func lineMetrics() []metric.Name {
	return []metric.Name{
		metric.TollTotal, metric.OwnCPU, metric.AllocBytes, metric.AllocLiveBytes, metric.StackGrowths,
		metric.GoroutineCreated, metric.PoolMisses, metric.SchedHandoffs, metric.GCForced,
	}
}

// A line has changed when a metric moved by this share of the subject's total and of its own value.
const ofSubject, ofLine = 0.02, 0.1

// compareLine returns a line's changes, and a size to rank it by.
func compareLine(old, now side, pair [2]*report.Site) (line report.LineChange, size float64) {
	line.Changes = report.Changes{}
	if pair[0] != nil {
		line.Before = &pair[0].At
	}
	if pair[1] != nil {
		line.After = &pair[1].At
	}
	for _, name := range lineMetrics() {
		total, least, weight := name, ofLine, 1.0
		if name.Unit() == metric.Seconds {
			// Times vary between runs, so they must move by much more; then they matter most.
			total, least, weight = metric.ProcessCPU, 0.5, 20
		} else if name.Unit() == metric.Bytes {
			weight = 4
		}
		was, is := old.value(pair[0], name), now.value(pair[1], name)
		moved := math.Abs(is.Value - was.Value)
		whole := max(old.each(total, old.Metrics[total]).Value, now.each(total, now.Metrics[total]).Value)
		chance := 1.5 * math.Hypot(was.Margin, is.Margin) // three standard errors, as there are many lines
		trifle := ofSubject * whole
		if moved > max(chance, trifle, least*max(was.Value, is.Value)) && old.places(name, trifle) && now.places(name, trifle) {
			line.Changes[name] = report.NewChange(was, is)
			size += weight * moved / whole
		}
	}
	return line, size
}

// places reports whether a side tells where a metric arose. A log gives a total and no site,
// which says that a line had none only if the total is no more than a trifle.
func (s side) places(name metric.Name, trifle float64) bool {
	total, known := s.Metrics[name]
	return known && (s.each(name, total).Value <= trifle || s.placed[name])
}

// heapSample is the mean number of bytes between the runtime's samples of the heap.
const heapSample = 512 << 10

// value returns a line's metric with its margin. The side places the metric, so a line without it had none.
func (s side) value(line *report.Site, name metric.Name) metric.Value {
	v := metric.Value{Unit: name.Unit(), Basis: s.Metrics[name].Basis}
	if line != nil && line.Basis[name] != "" {
		v.Value, v.Basis = line.Values[name], line.Basis[name]
	}
	// What one sample stands for. A count of n samples is off by about its root.
	// Exact counts get that margin too, as the timing of cycles and threads moves them.
	sample := 1.0
	switch v.Unit {
	case metric.Seconds:
		sample = s.Metrics.Of(metric.ProcessCPU) / max(s.Metrics.Of(metric.CPUSamples), 1)
	case metric.Bytes:
		sample, v.Basis = heapSample, metric.Sampled
	}
	sample /= s.runs
	v.Margin = metric.Z95 * math.Sqrt(sample*(v.Value+sample))
	return s.each(name, v)
}
