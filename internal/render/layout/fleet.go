package layout

import (
	"cmp"
	"fmt"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

func ofFleet(f *report.Fleet, all bool) *Document {
	d := &Document{
		Kind: f.Kind, Title: unit.Counted(float64(len(f.Services)), "service") + " by " + strings.Join(f.By, "/"),
		Facts:  []string{fmt.Sprintf("the %s to %s", unit.Seconds(f.Seconds), f.At.Format("2006-01-02 15:04 MST"))},
		Legend: "Cores and allocation are for all instances, and the rest for the mean one. " + marks,
	}
	verdict := Verdict{Headline: "What the GC costs each service", Text: Prose(f.Summary)}
	if len(f.Services) > 0 && f.Services[0].Metrics.Has(metric.GCCores) {
		verdict.Headline = fmt.Sprintf("The GC costs %s most: %s cores", f.Services[0].Name, wording.Cores(f.Services[0].Metrics, metric.GCCores))
	}
	d.Blocks = []Block{verdict, Section{ID: "ranking", Title: "Ranking", Blocks: []Block{ranking(f.Services, all)}}}
	if len(f.Caveats) > 0 {
		d.Blocks = append(d.Blocks, notes(f.Caveats))
	}
	return d
}

func ranking(services []*report.Service, all bool) Table {
	type service = *report.Service
	now := func(s service) metric.Set { return s.Metrics }
	after := func(s service) metric.Set { return cmp.Or(s.Recommended, new(report.Setting)).Metrics }
	advice := func(s service, i int) string { return append(wording.AdviceCells(s), "", "", "")[i] }
	t := tabulate(services, all,
		words("Service", func(s service) Cell {
			return Cell{Text: s.Name, Note: unit.Counted(float64(s.Instances), "instance"), Code: true}
		}),
		numbers("GC cores", func(s service) Cell {
			return numberCell(wording.Cores(s.Metrics, metric.GCCores), s.Metrics.Of(metric.GCCores))
		}),
		pictures("", nil, func(s service) Cell {
			cores, most := s.Metrics.Of(metric.GCCores), services[0].Metrics.Of(metric.GCCores)
			if cores <= 0 || most <= 0 {
				return Cell{}
			}
			saved := min(max(after(s).Of(metric.GCCoresSaved), 0), cores)
			return Cell{Bar: []Segment{{Label: "would remain", Colour: "marking", Width: (cores - saved) / most}, {Label: "could be saved", Colour: "collection", Width: saved / most}}}
		}),
		metricField("Of its CPU", metric.GCCoresShare, now),
		numbers("Allocation", func(s service) Cell {
			return numberCell(wording.BytesPerSecond(s.Metrics, metric.AllocRate), s.Metrics.Of(metric.AllocRate))
		}),
		metricField("Live heap", metric.GCLive, now), metricField("Goroutines", metric.GoroutineAlive, now), metricField("Stacks", metric.StackBytes, now),
		words("GOGC", func(s service) Cell { return Cell{Text: advice(s, 0)} }),
		numbers("Cores saved", func(s service) Cell { return numberCell(advice(s, 1), after(s).Of(metric.GCCoresSaved)) }),
		numbers("RSS after", func(s service) Cell { return numberCell(advice(s, 2), after(s).Of(metric.ProcessRSS)) }))
	t.Key = keyOf(t)
	return t
}
