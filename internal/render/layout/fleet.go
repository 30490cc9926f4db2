package layout

import (
	"fmt"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func ofFleet(f *report.Fleet, d depth) *Document {
	title := unit.Counted(float64(len(f.Services)), "service") + " by " + strings.Join(f.By, "/")
	verdict := Verdict{Headline: "What the GC costs each service", Text: Prose(f.Summary)}
	if len(f.Services) > 0 && f.Services[0].Metrics.Has(metric.GCCores) {
		first := f.Services[0]
		verdict.Headline = fmt.Sprintf("The GC costs %s most: %s cores", first.Name,
			cores(first.Metrics, metric.GCCores).Text)
	}
	window := Stat{Label: "Window", Value: unit.Seconds(f.Seconds)}
	window.Phrase = "the " + window.Value
	window = window.with("to " + f.At.Format("2006-01-02 15:04 MST"))
	blocks := []Block{verdict, Figures{Name: title, Totals: Stats{window}}}
	blocks = addSection(blocks, Section{ID: "ranking", Title: "Ranking", Blocks: ranking(f.Services, d).blocks()})
	return &Document{
		Kind: f.Kind, Title: title, Blocks: append(blocks, footnotes(f.Caveats)...),
		Legend: "Cores and allocation are for all instances, and the rest for the mean one. " + plainMarks,
	}
}

func ranking(services []*report.Service, d depth) Table {
	return tabulate(services, d.rows(15), func(s *report.Service) row {
		now := func(title string, name metric.Name) entry {
			e := measured(title, name, figureCell(s.Metrics, name))
			e.column.Dashed = false
			return e
		}
		return row{
			words("service", codeCell(s.Name)).clipped(40),
			numbers("instances", countCell(int64(s.Instances))),
			numbers("GC\ncores", cores(s.Metrics, metric.GCCores)),
			picture("", nil, savingBar(s, services[0].Metrics.Of(metric.GCCores))),
			now("of\nCPU", metric.GCCoresShare),
			numbers("allocation", byteRate(s.Metrics, metric.AllocRate)),
			now("live\nheap", metric.GCLive),
			now("goroutines", metric.GoroutineAlive),
			now("stacks", metric.StackBytes),
			words("GOGC", textCell(settingAdvice(s))),
			numbers("cores\nsaved", cores(ifChanged(s), metric.GCCoresSaved)),
			numbers("RSS\nafter", figureCell(ifChanged(s), metric.ProcessRSS)),
		}
	}).keyed()
}

// cores is the cell of a metric that is in seconds of CPU a second.
func cores(set metric.Set, name metric.Name) Cell {
	return numberCell(strings.TrimSuffix(figureCell(set, name).Text, "/s"), set.Of(name))
}

// ifChanged returns what a service would come to under its recommended setting, if that is another than it has.
func ifChanged(s *report.Service) metric.Set {
	if s.Current == nil || s.Recommended == nil || s.Recommended.Same(*s.Current) {
		return nil
	}
	return s.Recommended.Metrics
}

// savingBar draws a service's GC cores against the most that any has, with the part that tuning would save.
func savingBar(s *report.Service, most float64) Cell {
	used := s.Metrics.Of(metric.GCCores)
	if used <= 0 || most <= 0 {
		return Cell{}
	}
	saved := min(max(ifChanged(s).Of(metric.GCCoresSaved), 0), used)
	return Cell{Bar: []Segment{
		{Label: "would remain", Colour: "marking", Width: (used - saved) / most},
		{Label: "could be saved", Colour: "collection", Width: saved / most},
	}}
}

// settingAdvice gives a service's GOGC, and what to change it to.
func settingAdvice(s *report.Service) string {
	if s.Current == nil {
		return ""
	}
	now := when(s.Inferred, "~") + s.Current.GOGC
	switch r := s.Recommended; {
	case r == nil:
		return now
	case r.Same(*s.Current):
		return now + ", keep"
	default:
		return now + " → " + r.GOGC + when(r.GOMEMLIMIT != s.Current.GOMEMLIMIT, ", GOMEMLIMIT="+r.GOMEMLIMIT)
	}
}
