package text

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// inputs says what a subject was read from, and how long a time each part covers.
func (p *subjectPage) inputs() {
	var parts []string
	for _, in := range top(p.page, p.Inputs, 6) {
		part := string(in.Kind)
		if in.Name != p.Name && in.Name != "" {
			part += " " + in.Name
		}
		if in.Seconds > 0 {
			part += " (" + unit.Seconds(in.Seconds) + ")"
		}
		parts = append(parts, part)
	}
	if more := len(p.Inputs) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	// A log's own heading says as much.
	if slices.ContainsFunc(p.Inputs, func(in model.Input) bool { return in.Kind != model.Log && in.Kind != model.BenchOutput }) {
		p.prose("From: ", strings.Join(parts, ", "))
	}
}

// hasSnapshot reports whether the subject's goroutines were each seen, in a dump or a profile.
func (p *subjectPage) hasSnapshot() bool {
	return slices.ContainsFunc(p.Sites, func(s *report.Site) bool { return len(s.States) > 0 })
}

// states sums up a snapshot of the goroutines.
func (p *subjectPage) states() {
	if !p.hasSnapshot() {
		return
	}
	counts := map[string]int64{}
	for _, s := range p.Sites {
		for _, state := range s.States {
			counts[state.State] += state.Count
		}
	}
	delete(counts, "")
	var states, marks []string
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	for _, name := range top(p.page, names, 6) {
		states = append(states, unit.Count(float64(counts[name]))+" "+name)
	}
	if more := len(names) - len(states); more > 0 {
		states = append(states, unit.Counted(float64(more), "other state"))
	}
	if p.Metrics.Of(metric.GoroutineLocked) > 0 {
		marks = append(marks, p.value(metric.GoroutineLocked)+" locked to a thread")
	}
	if p.Metrics.Has(metric.GoroutineLeaked) {
		marks = append(marks, p.value(metric.GoroutineLeaked)+" leaked, which can never wake")
	}
	if summary := join("; ", strings.Join(states, ", "), strings.Join(marks, "; ")); summary != "" {
		p.gap()
		p.prose("States  ", summary)
	}
}

// stateDetails says where the goroutines of a site were.
func (p *subjectPage) stateDetails(s *report.Site) (details []string) {
	for _, state := range top(p.page, s.States, 2) {
		var where, waited string
		if state.Yours != nil {
			where = join("  ", "at "+state.Yours.Position(), cut(state.Yours.Source, 50))
		} else if state.At != nil {
			where = "in " + p.short(state.At.Function) + ", " + path.Base(state.At.Position())
		}
		if state.Minutes > 0 {
			waited = "(some for " + unit.Seconds(float64(state.Minutes)*60) + " or more)"
		}
		details = append(details, join(" ", unit.Count(float64(state.Count)), state.State, waited, where))
	}
	return details
}

// trace gives what only an execution trace tells.
func (p *subjectPage) trace() {
	if !p.Metrics.Has(metric.TraceWall) {
		return
	}
	p.gap()
	p.line("In the trace's %s", p.value(metric.TraceWall))
	topic := func(title string, parts ...string) {
		if text := join("; ", parts...); text != "" {
			p.prose(fmt.Sprintf("  %-11s", title), text)
		}
	}
	if p.Metrics.Of(metric.GCCycles) > 0 {
		var marking string
		if p.Log == nil { // else these are the log's figures
			topic("Pauses", p.fill("%s median, %s p90, %s p99", metric.GCPauseP50, metric.GCPauseP90, metric.GCPauseP99))
			marking = p.phrase("%s marking", metric.GCAssistTime)
		}
		topic("Assists", join(", ", marking, p.fill("%s parked and %s sweeping, by goroutines that allocated", metric.GCAssistWait, metric.GCSweepTime)))
		if least := join(", ", p.phrase("%s of the worst 1 ms", metric.GCMMU1ms), p.phrase("%s of 10 ms", metric.GCMMU10ms),
			p.phrase("%s of 100 ms", metric.GCMMU100ms)); least != "" {
			topic("MMU", "the GC left the program "+least)
		}
	}
	var delays, stops string
	if p.Metrics.Has(metric.SchedDelayMax) {
		delays = p.fill("ready to running in %s median, %s p99, %s at most", metric.SchedDelayP50, metric.SchedDelayP99, metric.SchedDelayMax)
	}
	if p.Metrics.Of(metric.SchedStopTime) > 0 {
		stops = "the world stopped for " + p.value(metric.SchedStopTime) + " outside the GC"
	}
	topic("Scheduler", unit.Counted(p.Metrics.Of(metric.SchedSwitches), "switch"), delays, stops)
}

// withBrought adds to the subjects worth showing those that the user brought call stacks of, as no table can sum them up.
func (p *page) withBrought(worth, all []*report.Subject) []*report.Subject {
	brought := slices.DeleteFunc(slices.Clone(all), func(s *report.Subject) bool {
		return len(s.Inputs) == 0 || len(s.Sites) == 0 || slices.Contains(worth, s)
	})
	return slices.Concat(worth, top(p, brought, 3))
}
