package layout

import (
	"cmp"
	"fmt"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

func (s subject) siteCell(site *report.Site, name metric.Name) Cell {
	return valueCell(s.each(name, metric.Value{Value: site.Values[name], Unit: name.Unit(), Basis: site.Basis[name]}))
}

// siteField is a column of one metric. It is empty if every site's value is zero.
func (s subject) siteField(sites []*report.Site, title string, name metric.Name) field[*report.Site] {
	matters := slices.ContainsFunc(sites, func(site *report.Site) bool { return site.Values[name] != 0 })
	return field[*report.Site]{Column{Title: title, Hint: meaning(name), Numeric: true}, func(site *report.Site) Cell {
		if !matters {
			return Cell{}
		}
		return s.siteCell(site, name)
	}}
}

func lineCell(at report.Location) Cell {
	return Cell{Text: at.Position(), Note: cmp.Or(at.Source, at.Function), Code: true, CodeNote: true}
}

// placeCell names a site by the user's line, and the line that it led to if that is another.
func placeCell(site *report.Site) Cell {
	c := lineCell(*site.Owner())
	switch {
	case site.Kind == report.GoroutineSite && site.Name == model.OwnerMain:
		return Cell{Text: "the main goroutine"}
	case site.Yours == nil:
		c.Text, c.Note = wording.Short(c.Text), wording.Short(c.Note)
	case c.Text != site.At.Position():
		c.Text += " → " + wording.Short(site.At.Position())
	}
	if site.Name != "" {
		c.Text, c.Note = wording.Short(site.Name), c.Text
	}
	return c
}

func (s subject) lines() (blocks []Block) {
	if lines := s.SitesOf(report.LineSite); len(lines) > 0 {
		of := func(title string, name metric.Name) field[*report.Site] { return s.siteField(lines, title, name) }
		table := tabulate(lines, s.all,
			words("Line", placeCell), of("Toll", metric.TollShare),
			pictures("Made of", nil, func(l *report.Site) Cell {
				bar := s.shares(func(n metric.Name) (float64, metric.Basis) { return l.Values[n], l.Basis[n] })
				for i := range bar {
					bar[i].Width /= lines[0].Values[metric.TollShare]
				}
				return Cell{Bar: bar}
			}),
			of("Own work", metric.OwnShare), of("Allocated", metric.AllocBytes), of("Objects", metric.AllocObjects),
			of("Growths", metric.StackGrowths), of("Pool misses", metric.PoolMisses), of("Switches", metric.SchedSwitches))
		table.Key = keyOf(table)
		blocks = append(blocks, table)
	} else {
		blocks = append(blocks, Absent{"No cost is tied to a line of yours. Use `gotoll run` on the package, " +
			"or `gotoll attach URL` on the service from within its module."})
	}
	if sites := s.SitesOf(report.AllocSite); len(sites) > 0 {
		of := func(title string, name metric.Name) field[*report.Site] { return s.siteField(sites, title, name) }
		blocks = append(blocks, tabulate(sites, s.all,
			words("Place", func(site *report.Site) Cell {
				c := placeCell(site)
				if site.Owner().Position() != site.At.Position() {
					c.Note = wording.Short(site.At.Function)
				}
				return c
			}),
			of("Allocated", metric.AllocBytes),
			pictures("", nil, func(site *report.Site) Cell {
				return Cell{Bar: []Segment{{Colour: Colour(metric.TollAlloc), Width: site.Values[metric.AllocBytes] / max(sites[0].Values[metric.AllocBytes], 1)}}}
			}),
			of("Objects", metric.AllocObjects), of("Still live", metric.AllocLiveBytes)).titled("Where memory was allocated"))
	}
	return blocks
}

func (s subject) goroutines() []Block {
	sites := s.SitesOf(report.GoroutineSite)
	if len(sites) == 0 {
		return []Block{Absent{"This input shows no goroutine. A dump, a goroutine profile or a trace lists them, " +
			"and `gotoll run` on a package counts their stacks too."}}
	}
	of := func(title string, name metric.Name) field[*report.Site] { return s.siteField(sites, title, name) }
	blocks := []Block{tabulate(sites, s.all,
		words("go statement", placeCell), of("Started", metric.GoroutineCreated), of("Peak", metric.GoroutinePeak), of("Alive", metric.GoroutineAlive),
		of("Locked", metric.GoroutineLocked), of("Leaked", metric.GoroutineLeaked), of("Memory", metric.GoroutineBytes), of("Switches", metric.SchedSwitches),
		of("First stack", metric.StackSizeStart), of("Largest stack", metric.StackSizeMax), of("Growths", metric.StackGrowths), of("Copied", metric.StackCopied))}
	blocks = append(blocks, s.states(sites)...)
	if waits := s.SitesOf(report.HandoffSite); len(waits) > 0 {
		blocks = append(blocks, tabulate(waits, s.all, words("Place", placeCell),
			s.siteField(waits, "Hand-offs", metric.SchedHandoffs), s.siteField(waits, "Waiting", metric.SchedHandoffTime)).titled("Where locked threads waited"))
	}
	if s.StackLog != nil && len(s.StackLog.Steps) > 0 {
		caption := fmt.Sprintf("The first %d of %s growths and shrinks of stacks", len(s.StackLog.Steps), unit.Count(float64(s.StackLog.Total)))
		blocks = append(blocks, stackSteps(s.StackLog.Steps).titled(caption))
	}
	return blocks
}

// states lists what a dump or a profile found goroutines doing.
func (s subject) states(sites []*report.Site) []Block {
	type row struct {
		report.State
		site *report.Site
	}
	var rows []row
	for _, site := range sites {
		for _, state := range site.States {
			rows = append(rows, row{state, site})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(b.Count, a.Count) })
	return []Block{tabulate(rows, s.all,
		words("At", func(r row) Cell { return lineCell(*cmp.Or(r.Yours, r.At, &r.site.At)) }),
		words("State", func(r row) Cell { return Cell{Text: r.State.State} }),
		words("Started by", func(r row) Cell { return Cell{Text: placeCell(r.site).Text, Code: true} }),
		numbers("Goroutines", func(r row) Cell { return countCell(r.Count) }),
		numbers("Longest wait", func(r row) Cell {
			if r.Minutes == 0 {
				return Cell{}
			}
			return numberCell(unit.Seconds(float64(r.Minutes)*60)+" or more", float64(r.Minutes))
		})).titled("What they were doing")}
}

func stackSteps(steps []report.StackStep) Table {
	type step = report.StackStep
	return tabulate(steps, true,
		words("Caused by", func(s step) Cell { return Cell{Text: wording.StepCause(s, wording.Short), Code: true} }),
		numbers("At", func(s step) Cell { return numberCell(unit.Precise(s.Seconds, metric.Seconds), s.Seconds) }),
		numbers("Goroutine", func(s step) Cell { return numberCell(fmt.Sprint(s.Goroutine), float64(s.Goroutine)) }),
		numbers("From", func(s step) Cell { return bytesCell(s.From) }),
		numbers("To", func(s step) Cell { return bytesCell(s.To) }),
		numbers("In use", func(s step) Cell { return bytesCell(s.Used) }))
}

// poolSources are where a Get can be served from, the cheapest first. Each label is its colour's name too.
var poolSources = []struct {
	label string
	name  metric.Name
}{{"private", metric.PoolPrivate}, {"shared", metric.PoolShared}, {"stolen", metric.PoolStolen}, {"victim", metric.PoolVictim}, {"missed", metric.PoolMisses}}

func servedFrom(values report.Values) Cell {
	var c Cell
	var gets float64
	for _, source := range poolSources {
		gets += values[source.name]
	}
	for _, source := range poolSources {
		if n := values[source.name]; n > 0 {
			c.Bar = append(c.Bar, Segment{Label: source.label, Value: unit.Count(n), Colour: source.label, Width: n / gets})
		}
	}
	return c
}

func (s subject) pools() []Block {
	sites := s.SitesOf(report.PoolSite)
	switch {
	case !s.Metrics.Has(metric.PoolGets):
		return []Block{Absent{"This input does not show a pool's Gets. `gotoll run` and `gotoll test` on a package count them."}}
	case len(sites) == 0:
		return []Block{Prose("No sync.Pool was used.")}
	}
	fields := []field[*report.Site]{
		words("Pool", placeCell), s.siteField(sites, "Gets", metric.PoolGets),
		pictures("Served from", nil, func(site *report.Site) Cell { return servedFrom(site.Values) }),
	}
	for _, source := range poolSources {
		fields = append(fields, s.siteField(sites, wording.Capital(source.label), source.name))
	}
	table := tabulate(sites, s.all, append(fields, s.siteField(sites, "Puts", metric.PoolPuts),
		s.siteField(sites, "Dropped", metric.PoolDropped), s.siteField(sites, "Largest", metric.PoolItemMax))...)
	table.Key = keyOf(table)
	return []Block{table}
}
