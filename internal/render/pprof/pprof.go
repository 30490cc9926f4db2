// Package pprof writes a report's charges as one profile, with a sample type for each toll.
package pprof

import (
	"encoding/binary"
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
		if len(s.Charges) > 0 && s.Metrics.Has(metric.TollTotal) {
			for _, name := range append(metric.Parts(), metric.TollTotal, metric.OwnCPU, metric.ProcessCPU) {
				charged[name] = true
			}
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
	b := &builder{
		columns:   columns(r),
		locations: map[model.Frame]*profile.Location{},
		functions: map[model.Frame]*profile.Function{},
	}
	if len(b.columns) == 0 {
		return ErrNoStacks
	}
	units := map[metric.Unit]string{metric.Seconds: "nanoseconds", metric.Bytes: "bytes", metric.Count: "count"}
	for _, name := range b.columns {
		b.SampleType = append(b.SampleType, &profile.ValueType{Type: string(name), Unit: units[name.Unit()]})
	}
	b.DefaultSampleType = string(b.columns[0])
	if slices.Contains(b.columns, metric.TollTotal) {
		b.DefaultSampleType = string(metric.TollTotal)
	}
	b.PeriodType, b.Period = b.SampleType[0], 1
	b.Mapping = []*profile.Mapping{{
		ID: 1, File: r.Subjects[0].Name,
		HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true,
	}}
	b.Comments = []string{"Made by gotoll. CPU times and allocations are sampled; the rest is counted."}
	for _, s := range r.Subjects {
		b.DurationNanos = max(b.DurationNanos, int64(s.Metrics.Of(metric.ProcessWall)*1e9))
		b.addSubject(s)
	}
	return b.Write(w)
}

// A builder makes a profile with one location for each frame.
type builder struct {
	profile.Profile
	columns   []metric.Name
	locations map[model.Frame]*profile.Location
	functions map[model.Frame]*profile.Function // by a frame without its line
}

// addSubject adds one sample for each call stack that has charges.
func (b *builder) addSubject(s *report.Subject) {
	label := map[string][]string{"subject": {s.Name}}
	samples := map[string]*profile.Sample{} // by the IDs of their locations
	for _, c := range s.Charges {
		locations := make([]*profile.Location, len(c.Stack))
		var key []byte
		for i, f := range c.Stack {
			locations[i] = b.location(f)
			key = binary.AppendUvarint(key, locations[i].ID)
		}
		sample := samples[string(key)]
		if sample == nil {
			sample = &profile.Sample{Location: locations, Value: make([]int64, len(b.columns)), Label: label}
			samples[string(key)] = sample
			b.Sample = append(b.Sample, sample)
		}
		if c.Metric.Unit() == metric.Seconds {
			c.Value *= 1e9
		}
		for _, name := range append(sumsOver(c.Metric), c.Metric) {
			sample.Value[slices.Index(b.columns, name)] += int64(math.Round(c.Value))
		}
	}
}

// sumsOver returns the metrics that a metric is a part of.
func sumsOver(name metric.Name) []metric.Name {
	switch {
	case slices.Contains(metric.Parts(), name):
		return []metric.Name{metric.ProcessCPU, metric.TollTotal}
	case name == metric.OwnCPU || name == metric.ProbeCPU:
		return []metric.Name{metric.ProcessCPU}
	}
	return nil
}

func (b *builder) location(f model.Frame) *profile.Location {
	if b.locations[f] == nil {
		line := profile.Line{Function: b.function(f), Line: int64(f.Line)}
		b.locations[f] = &profile.Location{ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0], Line: []profile.Line{line}}
		b.Location = append(b.Location, b.locations[f])
	}
	return b.locations[f]
}

func (b *builder) function(f model.Frame) *profile.Function {
	f.Line = 0
	if b.functions[f] == nil {
		b.functions[f] = &profile.Function{ID: uint64(len(b.Function) + 1), Name: f.Function, Filename: f.File}
		b.Function = append(b.Function, b.functions[f])
	}
	return b.functions[f]
}
