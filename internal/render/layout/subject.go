package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

// A subject is one being arranged.
type subject struct {
	*report.Subject
	sources map[string]*model.Source
	id      string // starts the ID of each of its sections
	all     bool
}

func (s subject) value(name metric.Name) string { return valueCell(s.Metrics[name]).Text }

// phrase puts a metric's value into a format, if it is known.
func (s subject) phrase(format string, name metric.Name) string {
	if !s.Metrics.Has(name) {
		return ""
	}
	return fmt.Sprintf(format, valueCell(s.each(name, s.Metrics[name])).Text)
}

// each turns a benchmark's total into that of one operation.
func (s subject) each(name metric.Name, v metric.Value) metric.Value {
	if n := s.Metrics.Of(metric.BenchIterations); n > 0 && name.Adds() && name != metric.GCCycles {
		v.Value /= n
	}
	return v
}

func (s subject) facts() []string {
	facts := []string{s.GoVersion}
	if s.GOMAXPROCS > 0 {
		facts = append(facts, fmt.Sprint("GOMAXPROCS=", s.GOMAXPROCS))
	}
	if s.GOGC != "" {
		facts = append(facts, report.Setting{GOGC: s.GOGC, GOMEMLIMIT: cmp.Or(s.GOMEMLIMIT, "off")}.Words())
	}
	if n := s.Metrics.Of(metric.BenchIterations); n > 0 {
		facts = append(facts, unit.Counted(n, "iteration")+"; totals but GC cycles are for each")
	}
	facts = append(facts, wording.Ended(s.Subject))
	for _, in := range s.Inputs {
		fact := string(in.Kind)
		if in.Seconds > 0 {
			fact += " of " + unit.Seconds(in.Seconds)
		}
		if !slices.Contains(facts, fact) {
			facts = append(facts, fact)
		}
	}
	return slices.DeleteFunc(facts, func(f string) bool { return f == "" })
}

// opening is what the first screen starts with.
func (s subject) opening() []Block {
	blocks := []Block{s.verdict()}
	if toll := s.toll(); s.Metrics.Has(metric.TollShare) {
		own := Segment{"own work", s.value(metric.OwnShare), "", "own", s.Metrics.Of(metric.OwnShare)}
		if probes := s.Metrics.Of(metric.ProbeCPU) / s.Metrics.Of(metric.ProcessCPU); probes >= wording.Noticeable {
			toll = append(toll, Segment{"measuring", unit.Mark(metric.Sampled) + unit.Percent(probes), "", "probes", probes})
		}
		blocks = append(blocks, append(Bill(toll), own))
	}
	if stats := s.stats(); len(stats) > 0 {
		blocks = append(blocks, stats)
	}
	return blocks
}

func (s subject) verdict() Verdict {
	v := Verdict{Headline: "No finding", Text: Prose(report.Silence([]*report.Subject{s.Subject}))}
	if len(s.Findings) > 0 {
		v = Verdict{Headline: toChange(len(s.Findings)), Text: firstStep(s.card("", s.Findings[0]))}
	}
	switch m := s.Metrics; {
	case s.Overflow != nil:
		return s.crash()
	case m.Has(metric.TollShare):
		v.Headline = fmt.Sprintf("The runtime took %s of the CPU", wording.WithMargin(m[metric.TollShare]))
	case s.Log != nil && len(s.Log.Fields) > 0 && m.Has(metric.GCPauseTotal):
		v = Verdict{Headline: "This cycle paused the program for " + s.value(metric.GCPauseTotal),
			Text: wording.OneCycle}
	case m.Has(metric.GCShareBusy):
		v.Headline = fmt.Sprintf("The GC took %s of %s while busy", s.value(metric.GCShareBusy), unit.Counted(float64(s.GOMAXPROCS), "P"))
	case m.Of(metric.GCPauseTotal) > 0:
		v.Headline = fmt.Sprintf("%s paused it for %s in all", unit.Counted(m.Of(metric.GCCycles), "GC cycle"), s.value(metric.GCPauseTotal))
	case m.Has(metric.AllocBytes):
		v.Headline = s.phrase("It allocated %s", metric.AllocBytes)
	case m.Has(metric.GoroutineAlive):
		v.Headline = "It had " + unit.Counted(m.Of(metric.GoroutineAlive), "goroutine")
	}
	return v
}

func toChange(findings int) string { return unit.Counted(float64(findings), "thing") + " to change" }

// firstStep words the action of the most important finding.
func firstStep(c Card) Prose {
	if len(c.Excerpts) == 0 {
		return c.Action
	}
	return Prose("Start at `"+c.Excerpts[0].Place+"`. ") + c.Action
}

// toll returns the rows of the bill.
func (s subject) toll() []Segment {
	segments := s.shares(func(n metric.Name) (float64, metric.Basis) { return s.Metrics.Of(n), metric.Sampled })
	for _, row := range wording.BillRows() {
		if i := slices.IndexFunc(segments, func(g Segment) bool { return g.Label == row.Label }); i >= 0 {
			segments[i].Note = wording.CollectionParts(s.Metrics, row.Parts, false)
		}
	}
	return segments
}

func (s subject) shares(seconds func(metric.Name) (float64, metric.Basis)) (segments []Segment) {
	for _, row := range wording.Shares(s.Metrics.Of(metric.ProcessCPU), seconds) {
		segments = append(segments, Segment{row.Label, unit.Mark(row.Basis) + unit.Percent(row.Share), "", Colour(row.Parts[0]), row.Share})
	}
	return segments
}

// Colour names the colour of a part of the toll, which is that of its row in the bill. It is empty for any other metric.
func Colour(part metric.Name) string {
	colours := map[metric.Name]string{
		metric.TollAlloc: "allocation", metric.TollGCMark: "collection", metric.TollStack: "stack",
		metric.TollPool: "pools", metric.TollScheduler: "scheduler", metric.TollOther: "other",
	}
	for _, row := range wording.BillRows() {
		if slices.Contains(row.Parts, part) {
			return colours[row.Parts[0]]
		}
	}
	return ""
}

func (s subject) stats() (stats Stats) {
	add := func(label string, name metric.Name, notes ...string) {
		stats.add(label, s.phrase("%s", name), wording.Join(", ", notes...))
	}
	var samples string
	if n := s.Metrics.Of(metric.CPUSamples); n > 0 {
		samples = unit.Counted(n, "sample")
	}
	add("CPU", metric.ProcessCPU, s.phrase("in %s", metric.ProcessWall), samples)
	add("Peak memory", metric.ProcessPeakRSS, s.phrase("%s live at most", metric.GCLiveMax))
	if !s.Metrics.Has(metric.ProcessPeakRSS) {
		add("Peak heap", metric.GCHeapMax, s.phrase("%s live at most", metric.GCLiveMax))
	}
	add("Allocated", metric.AllocBytes, s.phrase("in %s objects", metric.AllocObjects))
	add("GC cycles", metric.GCCycles, s.phrase("longest pause %s", metric.GCPauseMax))
	add("Goroutines started", metric.GoroutineCreated, s.phrase("%s at once", metric.GoroutinePeak))
	if s.Metrics.Has(metric.LoadP50) {
		var failed string
		if s.Metrics.Of(metric.LoadErrors) > 0 {
			failed = s.phrase("%s failed", metric.LoadErrors)
		}
		add("Requests", metric.LoadRequests, s.value(metric.LoadRate), failed)
		add("Median latency", metric.LoadP50, s.phrase("p99 %s", metric.LoadP99))
	}
	return stats
}

// body is all that follows the opening.
func (s subject) body() (blocks []Block) {
	add := func(id, title string, detail bool, intro Prose, content []Block) {
		blocks = addSection(blocks, Section{ID: s.id + id, Title: title, Intro: intro, Blocks: content, Detail: detail})
	}
	if s.Change != nil {
		add("change", "Change from the base", false, "", append([]Block{s.changeTable()}, changedLines(s.Change.Lines, s.all)...))
	}
	var cards []Block
	for i, f := range s.Findings {
		cards = append(cards, s.card(fmt.Sprint(i+1), f))
	}
	add("crash", "Crash", false, "", s.recursion())
	add("findings", "Findings", false, "", cards)
	if len(s.Caveats) > 0 {
		blocks = append(blocks, notes(s.Caveats))
	}
	add("log", "Log", false, "", s.log())
	if s.Pictures != nil {
		add("timelines", "Timelines", true, "", s.timelines())
		add("flame", "Flame graph", true, "", s.flames())
	}
	add("lines", "Lines", true, "What the runtime charged each of your lines, beside its own work. "+
		"Background GC is shared out by bytes allocated, and scheduling by switches.", s.lines())
	add("goroutines", "Goroutines", true, "", s.goroutines())
	add("pools", "Pools", true, "", s.pools())
	add("metrics", "Metrics", true, "Totals for the whole subject, by the names that budgets and JSON use.", s.metrics())
	return blocks
}

func (s subject) changeTable() Table {
	t := changeTable(changeRows(s.Change.Changes, nil, s.all), "Base", "Now")
	if s.Change.Per != "" {
		t.Caption = "Totals are per " + s.Change.Per
	}
	return t
}

func (s subject) card(badge string, f report.Finding) Card {
	line := cmp.Or(f.At, new(report.Location)).Source
	c := Card{Badge: badge, Title: f.Rule, Cost: f.Cost, Text: quoting(line, wording.Join(" ", f.Summary, f.Why)), Action: quoting(line, f.Action)}
	if i := strings.Index(f.Try, "gotoll "); i >= 0 {
		c.TryLead, c.Try = strings.TrimSpace(f.Try[:i]), f.Try[i:]
	} else {
		c.TryLead = f.Try
	}
	if f.At != nil {
		c.Excerpts = []Excerpt{s.excerpt(*f.At)}
	}
	return c
}

// excerpt quotes a line with those around it, less the indent that they share.
func (s subject) excerpt(at report.Location) Excerpt {
	e := Excerpt{Place: at.Position(), Function: at.Function}
	source := cmp.Or(s.sources[at.Position()], &model.Source{Text: at.Source})
	if source.Text == "" {
		return e
	}
	texts, indent := slices.Concat(source.Before, []string{source.Text}, source.After), len(source.Text)
	for _, text := range texts {
		if code := strings.TrimLeft(text, "\t"); code != "" {
			indent = min(indent, len(text)-len(code))
		}
	}
	for i, text := range texts {
		l := Line{Number: at.Line - len(source.Before) + i, Text: text[min(indent, len(text)):], Hot: i == len(source.Before)}
		for _, site := range s.Sites {
			if site.Kind == report.LineSite && site.At.Line == l.Number && site.At.File == at.File {
				l.Toll, l.Own, l.Bytes = s.siteCell(site, metric.TollShare).Text, s.siteCell(site, metric.OwnShare).Text, s.siteCell(site, metric.AllocBytes).Text
			}
		}
		e.Lines = append(e.Lines, l)
	}
	return e
}

func (s subject) metrics() []Block {
	known := slices.DeleteFunc(metric.All(), func(d metric.Definition) bool { return !s.Metrics.Has(d.Name) })
	blocks := []Block{tabulate(known, true,
		words("Metric", func(d metric.Definition) Cell { return Cell{Text: string(d.Name), Code: true} }),
		numbers("Value", func(d metric.Definition) Cell {
			v := s.Metrics[d.Name]
			c := valueCell(v)
			if d.Name == metric.AllocRate || d.Name == metric.GCLiveTrend {
				c.Text, v.Unit = wording.BytesPerSecond(s.Metrics, d.Name), metric.Bytes
			}
			if v.Margin > 0 {
				c.Note = "±" + unit.Format(v.Margin, v.Unit)
			}
			return c
		}),
		words("Meaning", func(d metric.Definition) Cell { return Cell{Text: d.Meaning} }),
	)}
	for _, sentence := range wording.Skipped(s.Skipped) {
		blocks = append(blocks, Absent{Prose("Not checked: " + sentence)})
	}
	return blocks
}
