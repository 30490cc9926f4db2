// Package pprof writes a report's charges as one profile, with a sample type for each toll.
package pprof

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/google/pprof/profile"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// ErrNoStacks is the error for a report that has nothing to put in a profile.
var ErrNoStacks = errors.New("the input has no call stacks with costs, so there is no profile to write; " +
	"give a recording, a CPU or heap profile or a trace, or choose another format")

// columns returns the metrics that some subject has by call stack. Each is a sample type of that name.
func columns(r *report.Report) (names []metric.Name) {
	charged := map[metric.Name]bool{}
	for _, s := range r.Subjects {
		for _, c := range s.Charges {
			charged[c.Metric] = true
		}
		// A part that cost nothing is known to be zero.
		for _, name := range append(metric.Parts(), metric.TollTotal, metric.OwnCPU, metric.ProcessCPU) {
			charged[name] = charged[name] || len(s.Charges) > 0 && s.Metrics.Has(metric.TollTotal)
		}
	}
	for _, d := range metric.All() {
		if charged[d.Name] {
			names = append(names, d.Name)
		}
	}
	return names
}

// Write writes a gzipped profile. The label "subject" tells the subjects apart.
func Write(w io.Writer, r *report.Report) error {
	b := &builder{columns: columns(r), places: map[model.Frame]*profile.Location{}, functions: map[model.Frame]*profile.Function{}}
	if len(b.columns) == 0 {
		return ErrNoStacks
	}
	for _, name := range b.columns {
		units := map[metric.Unit]string{metric.Seconds: "nanoseconds", metric.Bytes: "bytes", metric.Count: "count"}
		b.SampleType = append(b.SampleType, &profile.ValueType{Type: string(name), Unit: units[name.Unit()]})
	}
	if b.DefaultSampleType = string(b.columns[0]); slices.Contains(b.columns, metric.TollTotal) {
		b.DefaultSampleType = string(metric.TollTotal)
	}
	b.PeriodType, b.Period = b.SampleType[0], 1
	b.Mapping = []*profile.Mapping{{ID: 1, File: r.Subjects[0].Name, HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}}
	b.Comments = []string{"Made by gotoll. CPU times and allocations are sampled; the rest is counted."}
	for _, s := range r.Subjects {
		b.DurationNanos = max(b.DurationNanos, int64(s.Metrics.Of(metric.ProcessWall)*1e9))
		for _, c := range s.Charges {
			b.add(s.Name, c)
		}
	}
	return b.Compact().Write(w) // which adds up the samples of one stack
}

type builder struct {
	profile.Profile
	columns   []metric.Name
	places    map[model.Frame]*profile.Location
	functions map[model.Frame]*profile.Function // by a frame without its line
}

func (b *builder) add(subject string, c report.Charge) {
	sample := &profile.Sample{Value: make([]int64, len(b.columns)), Label: map[string][]string{"subject": {subject}}}
	names := []metric.Name{c.Metric}
	if c.Metric.Unit() == metric.Seconds {
		c.Value, names = c.Value*1e9, append(names, metric.ProcessCPU)
	}
	if slices.Contains(metric.Parts(), c.Metric) {
		names = append(names, metric.TollTotal)
	}
	for _, name := range names {
		sample.Value[slices.Index(b.columns, name)] = int64(math.Round(c.Value))
	}
	for _, f := range c.Stack {
		if b.places[f] == nil {
			b.places[f] = &profile.Location{ID: uint64(len(b.places) + 1), Mapping: b.Mapping[0], Line: []profile.Line{{Function: b.function(f), Line: int64(f.Line)}}}
			b.Location = append(b.Location, b.places[f])
		}
		sample.Location = append(sample.Location, b.places[f])
	}
	b.Sample = append(b.Sample, sample)
}

func (b *builder) function(f model.Frame) *profile.Function {
	if f.Line = 0; b.functions[f] == nil {
		b.functions[f] = &profile.Function{ID: uint64(len(b.functions) + 1), Name: f.Function, Filename: f.File}
		b.Function = append(b.Function, b.functions[f])
	}
	return b.functions[f]
}
