package charts_test

import (
	"math"
	"slices"
	"testing"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/analyze/charts"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/fixture"
)

func draw(rec *model.Recording) *report.Subject {
	r := bill.Report(rec)
	charts.Draw(r, rec, false)
	return r.Subjects[0]
}

func known(values []float64) []float64 { return slices.DeleteFunc(slices.Clone(values), math.IsNaN) }

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-6*math.Abs(b) }

func TestThinningKeepsExtremesAndTotals(t *testing.T) {
	rec := fixture.Recording(100_000, 1, "")
	p, cycles := draw(rec).Pictures, rec.Captures[0].Cycles
	first, last := p.Cycles[0], p.Cycles[len(p.Cycles)-1]
	if len(p.Cycles) > 10_100 || p.AllCycles != 100_000 || first.Number != 1 || last.Number != 100_000 {
		t.Errorf("kept %d of %d cycles", len(p.Cycles), p.AllCycles)
	}
	heap := p.Tracks[report.HeapTrack]
	if got := slices.Max(known(p.Tracks[report.PauseTrack].Lines[1])); got != fixture.LongestPause.Seconds() {
		t.Errorf("the longest pause is %v", got)
	}
	most, least := slices.Max(known(heap.Lines[0])), slices.Min(known(heap.Lines[2]))
	if most != fixture.LargestHeap || least != fixture.SmallestLive {
		t.Errorf("the heap reaches %v, and the live heap falls to %v", most, least)
	}

	var drawn, assists float64
	collector := p.Tracks[report.CollectorTrack]
	for i, cores := range collector.Lines[1] {
		if !math.IsNaN(cores) {
			drawn += cores * (collector.At[i] - collector.At[i-1])
		}
	}
	for _, c := range cycles[1:] {
		assists += float64(c.Assist) / 1e9
	}
	if !near(drawn, assists) || len(collector.At) > 1100 {
		t.Errorf("%d steps cover %v s of assists; want %v", len(collector.At), drawn, assists)
	}
}

func TestALogsEarlierCyclesAreDrawnToo(t *testing.T) {
	rec := fixture.Recording(3000, 1, "")
	c := rec.Captures[0]
	c.Log = &model.LogFacts{}
	c.Log.Earlier.Add(c.Cycles[:2500]...)
	c.Log.Earlier.Fit(200, nil)
	c.Cycles, c.End.LostCycles = c.Cycles[2500:], 2500
	p := draw(rec).Pictures
	if got := slices.Max(known(p.Tracks[report.PauseTrack].Lines[1])); got != fixture.LongestPause.Seconds() {
		t.Errorf("the longest pause is %v", got)
	}
	if p.AllCycles != 3000 || p.Partial {
		t.Errorf("the charts stand for %d cycles; partial: %v", p.AllCycles, p.Partial)
	}
	// Only the point before the first step is unknown.
	rate := p.Tracks[report.AllocationTrack]
	if rate.At[0] > 1 || len(known(rate.Lines[0])) != len(rate.At)-1 || rate.Basis != metric.Modelled {
		t.Errorf("the %s rate of allocation starts at %v s: %v", rate.Basis, rate.At[0], rate.Lines[0])
	}
}

func TestNothingIsDrawnAcrossAGap(t *testing.T) {
	rec := fixture.Recording(30, 1, "")
	c := rec.Captures[0]
	gap := float64(c.Cycles[15].Start) / 1e9
	c.Cycles, c.Series = slices.Delete(c.Cycles, 10, 20), nil
	tracks := draw(rec).Pictures.Tracks
	for _, name := range []report.TrackName{report.HeapTrack, report.CollectorTrack, report.AllocationTrack} {
		after, _ := slices.BinarySearch(tracks[name].At, gap)
		if v := tracks[name].Lines[0][after]; !math.IsNaN(v) {
			t.Errorf("%s is %v over cycles that are missing", name, v)
		}
	}
	if tracks[report.GoroutineTrack] != nil || tracks[report.AllocationTrack].Basis != metric.Modelled {
		t.Error("without a series, there should be no goroutines and a modelled rate of allocation")
	}
}

func TestAFailedSubjectIsDrawnAmongMany(t *testing.T) {
	rec := &model.Recording{}
	for range 14 {
		rec.Captures = append(rec.Captures, fixture.Recording(3, 1, "").Captures...)
	}
	rec.Captures[13].End.Status = new(1)
	r := bill.Report(rec)
	charts.Draw(r, rec, false)
	if r.Subjects[13].Pictures == nil || r.Subjects[12].Pictures != nil {
		t.Error("of subjects that cost the same, the failed one should be drawn before the others")
	}
}

func TestFlamesAgreeWithTheBill(t *testing.T) {
	s := draw(fixture.Recording(3, 100, ""))
	if len(s.Pictures.Flames) != 6 {
		t.Errorf("there are %d flames", len(s.Pictures.Flames))
	}
	for name, f := range s.Pictures.Flames {
		if !near(f.Calls[0].Value, s.Metrics.Of(name)) || f.Least != 0 {
			t.Errorf("the flame of %s is %v wide; want %v", name, f.Calls[0].Value, s.Metrics.Of(name))
		}
	}
	var coloured float64
	for _, c := range s.Pictures.Flames[metric.ProcessCPU].Calls {
		if c.Part == metric.TollAlloc {
			coloured += c.Value
		}
	}
	if !near(coloured, s.Metrics.Of(metric.TollAlloc)) || coloured == 0 {
		t.Errorf("%v s have allocation's colour; want %v", coloured, s.Metrics.Of(metric.TollAlloc))
	}
}

func TestALargeFlameStaysATree(t *testing.T) {
	s := draw(fixture.Recording(3, 2000, ""))
	delete(s.Pictures.Flames, metric.WaitDelay) // it has one stack
	for name, f := range s.Pictures.Flames {
		if len(f.Calls) > 15_001 || len(f.Calls) < 14_000 || f.Least == 0 || !near(f.Calls[0].Value, s.Metrics.Of(name)) {
			t.Errorf("%s: %d calls from %v up, worth %v", name, len(f.Calls), f.Least, f.Calls[0].Value)
		}
		room := []float64{f.Calls[0].Value} // by depth, what is left of the caller
		for _, c := range f.Calls[1:] {
			room = append(room[:c.Depth], c.Value)
			if room[c.Depth-1]-c.Value < -1e-6*f.Calls[0].Value {
				t.Fatalf("%s: %s does not fit in its caller", name, c.Function)
			}
			room[c.Depth-1] -= c.Value
		}
	}
}
