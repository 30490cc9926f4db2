// Package fleet is the workflow of gotoll fleet. It ranks services by what GC costs
// them, from the Go runtime's metrics in Prometheus, and has package pacer choose a
// setting for each. The server aggregates: each answer has one row for a service.
//
// libraries.go names the series, queries.go writes the PromQL, survey.go asks it,
// and service.go turns one service's figures into its row of the report.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// Rank asks the server, and returns the services with the most expensive first.
func Rank(ctx context.Context, o Options) (*report.Fleet, error) {
	c, err := newClient(o)
	if err != nil {
		return nil, err
	}
	found := &survey{Options: o, client: c, services: map[string]*service{}}
	if err := found.gather(ctx); err != nil {
		return nil, err
	}
	f := &report.Fleet{
		Header: report.Header{Schema: report.Schema, Kind: "fleet"},
		At:     found.At.UTC(), Seconds: o.Window.Seconds(), By: o.By, Caveats: found.caveats(),
	}
	notes := map[string][]string{} // the names of the services that each concerns
	for _, key := range slices.Sorted(maps.Keys(found.services)) {
		s := found.services[key]
		f.Services = append(f.Services, s.assess())
		for _, note := range s.notes {
			notes[note] = append(notes[note], s.Name)
		}
	}
	slices.SortStableFunc(f.Services, func(a, b *report.Service) int {
		more := func(name metric.Name) int { return cmp.Compare(b.Metrics.Of(name), a.Metrics.Of(name)) }
		return cmp.Or(more(metric.GCCores), more(metric.AllocRate), cmp.Compare(a.Name, b.Name))
	})
	for _, note := range slices.Sorted(maps.Keys(notes)) {
		f.Caveats = append(f.Caveats, someOf(notes[note], len(f.Services))+": "+note)
	}
	f.Summary = summary(f.Services)
	return f, nil
}

// someOf names a few of the services that a note concerns.
func someOf(names []string, all int) string {
	slices.Sort(names)
	switch {
	case len(names) == all && all > 1:
		return "Every service"
	case len(names) > 3:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:3], ", "), len(names)-3)
	}
	return strings.Join(names, ", ")
}

// summary says what GC costs in all, and which change to make first.
func summary(services []*report.Service) string {
	var cores, saved float64
	var basis metric.Basis
	var best *report.Service
	advised := false
	saving := func(s *report.Service) float64 { return s.Recommended.Metrics.Of(metric.GCCoresSaved) }
	for _, s := range services {
		cores += s.Metrics.Of(metric.GCCores)
		basis = metric.Weaker(basis, s.Metrics[metric.GCCores].Basis)
		advised = advised || s.Recommended != nil
		if s.Recommended == nil || saving(s) <= 0 {
			continue
		}
		saved += saving(s)
		if best == nil || saving(s) > saving(best) {
			best = s
		}
	}
	text := fmt.Sprintf("GC takes %s%s.", unit.Mark(basis), unit.Counted(cores, "core"))
	switch {
	case basis == "":
		return "What GC costs cannot be told from these series."
	case !advised:
		return text + " What another setting would save cannot be told from these series."
	case best == nil:
		return text + " No service would gain from another setting."
	}
	text += fmt.Sprintf(" Other settings would save ~%s. Start with %s: set %s to save ~%s",
		unit.Count(saved), best.Name, best.Recommended.Words(), unit.Counted(saving(best), "core"))
	if after, ok := best.Recommended.Metrics[metric.ProcessRSS]; ok {
		text += fmt.Sprintf(", if each instance has room for ~%s in place of %s",
			unit.Bytes(after.Value), unit.Bytes(best.Metrics.Of(metric.ProcessRSS)))
	}
	return text + "."
}
