// Package fleet ranks services by what GC costs them, from the Go runtime's
// metrics in Prometheus. The server aggregates: the queries are a fixed list,
// and each answer has one row for each service.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	prom "github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// atOnce is how many queries run together, to be fair to a shared server.
const atOnce = 4

// Rank asks the server, and returns the services with the dearest first.
func Rank(ctx context.Context, o Options) (*report.Fleet, error) {
	c, err := newClient(o)
	if err != nil {
		return nil, err
	}
	answers, err := ask(ctx, c, o)
	if err != nil {
		return nil, err
	}
	f := &report.Fleet{
		Header: report.Header{Schema: report.Schema, Kind: "fleet"},
		At:     answers[instances].rows[0].Timestamp.Time().UTC(), Seconds: o.Window.Seconds(), By: o.By, Caveats: warnings(answers),
	}
	notes := map[string][]string{} // the names of the services that each concerns
	for _, s := range services(answers, o) {
		f.Services = append(f.Services, s.assess())
		for _, note := range s.notes {
			notes[note] = append(notes[note], s.Name)
		}
	}
	slices.SortFunc(f.Services, func(a, b *report.Service) int {
		dearer := func(name metric.Name) int { return cmp.Compare(b.Metrics.Of(name), a.Metrics.Of(name)) }
		return cmp.Or(dearer(metric.GCCores), dearer(metric.AllocRate), cmp.Compare(a.Name, b.Name))
	})
	for _, note := range slices.Sorted(maps.Keys(notes)) {
		f.Caveats = append(f.Caveats, someOf(notes[note], len(f.Services))+": "+note)
	}
	f.Summary = summary(f.Services)
	return f, nil
}

// ask counts the instances first, and has the other queries evaluated at the same instant.
func ask(ctx context.Context, c *client, o Options) (map[figure]answer, error) {
	all := queries(o)
	first, err := c.query(ctx, all[instances], o.At)
	if err != nil {
		return nil, err
	}
	if len(first.rows) == 0 {
		remark := strings.Join(append([]string{""}, warnings(map[figure]answer{instances: first})...), ". ")
		return nil, unusable("%s has no Go process: %s is empty. Loosen --selector, give --at for older data, or have it scrape programs that use client_golang%s",
			c.URL(), all[instances], remark)
	}
	answers := map[figure]answer{instances: first}
	delete(all, instances)
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for f, expression := range all {
		group.Go(func() error {
			a, err := c.query(ctx, expression, first.rows[0].Timestamp.Time())
			mu.Lock()
			defer mu.Unlock()
			answers[f] = a
			return err
		})
	}
	err = group.Wait()
	return answers, err
}

func warnings(answers map[figure]answer) []string {
	list := []string{}
	for _, a := range answers {
		for _, warning := range a.warnings {
			list = append(list, fmt.Sprintf("The data may be partial, and figures too low. The server warned: %.300s", warning))
		}
	}
	slices.Sort(list)
	if list = slices.Compact(list); len(list) > 3 {
		list = append(list[:3], fmt.Sprintf("The server gave %s more.", unit.Counted(float64(len(list)-3), "warning")))
	}
	return list
}

// services gathers each figure under its service. One with no instance at the end of the window is left out.
func services(answers map[figure]answer, o Options) (list []*service) {
	values := func(labels prom.Metric) (values []string) {
		for _, name := range o.By {
			values = append(values, string(labels[prom.LabelName(name)]))
		}
		return values
	}
	key := func(r *prom.Sample) string { return fmt.Sprintf("%q", values(r.Metric)) }
	byKey := map[string]*service{}
	for _, r := range answers[instances].rows {
		names := values(r.Metric)
		for i := range names {
			names[i] = cmp.Or(names[i], "(no "+o.By[i]+")")
		}
		s := &service{window: o.Window.Seconds(), figures: map[figure]float64{}}
		s.Name, s.Labels, s.Metrics = strings.Join(names, "/"), map[string]string{}, metric.Set{}
		for name, value := range r.Metric {
			s.Labels[string(name)] = string(value)
		}
		byKey[key(r)], list = s, append(list, s)
	}
	for f, a := range answers {
		for _, r := range a.rows {
			switch s := byKey[key(r)]; {
			case s == nil:
			case r.Value >= 0 && !math.IsInf(float64(r.Value), 0):
				s.figures[f] = float64(r.Value)
			default:
				s.note("a sample of %s is NaN, infinite or negative, so what rests on it is left out.", f)
			}
		}
	}
	return list
}

// someOf names a few of the services that a note concerns.
func someOf(names []string, all int) string {
	switch slices.Sort(names); {
	case len(names) == all && all > 1:
		return "Every service"
	case len(names) > 3:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:3], ", "), len(names)-3)
	}
	return strings.Join(names, ", ")
}

func summary(services []*report.Service) string {
	var cores, saved float64
	var basis metric.Basis
	var best *report.Service
	saving := func(s *report.Service) float64 { return s.Recommended.Metrics.Of(metric.GCCoresSaved) }
	for _, s := range services {
		cores, basis = cores+s.Metrics.Of(metric.GCCores), metric.Weaker(basis, s.Metrics[metric.GCCores].Basis)
		if s.Recommended != nil && saving(s) > 0 {
			if saved += saving(s); best == nil || saving(s) > saving(best) {
				best = s
			}
		}
	}
	if basis == "" {
		return "What GC costs cannot be told from these series."
	}
	text := fmt.Sprintf("GC takes %s%s.", unit.Mark(basis), unit.Counted(cores, "core"))
	if !slices.ContainsFunc(services, func(s *report.Service) bool { return s.Recommended != nil }) {
		return text + " What another setting would save cannot be told from these series."
	}
	if best == nil {
		return text + " No service would gain from another setting."
	}
	text += fmt.Sprintf(" Other settings would save ~%s. Start with %s: set %s to save ~%s", unit.Count(saved), best.Name, best.Recommended.Words(), unit.Counted(saving(best), "core"))
	if after, ok := best.Recommended.Metrics[metric.ProcessRSS]; ok {
		text += fmt.Sprintf(", if each instance has room for ~%s in place of %s", unit.Bytes(after.Value), unit.Bytes(best.Metrics.Of(metric.ProcessRSS)))
	}
	return text + "."
}
