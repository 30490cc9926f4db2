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
)

// A subject is a process or benchmark of a report, with all that is needed to arrange it.
type subject struct {
	*report.Subject
	depth   depth
	sources map[string]*model.Source
	id      string // starts the ID of each of its sections
	crowded bool   // it shares a brief document with other subjects, and gives only its opening and findings
}

// firmSamples is the number of CPU samples from which a bill is worth reading.
const firmSamples = 25

// A section is a part of a subject's report that follows the findings.
type section struct {
	id, title string
	intro     Prose
	blocks    func() []Block
	// gist says the main thing in one line. A digest has that in place of the blocks.
	gist func() string
}

// sections lists the parts of a subject's report, in order. One without blocks is left out.
func (s subject) sections() []section {
	totals := Prose(when(s.isBenchmark(), "Totals for the whole benchmark."))
	return []section{
		{id: "holders", title: "Holders", blocks: s.holders},
		{id: "routes", title: "Routes", blocks: s.routes},
		{id: "slowest", title: "Slowest requests", blocks: s.drawn(s.waterfalls)},
		{id: "waits", title: "Waits", blocks: s.waits, gist: s.waitGist},
		{id: "timelines", title: "Timelines", blocks: s.drawn(s.timelines), intro: totals},
		{id: "flame", title: "Flame graph", blocks: s.drawn(s.flames), intro: totals},
		{id: "lines", title: "Lines", blocks: s.lines},
		{id: "functions", title: "Functions", blocks: s.functions, gist: s.functionGist},
		{id: "allocations", title: "Allocation", blocks: s.allocations, gist: s.allocationGist},
		{id: "goroutines", title: "Goroutines", blocks: s.goroutines, gist: s.goroutineGist},
		{id: "pools", title: "Pools", blocks: s.pools, gist: s.poolGist},
		{id: "threads", title: "Threads", blocks: s.handoffs},
		{id: "gc", title: "GC", blocks: s.collector, gist: s.cycles, intro: totals},
		{id: "trace", title: "Trace", blocks: s.trace},
		{id: "metrics", title: "Metrics", blocks: s.metrics, intro: "By the names that budgets and JSON use. " + marks},
	}
}

// drawn returns a section's blocks only if the subject has pictures, which are made on demand.
func (s subject) drawn(blocks func() []Block) func() []Block {
	if s.Pictures == nil {
		return func() []Block { return nil }
	}
	return blocks
}

// body is all that follows the opening.
func (s subject) body() (blocks []Block) {
	if s.isJudged() {
		limit := s.depth.rows(topRows)
		if s.crowded {
			limit = 2
		}
		blocks = addSection(blocks, Section{
			ID: s.id + "findings", Title: "Findings", Blocks: findings([]subject{s}, limit),
		})
	}
	blocks = append(blocks, footnotes(s.Caveats)...)
	switch {
	case s.crowded:
	case s.isDigest():
		blocks = append(blocks, s.digest()...)
	default:
		blocks = append(blocks, s.details()...)
	}
	blocks = addSection(blocks, Section{ID: s.id + "stacks", Title: "Stack log", Blocks: s.stackLog(), Detail: true})
	if s.depth != brief || !s.isOnlyLog() { // a log's own section sums up the rules that it cannot feed
		blocks = append(blocks, notChecked(s.Skipped)...)
	}
	return blocks
}

// details gives each section in full. Those that only say what is missing are gathered in one fold.
func (s subject) details() (blocks []Block) {
	missing := Section{ID: s.id + "missing", Title: "Missing data", Folded: true, Extra: true}
	for _, part := range s.sections() {
		content := part.blocks()
		if !slices.ContainsFunc(content, isPresent) {
			missing.Blocks = append(missing.Blocks, content...)
			continue
		}
		blocks = append(blocks, Section{
			ID: s.id + part.id, Title: part.title, Intro: part.intro, Blocks: content, Detail: true,
		})
	}
	return addSection(blocks, missing)
}

func isPresent(b Block) bool {
	_, isAbsent := b.(Absent)
	return !isAbsent
}

// isDigest reports whether the subject has so much to say that its tables would push the findings off the screen.
func (s subject) isDigest() bool {
	return s.depth == brief && s.Metrics.Of(metric.CPUSamples) >= firmSamples && s.Metrics.Has(metric.PoolGets)
}

// digest gives the most expensive lines, and the gist of the other sections.
func (s subject) digest() []Block {
	gists := Topics{LabelWidth: len("Goroutines")}
	for _, part := range s.sections() {
		if part.gist != nil {
			gists.add(part.title, part.gist())
		}
	}
	if holders := s.holders(); holders != nil { // the user asked about memory
		return append(holders, gists.blocks()...)
	}
	return slices.Concat(s.routes(), s.topLines().blocks(), gists.blocks())
}

// metrics lists every metric of the subject, for reference.
func (s subject) metrics() []Block {
	known := where(metric.All(), func(d metric.Definition) bool { return s.Metrics.Has(d.Name) })
	if len(known) == 0 {
		return nil
	}
	return []Block{Extra{tabulate(known, noLimit, func(d metric.Definition) row {
		v, total, each := s.Metrics[d.Name], s.totalCell(d.Name), s.eachCell(d.Name)
		if d.Name == metric.AllocRate || d.Name == metric.GCLiveTrend {
			v.Unit, total = metric.Bytes, byteRate(s.Metrics, d.Name)
		}
		total.Note = cmp.Or(lowerBound(v), when(v.Margin > 0, "±"+unit.Format(v.Margin, v.Unit)))
		each.Text += s.opSuffix(d.Name)
		return row{
			words("metric", codeCell(string(d.Name))), numbers("value", total),
			numbers("per operation", each).only(s.opSuffix(d.Name) != "" && d.Name != metric.BenchIterations),
			words("meaning", textCell(d.Meaning)),
		}
	})}}
}

// operations returns what a benchmark's totals are divided by, and 1 for a process.
func (s subject) operations() float64 { return max(s.Metrics.Of(metric.BenchIterations), 1) }

// perOperation turns a benchmark's total into that of one operation. Levels, peaks and shares stay as they are.
func (s subject) perOperation(name metric.Name, v metric.Value) metric.Value {
	if name.Adds() {
		v.Value /= s.operations()
	}
	return v
}

// opSuffix returns what marks a figure as that of one operation, where totals stand near it.
func (s subject) opSuffix(name metric.Name) string {
	return when(s.isBenchmark() && name.Adds(), "/op")
}

// tooLittleToLog is what a program allocated if its log shows none.
const tooLittleToLog = "under 1 MiB a cycle"

// cutToMiB lists the sizes that a log gives in whole MiB, so that their zero is not one.
var cutToMiB = []metric.Name{metric.GCHeapMax, metric.GCLiveMax, metric.GCLiveFirst, metric.GCLiveLast}

func (s subject) cell(name metric.Name, v metric.Value) Cell {
	if s.Log != nil && s.Metrics.Has(name) && v.Value == 0 {
		switch {
		case slices.Contains(cutToMiB, name):
			return numberCell("under 1 MiB", 0)
		case name == metric.AllocBytes && !s.isBenchmark():
			return numberCell(tooLittleToLog, 0)
		}
	}
	return valueCell(v)
}

func (s subject) totalCell(name metric.Name) Cell { return s.cell(name, s.Metrics[name]) }
func (s subject) eachCell(name metric.Name) Cell {
	return s.cell(name, s.perOperation(name, s.Metrics[name]))
}

// inWords returns a cell's figure for a sentence.
func inWords(c Cell) string { return strings.Replace(c.Text, atLeast, "at least ", 1) }

// total prints a metric for the whole subject, or "" if it is absent.
func (s subject) total(name metric.Name) string { return inWords(s.totalCell(name)) }

// each prints a metric for one operation of a benchmark or for the whole of a process, or "" if it is absent.
func (s subject) each(name metric.Name) string { return inWords(s.eachCell(name)) }

// counted is each for a count, with its noun.
func (s subject) counted(name metric.Name, noun string) string {
	return when(s.Metrics.Has(name), unit.Plural(s.each(name), noun))
}

// fill puts the totals of some metrics into a format. It returns "" if the first is absent.
func (s subject) fill(format string, names ...metric.Name) string {
	values := make([]any, len(names))
	for i, name := range names {
		values[i] = s.total(name)
	}
	return when(s.Metrics.Has(names[0]), fmt.Sprintf(format, values...))
}

// fillIfAny is fill for one metric that is worth no mention at zero.
func (s subject) fillIfAny(format string, name metric.Name) string {
	return when(s.Metrics.Of(name) > 0, s.fill(format, name))
}
