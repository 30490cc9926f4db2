package layout

import (
	"fmt"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// partNames gives each part of a request's time its label and colour.
var partNames = map[metric.Name]struct{ label, colour string }{
	metric.WaitLock: {"lock", "pause"}, metric.WaitChannel: {"channel", "scheduler"}, metric.WaitNetwork: {"network", "marking"},
	metric.WaitSyscall: {"system call", "stack"}, metric.WaitSleep: {"sleep", "pools"}, metric.WaitCPU: {"no core", "other"},
	metric.WaitGC: {"GC", "collection"}, metric.OwnCPU: {"own work", "program"}, metric.TollTotal: {"runtime", "allocation"},
}

// delayedWords name what waits hold up.
var delayedWords = map[report.Delayed]string{
	report.Requests: "a request", report.Operations: "the benchmark", report.Main: "the main goroutine",
}

// behindWords say what a wait was behind, or are "" if that is not known.
func (s subject) behindWords(kind metric.Name, behind *report.Location) string {
	switch {
	case behind == nil:
		return ""
	case kind == metric.WaitLock:
		return "held at " + s.depth.position(behind)
	}
	return "ended by " + s.depth.position(behind)
}

// waitSites returns the lines that wait. A brief document has only those that hold something up, or might.
func (s subject) waitSites() []*report.Site {
	return s.notable(report.WaitSite, func(w *report.Site) bool {
		switch v := w.Values; {
		case s.Metrics.Has(metric.WaitShare):
			return v[metric.WaitShare] >= 0.05 && v[metric.WaitDelay] >= 0.01
		case s.Metrics.Has(metric.WaitLock):
			return v[metric.WaitLock] >= max(0.01, s.Metrics.Of(metric.WaitLock)/20) || v[metric.WaitDelay] >= max(0.01, s.Metrics.Of(metric.WaitDelay)/20)
		}
		return false // the section on goroutines says where a dump found them
	})
}

// waits lists the lines at which goroutines were blocked.
func (s subject) waits() []Block {
	title := "Waits"
	if words := delayedWords[s.Delayed]; words != "" {
		title += " of " + words
	}
	table := tabulate(s.waitSites(), s.depth.rows(5), func(w *report.Site) row {
		kind, of := metric.Name(w.Name), s.entries(w)
		place := s.placeCell(w)
		what := Join(", ", partNames[kind].label+phrase(" in %s", s.insideWords(w)), s.behindWords(kind, w.Behind))
		if w.Unplaced {
			what = "lock, held here"
		}
		return row{
			words("line", place), of("of its\ntime", metric.WaitShare), of("delay", metric.WaitDelay).extra(),
			picture("", nil, Cell{Bar: []Segment{{Colour: partNames[kind].colour, Width: w.Values[metric.WaitShare]}}}).
				only(w.Values[metric.WaitShare] > 0),
			measured("waited\nin all", "", s.siteCell(w, kind)), of("goroutines", metric.WaitGoroutines), words("for", textCell(what)),
		}
	}).titled(title)
	return table.blocks()
}

func (s subject) insideWords(w *report.Site) string {
	if w.Inside == nil || w.Name != string(metric.WaitLock) {
		return ""
	}
	return s.depth.short(w.Inside.Function)
}

func (s subject) waitGist() string {
	sites := s.waitSites()
	if len(sites) == 0 || s.Tail != nil {
		return ""
	}
	w, kind := sites[0], metric.Name(sites[0].Name)
	amount := s.siteFigure(w, kind)
	if share := s.siteFigure(w, metric.WaitShare); share != "" {
		amount = share + " of the time of " + delayedWords[s.Delayed]
	}
	return fmt.Sprintf("most at %s: %s", w.At.Position(), Join(", ", amount, partNames[kind].label, s.behindWords(kind, w.Behind)))
}

// spare says why a program left cores unused, if it did.
func (s subject) spare() (t Topics) {
	spare := s.Spare
	if spare == nil || s.depth == brief && spare.At == nil {
		return t
	}
	why := "no other goroutine had work for the rest"
	if spare.At != nil {
		why = Join(", ", fmt.Sprintf("its other goroutines waited most at %s: %s", spare.At.Position(), partNames[spare.Wait].label),
			s.behindWords(spare.Wait, spare.Behind))
	}
	t.add("Cores", fmt.Sprintf("%.1f of %d busy", spare.Used, s.GOMAXPROCS), why)
	return t
}

// partLabel names a part of a request, with its line.
func (s subject) partLabel(p report.Part) string {
	label := partNames[p.Part].label
	switch {
	case p.Queued:
		return "queueing"
	case p.At == nil || !p.IsBlocked():
		return label
	}
	return label + " at " + s.depth.position(p.At)
}

// partNote says more of a part.
func (s subject) partNote(p report.Part) string {
	var most string
	if p.At != nil && !p.IsBlocked() && p.Part != metric.WaitCPU {
		most = "most at " + s.depth.position(p.At)
	}
	noun := "wait"
	if p.Part == metric.WaitNetwork {
		noun = "round trip"
	}
	return Join(", ", most, s.behindWords(p.Part, p.Behind), when(p.Times >= 2, unit.Counted(float64(int(p.Times+0.5)), noun)),
		when(p.Queued, "for a core, before the handler"), when(p.Displaced >= 0.5, "other threads had it"))
}

// latencyBill says what the slowest requests spent their time on, beside the median request.
func (s subject) latencyBill(pointer Prose) []Block {
	const slow = 5e-3 // seconds, from which the parts are worth more of the first screen than a line
	t := s.Tail
	if t == nil || len(t.Parts) == 0 || s.crowded {
		return nil
	}
	verdict := Verdict{
		Headline: fmt.Sprintf("The slowest 1%% of requests took %s", unit.Seconds(t.Seconds)), Joint: ": ", Pointer: pointer,
	}
	share := func(p report.Part) string { return unit.Figure(p.Share, metric.Ratio, p.Basis) }
	if s.depth == brief && t.Seconds < slow {
		verdict.Text = Prose(list(t.Parts[:min(len(t.Parts), 3)], func(p report.Part) string { return s.partLabel(p) + " " + share(p) }))
		return []Block{verdict}
	}
	verdict.Joint = ", "
	verdict.Text = Prose(fmt.Sprintf("against %s for the median; %s", unit.Seconds(t.Median.Seconds), gcVerdict(t)))
	var parts []Segment
	for i, p := range t.Parts {
		usual := when(t.Median.Like(p).Seconds > 0, "median "+unit.Figure(t.Median.Like(p).Seconds, metric.Seconds, p.Basis))
		parts = append(parts, Segment{
			Label: s.partLabel(p), Value: share(p), Note: Join("; ", s.partNote(p), usual),
			Colour: partNames[p.Part].colour, Width: p.Share, Extra: s.depth == brief && (i >= 4 || p.Share < 0.05),
		})
	}
	return []Block{verdict, Bill{Of: "Latency", Parts: parts}}
}

// gcVerdict says whether the GC is why a tail is slow.
func gcVerdict(t *report.Tail) string {
	switch share := t.ShareOf(metric.WaitGC); {
	case share >= 0.5:
		return "the GC is why"
	case share >= 0.1:
		return "the GC is " + unit.Percent(share) + " of it"
	}
	return "the GC is not why"
}

// routes lists a server's routes, with what each request costs and what makes the slowest slow.
func (s subject) routes() []Block {
	routes := s.SitesOf(report.RouteSite)
	if s.depth == brief && len(routes) < 2 {
		return s.targets()
	}
	table := tabulate(routes, s.depth.rows(6), func(r *report.Site) row {
		of := s.entries(r)
		each := func(title string, name metric.Name) entry {
			value := r.Values[name] / r.Values[metric.RequestCount]
			return numbers(title, numberCell(when(value > 0, unit.Figure(value, name.Unit(), r.Basis[name])), value))
		}
		var bar []Segment
		var cause string
		for i, p := range r.Tail.Parts {
			bar = append(bar, Segment{Label: partNames[p.Part].label, Value: unit.Percent(p.Share), Colour: partNames[p.Part].colour, Width: p.Share})
			if i == 0 {
				cause = unit.Figure(p.Share, metric.Ratio, p.Basis) + " " + s.partLabel(p)
			}
		}
		return row{
			words("route", codeCell(r.Name+when(r.Port != 0, fmt.Sprintf(" on :%d", r.Port)))).clipped(30),
			of("requests", metric.RequestCount), of("p50", metric.RequestP50), of("p99", metric.RequestP99),
			of("max", metric.RequestMax).extra(), each("CPU\neach", metric.RequestCPU), each("allocated\neach", metric.AllocBytes),
			picture("", nil, Cell{Bar: bar}), words("slowest 1%", textCell(cause)).wrapped(),
		}
	}).titled("Routes").keyed()
	if s.depth == brief {
		return table.blocks()
	}
	return slices.Concat(table.blocks(), s.targets())
}

// targets lists the URLs of a load.
func (s subject) targets() []Block {
	return tabulate(s.Targets, s.depth.rows(4), func(t report.Target) row {
		of := func(title string, name metric.Name) entry { return measured(title, name, valueCell(t.Metrics[name])) }
		return row{
			words("target", codeCell(t.Name)).clipped(40), of("requests", metric.LoadRequests), of("failed", metric.LoadErrors).unlessBelow(0),
			of("p50", metric.LoadP50), of("p99", metric.LoadP99), of("max", metric.LoadMax),
		}
	}).titled("The load's targets").blocks()
}

// waterfalls draws the slowest requests, each in front of the GC's cycles.
func (s subject) waterfalls() (blocks []Block) {
	for _, fall := range s.Pictures.Waterfalls {
		spans := func(colour string, all []report.Span) (drawn []Span) {
			for _, span := range all {
				drawn = append(drawn, Span{Colour: colour, From: span.From / fall.Seconds, To: span.To / fall.Seconds})
			}
			return drawn
		}
		ticks := []Tick{{At: 0, Label: "0", Major: true}, {At: 0.5, Label: unit.Seconds(fall.Seconds / 2)}, {At: 1, Label: unit.Seconds(fall.Seconds), Major: true}}
		table := tabulate(fall.Rows, noLimit, func(r report.WaterfallRow) row {
			part := Cell{Text: s.partLabel(r.Part), Note: s.partNote(r.Part)}
			if r.Part.Part == metric.OwnCPU {
				part.Text = "on a core"
			}
			drawn := Cell{Spans: spans(partNames[r.Part.Part].colour, r.Spans)}
			if !fall.Folded {
				drawn.Spans = append(spans("cycle", fall.Cycles), drawn.Spans...)
			}
			return row{words("step", part), numbers("time", numberCell(unit.Seconds(r.Seconds), r.Seconds)), picture("", ticks, drawn)}
		}).whole()
		table.Caption = fall.Route + ", " + unit.Seconds(fall.Seconds) +
			when(fall.Folded, ". It had too many steps to keep in order, so like ones are added up")
		if len(fall.Cycles) > 0 && !fall.Folded {
			table.Key = []Segment{{Label: "GC cycle", Colour: "cycle"}}
		}
		blocks = append(blocks, Extra{table})
	}
	return blocks
}
