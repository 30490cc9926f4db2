package layout

import (
	"cmp"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// withLibraries returns the seconds of a function's own work that no other function of the user's can answer for.
func withLibraries(f *report.Site) float64 {
	return f.Values[metric.OwnCPU] + f.Values[metric.OwnCPULibraries]
}

// dearestFunctions returns the user's functions by withLibraries. If none of theirs did any work, it returns the others.
func (s subject) dearestFunctions() []*report.Site {
	all := where(s.SitesOf(report.FunctionSite), func(f *report.Site) bool { return withLibraries(f) > 0 })
	if yours := where(all, func(f *report.Site) bool { return f.At.Yours }); len(yours) > 0 {
		all = yours
	}
	slices.SortStableFunc(all, func(a, b *report.Site) int { return cmp.Compare(withLibraries(b), withLibraries(a)) })
	return all
}

// cpuShare gives sampled seconds as a share of the subject's CPU time.
func (s subject) cpuShare(seconds float64) Cell {
	share := seconds / s.Metrics.Of(metric.ProcessCPU)
	return numberCell(unit.Figure(share, metric.Ratio, metric.Sampled), share)
}

// opensWithFunctions reports whether enough samples show that the program's own work outweighs the toll,
// or that one function is too expensive to pass over whatever the toll is.
func (s subject) opensWithFunctions() bool {
	const tooExpensive = 0.2 // of the CPU
	m, dearest := s.Metrics, s.dearestFunctions()
	return m.Of(metric.CPUSamples) >= firmSamples && len(dearest) > 0 &&
		(m.Of(metric.OwnCPU) > m.Of(metric.TollTotal) || withLibraries(dearest[0]) >= tooExpensive*m.Of(metric.ProcessCPU))
}

// ownWork names the most expensive functions in the opening, if they matter more than the runtime does.
func (s subject) ownWork() []Block {
	if !s.opensWithFunctions() || s.crowded {
		return nil
	}
	all := s.dearestFunctions()
	dearest := where(all, func(f *report.Site) bool { return withLibraries(f) >= withLibraries(all[0])/10 })
	caption := "Own work is " + s.total(metric.OwnShare) + ", most of all in these functions and their library calls"
	return s.functionListing(top(brief, dearest, topRows), noLimit).titled(caption).blocks()
}

// functionListing lists functions by withLibraries, each at its hottest line.
func (s subject) functionListing(functions []*report.Site, limit int) Table {
	return tabulate(functions, limit, func(f *report.Site) row {
		c := Cell{Text: s.depth.short(f.Name), Note: s.depth.place(f.At, f.Yours), Code: true, CodeNote: true}
		c.Note = Join("  ", c.Note, f.At.Source)
		c.Details = nonEmpty(s.dearestCall(f))
		return row{words("function", c), numbers("CPU", s.cpuShare(withLibraries(f)))}
	}).listing()
}

// dearestCall names the call of a library that is much of a function's work, if there is one.
func (s subject) dearestCall(f *report.Site) string {
	if len(f.Calls) == 0 || f.Calls[0].CPU < withLibraries(f)/3 {
		return ""
	}
	call := f.Calls[0]
	text := s.cpuShare(call.CPU).Text + " in " + s.depth.short(call.Callee) +
		when(call.At.Line != f.At.Line, ", at "+call.At.Position())
	const much = 0.1 // of the CPU
	if isMatch(call.Callee) && call.CPU >= much*s.Metrics.Of(metric.ProcessCPU) {
		text += ". If most tries fail, rule them out first with a cheap test, such as of the first byte."
	}
	return text
}

// isMatch reports whether a function runs a regular expression, in the standard library's engine or one like it.
func isMatch(function string) bool {
	_, method, _ := strings.Cut(function, ".(*Regexp).")
	return strings.HasPrefix(method, "Find") || strings.HasPrefix(method, "Match") || strings.HasPrefix(method, "Replace")
}

// functions lists where the program's own work went: by the user's functions, and then by all.
// A brief document has only the opening's list, or the gist.
func (s subject) functions() []Block {
	all := s.SitesOf(report.FunctionSite)
	if len(all) == 0 || s.depth == brief && (s.opensWithFunctions() || s.Metrics.Of(metric.CPUSamples) < firmSamples) {
		return nil
	}
	var blocks []Block
	if dearest := s.dearestFunctions(); len(dearest) > 0 && (dearest[0].At.Yours || s.depth == brief) {
		table := s.functionListing(dearest, s.depth.rows(topRows))
		blocks = table.titled("Functions, by their own work with their library calls").counted().blocks()
	}
	if s.depth == brief {
		return blocks
	}
	return append(blocks, tabulate(all, s.depth.rows(topRows), func(f *report.Site) row {
		share := func(title string, name metric.Name) entry { return measured(title, name, s.cpuShare(f.Values[name])) }
		return row{
			words("function", codeCell(s.depth.short(f.Name))),
			share("itself", metric.OwnCPU), share("with callees", metric.OwnCPUBelow),
			words("hottest line", codeCell(s.depth.place(f.At, f.Yours))),
		}
	}).titled("All functions, by their own work").counted().blocks()...)
}

func (s subject) functionGist() string {
	dearest := s.dearestFunctions()
	if len(dearest) == 0 || s.opensWithFunctions() {
		return ""
	}
	f := dearest[0]
	return "most own work in " + s.depth.short(f.Name) + ", at " + f.At.Position() + ": " +
		s.cpuShare(withLibraries(f)).Text
}
