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

func ofReport(r *report.Report, d depth) *Document {
	subjects := make([]subject, len(r.Subjects))
	for i, s := range r.Subjects {
		subjects[i] = subject{Subject: s, depth: d, sources: r.Sources}
		if len(subjects) > 1 {
			subjects[i].id = fmt.Sprintf("s%d-", i+1)
		}
	}
	doc := &Document{Kind: r.Kind, Command: report.CommandLine(r.Command), Legend: reportLegend(subjects, d)}
	var opening, body []Block
	switch len(subjects) {
	case 0:
		doc.Title = "No subject"
		opening = []Block{Verdict{Headline: "Nothing was measured", Joint: ": ", Text: "no test binary ran."}}
	case 1:
		doc.Title, doc.Facts = subjects[0].Name, subjects[0].facts()
		opening, body = subjects[0].opening(), subjects[0].body()
	default:
		doc.Title = unit.Counted(float64(len(subjects)), "subject")
		opening, body = several(subjects, d)
	}
	if slices.ContainsFunc(subjects, subject.isCompared) { // the change is then what was asked for
		body = slices.DeleteFunc(body, isFootnote) // the comparison has them
		opening, body = extra(opening), append(comparisons(subjects, d), extra(body)...)
		doc.Legend = plainMarks
	}
	checks := addSection(nil, Section{ID: "budgets", Title: "Budgets", Blocks: budgets(r.Budgets), Last: true})
	doc.Blocks = slices.Concat(broken(r.Budgets), opening, checks, body)
	return doc
}

func isFootnote(b Block) bool {
	remarks, ok := b.(Remarks)
	return ok && remarks.Footnote
}

// reportLegend explains the marks, if any figure can have one.
func reportLegend(subjects []subject, d depth) Prose {
	hasMarks := func(s subject) bool {
		return len(s.Sites) > 0 || s.Metrics.Has(metric.MemoryLive) || s.Metrics.Has(metric.AllocRate) || s.Metrics.Has(metric.SchedSnapshots)
	}
	switch {
	case d == brief && slices.ContainsFunc(subjects, hasMarks):
		return marks + " Add --all for every row."
	case slices.ContainsFunc(subjects, hasMarks):
		return marks + "\nBackground GC is shared out to lines by their bytes allocated, and scheduling by their switches."
	}
	return ""
}

// several gives the subjects a verdict, tables and one list of findings, and then a fold each.
func several(subjects []subject, d depth) (opening, body []Block) {
	logs := sortedBy(metric.GCCPU, where(subjects, subject.isLog))
	others := where(subjects, func(s subject) bool { return !s.isLog() })
	benchmarks := where(others, subject.isBenchmark)
	processes := sortedBy(metric.ProcessCPU, where(others, func(s subject) bool { return !s.isBenchmark() }))

	tables := logTable(logs, d).blocks()
	if d != brief || len(benchmarks) > 1 {
		table := subjectTable("Benchmarks, per operation", benchmarks, d.rows(noLimit))
		tables = append(tables, table.blocks()...)
	}
	if d != brief || len(benchmarks) == 0 && len(processes) > 1 {
		tables = append(tables, subjectTable("Processes", processes, d.rows(8)).blocks()...)
	}
	body = addSection(body, Section{ID: "subjects", Title: "Subjects", Blocks: tables})

	// A process's own findings would repeat those of its benchmarks.
	judged := where(subjects, subject.isBenchmark)
	if len(judged) == 0 {
		judged = subjects
	}
	common := Section{ID: "findings", Title: "Findings", Blocks: findings(judged, d.rows(topRows)), Extra: true}
	if d == brief && len(benchmarks) > 1 { // no benchmark has a section of its own to say these in
		common.Extra = false
		body = append(append(body, common), commonRemarks(benchmarks)...)
	} else {
		body = append(body, common)
	}

	detailed := subjects
	switch d {
	case brief:
		detailed = worthDetail(logs, benchmarks, processes, subjects)
	case full:
		detailed = where(subjects, func(s subject) bool { return s.Pictures != nil })
	}
	body = addSection(body, folds(detailed, len(subjects)))
	return append(failures(subjects, d), Verdict{Headline: toChange(judged), Pointer: firstStep(judged)}), body
}

// sortedBy sorts subjects by a metric, the largest first.
func sortedBy(name metric.Name, subjects []subject) []subject {
	slices.SortStableFunc(subjects, func(a, b subject) int { return cmp.Compare(b.Metrics.Of(name), a.Metrics.Of(name)) })
	return subjects
}

// worthDetail picks the subjects that a brief document shows on their own. Logs and processes come most expensive first.
func worthDetail(logs, benchmarks, processes, all []subject) (worth []subject) {
	add := func(limit int, subjects ...subject) {
		subjects = where(subjects, func(s subject) bool {
			return !slices.ContainsFunc(worth, func(w subject) bool { return w.Subject == s.Subject })
		})
		worth = append(worth, top(brief, subjects, limit)...)
	}
	add(1, where(slices.Concat(logs, processes), subject.hasCrashed)...)
	add(1, top(brief, logs, 1)...)
	switch {
	case len(benchmarks) == 1:
		add(1, benchmarks...)
	case len(benchmarks) == 0:
		// The most expensive process, and any other with a fair part of its CPU.
		for i, s := range top(brief, processes, 3) {
			isCostly := s.Metrics.Of(metric.ProcessCPU) >= processes[0].Metrics.Of(metric.ProcessCPU)/4
			if i == 0 || isCostly && s.Metrics.Of(metric.CPUSamples) >= firmSamples {
				add(1, s)
			}
		}
	}
	add(3, where(all, subject.isBrought)...) // no table can sum up the call stacks that the user brought
	return worth
}

// folds gives a section each to some of a report's subjects.
func folds(detailed []subject, subjects int) Section {
	all := Section{ID: "details", Title: "Each subject"}
	if len(detailed) < subjects {
		all.Intro = Prose(fmt.Sprintf("These are the %d most expensive; `--all` gives every one.", len(detailed)))
	}
	for _, s := range detailed {
		s.crowded = s.depth == brief && len(detailed) > 1 && !s.isBrought()
		all.Blocks = append(all.Blocks, Section{
			ID: s.id + "subject", Title: s.Name, Intro: Prose(strings.Join(s.facts(), " · ")),
			Blocks: append(s.opening(), s.body()...), Folded: true,
		})
	}
	return all
}

func subjectTable(caption string, subjects []subject, limit int) Table {
	return tabulate(subjects, limit, func(s subject) row {
		const printable = 0.01 // the least count for each operation
		each := func(title string, name metric.Name) entry { return measured(title, name, s.eachCell(name)) }
		return row{
			words("subject", s.nameCell()), each("time", metric.ProcessWall), each("CPU", metric.ProcessCPU),
			measured("runtime", metric.TollShare, withMargin(s.Metrics[metric.TollShare])),
			picture("share of its CPU", nil, Cell{Bar: s.toll()}),
			each("allocated", metric.AllocBytes), each("objects", metric.AllocObjects),
			each("goroutines", metric.GoroutineCreated).unlessBelow(printable),
			each("growths", metric.StackGrowths).unlessBelow(printable),
			s.totalEntry("GC cycles in all", metric.GCCycles).extra(), each("longest pause", metric.GCPauseMax).extra(),
		}
	}).titled(caption).keyed()
}

// logTable lists the processes that are known only by their logs.
func logTable(logs []subject, d depth) Table {
	return tabulate(logs, d.rows(8), func(s subject) row {
		of := s.totalEntry
		return row{
			words("subject", s.nameCell()), of("cycles", metric.GCCycles), of("in", metric.LogCovered),
			of("GC's time", metric.GCCPU),
			of("busy share", metric.GCShareBusy), of("longest pause", metric.GCPauseMax),
			of("most live", metric.GCLiveMax),
		}
	}).titled("Processes, by the GC's time")
}

func (s subject) totalEntry(title string, name metric.Name) entry {
	return measured(title, name, s.totalCell(name))
}

func (s subject) nameCell() Cell {
	return Cell{Text: s.Name, Code: true, Link: when(s.Pictures != nil, s.id+"subject")}
}

func (s subject) isBenchmark() bool { return s.Kind == model.Benchmark }
func (s subject) isCompared() bool  { return s.Change != nil }

// isLog reports whether a runtime's log is all that is known of the subject.
func (s subject) isLog() bool { return s.Log != nil && len(s.Sites) == 0 }

// isBrought reports whether the subject has call stacks from the user's own profiles, traces or dumps.
func (s subject) isBrought() bool { return len(s.Inputs) > 0 && len(s.Sites) > 0 }
