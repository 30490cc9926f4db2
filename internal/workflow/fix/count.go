package fix

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"time"

	"gotoll/internal/analyze/diff"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/measure/repeat"
	"gotoll/internal/workflow/pipeline"
	"gotoll/internal/workflow/prove"
)

// Counts are weighed in bytes: an event weighs as many as take about the same CPU to allocate and collect.
const (
	objectWeight = 64
	growthWeight = 2048 // of a stack
)

const (
	// An edit must save this share of the weight of one subject's allocation, and so much for each
	// second of its CPU: a program that hardly allocates has nothing to gain.
	leastShare       = 0.002
	leastWeight      = 16 << 10
	leastWeightOfCPU = 256 << 10
	// slabFactor is how many times as much a slab must save, as it adds some twenty lines.
	slabFactor = 8
	// bearableLosses is how many times that least saving it may cost another subject.
	bearableLosses = 10
	// mostBaseRuns bounds the runs that find how much a workload's counts vary.
	mostBaseRuns = 4
)

// counted lists what is compared between probed runs.
var counted = []metric.Name{metric.AllocObjects, metric.AllocBytes, metric.StackGrowths, metric.GCCycles, metric.GCLiveMax}

// counts are the totals of one probed run.
type counts struct {
	subjects map[string]metric.Set // by package and name
	peak     float64               // resident bytes
}

// total adds up the subjects.
func (c counts) total() metric.Set {
	sum := metric.Set{}
	for _, set := range c.subjects {
		sum.Merge(set)
	}
	return sum
}

// A gauge judges counts by what some runs of the code as it was have shown.
type gauge struct {
	work repeat.Work // the same for every run, so that totals can be compared
	runs []counts    // of the code as it was
	per  float64     // operations or requests in a run, or 1
}

// measureBase gets the findings of the workload as it was typed, and then runs it on fixed work until its noise is known.
func (f *fixer) measureBase(ctx context.Context) error {
	options := f.Options.Options
	options.MaxTime = 0 // it is for proofs
	trial, first, err := prove.Record(ctx, f.workload, options)
	if err != nil {
		return err
	}
	if trial.Unprobed != "" {
		return fmt.Errorf("no line can be named: %s", trial.Unprobed)
	}
	f.base = &version{trial: trial}
	subjects := prove.Subjects(ctx, trial, first, true)
	if f.wantsHolders || slices.ContainsFunc(subjects, pipeline.LacksHolder) {
		if err := f.findHolders(ctx, options, subjects, first.Files); err != nil {
			return err
		}
	}
	for _, s := range subjects {
		if len(s.Skipped) > 0 {
			f.say("Some rules could not run on %s: %s.", s.Name, s.Skipped[0].Reason)
		}
	}
	for _, common := range report.CommonFindings(subjects) {
		f.findings = append(f.findings, common.Finding)
	}
	f.findingLeads = leadsOf(f.findings, f.base, first.Files)

	work := repeat.Work{Input: f.Input, Limit: 20*first.Elapsed + 30*time.Second, AllocRate: allocRate(subjects)}
	f.gauge.work, err = trial.Pin(work, first, first)
	if err != nil {
		return err
	}
	began := time.Now()
	for len(f.gauge.runs) < 2 || len(f.gauge.runs) < mostBaseRuns && f.gauge.isNoisy() {
		f.Progress(fmt.Sprintf("counting the code as it is, run %d", len(f.gauge.runs)+1))
		if err := f.recountBase(ctx); err != nil {
			return err
		}
	}
	f.deadline = time.Now().Add(searchTime(time.Since(began) / time.Duration(len(f.gauge.runs))))
	f.result.Per, f.gauge.per = unitOfWork(f.base.counts)
	return nil
}

// findHolders runs the workload once with snapshots, and gives some subjects their findings on
// live memory from that run. An edit needs the line that keeps the memory, which only a snapshot tells.
func (f *fixer) findHolders(ctx context.Context, o prove.Options, subjects []*report.Subject, files map[string]string) (err error) {
	w := f.workload
	w.Heap = true
	if o.Dir, err = os.MkdirTemp(o.Dir, "heap"); err != nil {
		return err
	}
	trial, outcome, err := prove.Record(ctx, w, o)
	if err != nil {
		return err
	}
	maps.Copy(files, outcome.Files)
	for _, held := range prove.Subjects(ctx, trial, outcome, false) {
		findings := slices.DeleteFunc(held.Findings, func(f report.Finding) bool { return !pipeline.IsOnLiveMemory(f) })
		i := slices.IndexFunc(subjects, func(s *report.Subject) bool { return s.Name == held.Name })
		if i >= 0 && len(findings) > 0 {
			subjects[i].Findings = append(findings, slices.DeleteFunc(subjects[i].Findings, pipeline.IsOnLiveMemory)...)
		}
	}
	return nil
}

// allocRate returns the bytes between samples at which a line that is just worth an edit gets some tens of them.
func allocRate(subjects []*report.Subject) int {
	const samples, densest, usual = 30_000, 256, 512 << 10
	return min(max(int(diff.Sum(subjects).Metrics.Of(metric.AllocBytes))/samples, densest), usual)
}

func (f *fixer) recountBase(ctx context.Context) error {
	failure, err := f.count(ctx, f.base)
	if failure != nil {
		return fmt.Errorf("the workload fails when it is run again, without any edit: %w", failure)
	}
	if err == nil {
		f.gauge.runs = append(f.gauge.runs, f.base.counts)
	}
	return err
}

// count runs a version once, and gives it the counts and the leads of that run.
func (f *fixer) count(ctx context.Context, v *version) (*repeat.Failure, error) {
	o, err := v.trial.Run(ctx, f.gauge.work)
	if err != nil {
		return nil, err
	}
	if o.Failure != nil {
		return o.Failure, nil
	}
	v.counts = counts{subjects: map[string]metric.Set{}, peak: o.Metrics.Of(metric.ProcessPeakRSS)}
	v.leads = nil
	var lines []lead
	var subjects []*report.Subject
	r := pipeline.Report(ctx, o.Recording, pipeline.Source{Files: o.Files, Build: v.trial.Builder})
	for i, s := range r.Subjects {
		if len(o.Benchmarks) > 0 && s.Kind != model.Benchmark {
			continue
		}
		subjects = append(subjects, s)
		name := s.Package + " " + s.Name
		if v.counts.subjects[name] == nil {
			v.counts.subjects[name] = metric.Set{}
		}
		v.counts.subjects[name].Merge(s.Metrics)
		v.leads = append(v.leads, leadsOf(s.Findings, v, o.Files)...)
		least := leastSaving(s.Metrics)
		if len(f.gauge.runs) > 0 {
			least = leastSaving(f.gauge.runs[0].subjects[name])
		}
		for _, l := range pipeline.Leads(s, o.Recording.Captures[i]) {
			if weight(l.Objects, l.Bytes) >= least {
				lines = append(lines, lead{l, o.Files[l.At.File], v})
			}
		}
	}
	slices.SortStableFunc(lines, func(a, b lead) int { return cmp.Compare(b.weight(), a.weight()) })
	v.leads = append(lines, v.leads...)
	v.lifetimes = pipeline.Lifetimes(subjects, o.Files)
	return nil, nil
}

// unitOfWork returns what a run's counts can be given for each of, and how many of those it had.
func unitOfWork(c counts) (string, float64) {
	total := c.total()
	switch {
	case total.Of(metric.LoadRequests) > 0:
		return "request", total.Of(metric.LoadRequests)
	case len(c.subjects) == 1 && total.Of(metric.BenchIterations) > 0:
		return "operation", total.Of(metric.BenchIterations)
	}
	return "", 1
}

func weight(objects, bytes float64) float64 { return objectWeight*objects + bytes }

// leastSaving returns the weight that an edit must save a subject, given its counts without any edit.
func leastSaving(s metric.Set) float64 {
	all := weight(s.Of(metric.AllocObjects), s.Of(metric.AllocBytes))
	return max(leastShare*all, leastWeight, leastWeightOfCPU*s.Of(metric.ProcessCPU))
}

// spread returns the lowest and the highest of a figure in the runs of the code as it was.
func (g *gauge) spread(of func(counts) float64) (low, high float64) {
	low = math.Inf(1)
	for _, run := range g.runs {
		low, high = min(low, of(run)), max(high, of(run))
	}
	return low, high
}

// margin returns how far a subject's count may move by chance: twice as far as it was seen to.
func (g *gauge) margin(subject string, name metric.Name) float64 {
	low, high := g.spread(func(c counts) float64 { return c.subjects[subject].Of(name) })
	return 2 * (high - low)
}

// isNoisy reports whether chance could pass for a good part of the least saving.
func (g *gauge) isNoisy() bool {
	for name, s := range g.runs[0].subjects {
		if weight(g.margin(name, metric.AllocObjects), g.margin(name, metric.AllocBytes)) > leastSaving(s)/10 {
			return true
		}
	}
	return false
}

// judge returns the weight that an edit saves beyond chance, or else the objection to it.
func (g *gauge) judge(kind report.Edit, before, after counts) (saving float64, against *objection) {
	var gains, hidden, trades bool
	for _, name := range slices.Sorted(maps.Keys(before.subjects)) {
		if after.subjects[name] == nil {
			continue
		}
		fall := func(m metric.Name) float64 { return before.subjects[name].Of(m) - after.subjects[name].Of(m) }
		sure := func(m metric.Name) float64 {
			return math.Copysign(max(math.Abs(fall(m))-g.margin(name, m), 0), fall(m))
		}
		// More bytes weigh double, as they may be held for long.
		bytes := sure(metric.AllocBytes)
		saved := weight(sure(metric.AllocObjects), min(bytes, 2*bytes))
		seeming := weight(fall(metric.AllocObjects), fall(metric.AllocBytes))
		if kind == report.EditGrowStack {
			saved, seeming = growthWeight*sure(metric.StackGrowths)+min(saved, 0), growthWeight*fall(metric.StackGrowths)
		}
		least := leastSaving(g.runs[0].subjects[name])
		if saved < -bearableLosses*least && len(before.subjects) > 1 {
			return 0, &objection{kind: costsOne, detail: name}
		}
		if kind == report.EditSlab {
			least *= slabFactor
		}
		saving += saved
		gains = gains || saved >= least
		hidden = hidden || seeming >= least
		trades = trades || bytes < 0 && objectWeight*sure(metric.AllocObjects) >= least
	}
	switch {
	case gains && saving > 0:
		return saving, nil
	case trades:
		return 0, &objection{kind: tradesForBytes}
	case hidden && !gains:
		return 0, &objection{kind: withinNoise}
	}
	return 0, &objection{kind: savesTooLittle}
}

// peakLimit returns the most resident bytes that a probed run may take by chance. The proof is far stricter.
func (g *gauge) peakLimit() float64 {
	low, high := g.spread(func(c counts) float64 { return c.peak })
	if low == 0 { // the peak of a very short run can go unseen
		return math.Inf(1)
	}
	return high + 2*(high-low) + max(0.25*high, 16<<20)
}

// changes compares two runs, for each unit of work.
func (g *gauge) changes(before, after counts) report.Changes {
	old, now, changes := before.total(), after.total(), report.Changes{}
	for _, name := range counted {
		if old.Has(name) && now.Has(name) {
			change := report.NewChange(old[name], now[name])
			if name.Adds() {
				change = change.Each(g.per)
			}
			change.Probed, change.Pairs = true, 1
			changes[name] = change
		}
	}
	return changes
}

// countWords gives the counts that an edit aims at: "12% fewer objects, 3% more bytes".
func countWords(kind report.Edit, changes report.Changes) string {
	words := func(name metric.Name, noun string) string {
		switch ratio := changes[name].Ratio; {
		case ratio == nil:
			return "more " + noun
		case math.Abs(*ratio-1) < 0.0005:
			return "as many " + noun
		case *ratio > 1:
			return unit.Percent(*ratio-1) + " more " + noun
		default:
			return unit.Percent(1-*ratio) + " fewer " + noun
		}
	}
	switch kind {
	case report.EditGrowStack:
		return words(metric.StackGrowths, "stack growths")
	case report.EditHeapFloor:
		return words(metric.GCCycles, "GC cycles")
	case report.EditClonePiece, report.EditClearTail:
		return words(metric.GCLiveMax, "live bytes")
	}
	return words(metric.AllocObjects, "objects") + ", " + words(metric.AllocBytes, "bytes")
}
