package rule

import (
	"fmt"
	"path"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// A finding is a report's finding while a rule builds it.
type finding struct {
	report.Finding
	// stake orders findings. It is the share of the CPU that Cost prints, or a like weight for memory and latency.
	stake float64
	next  step
}

// newFinding starts a finding, at a line if at is not nil.
func newFinding(at *report.Location) finding {
	return finding{Finding: report.Finding{At: at, Values: report.Values{}, Basis: map[metric.Name]metric.Basis{}}}
}

// explain starts the finding of a line, which later rules then leave alone.
func (e *evidence) explain(at report.Location) finding {
	e.explained[at.Position()] = true
	return newFinding(&at)
}

func (f *finding) put(name metric.Name, value float64, basis metric.Basis) {
	f.Values[name], f.Basis[name] = value, basis
}

// take gives a finding those of some metrics that a site has.
func (f *finding) take(s *report.Site, names ...metric.Name) {
	for _, name := range names {
		if v, ok := s.Values[name]; ok {
			f.put(name, v, s.Basis[name])
		}
	}
}

// takeTotals gives a finding those of some metrics that its subject has.
func (f *finding) takeTotals(totals metric.Set, names ...metric.Name) {
	for _, name := range names {
		if v, ok := totals[name]; ok {
			f.put(name, v.Value, v.Basis)
		}
	}
}

// say adds a sentence to a finding's summary.
func (f *finding) say(format string, args ...any) {
	f.Summary = strings.TrimSpace(f.Summary + " " + fmt.Sprintf(format, args...))
}

// costsCPU gives a finding its toll as its cost.
func (f *finding) costsCPU(share float64, basis metric.Basis) {
	f.put(metric.TollShare, share, basis)
	f.Cost = unit.Figure(share, metric.Ratio, basis) + " of CPU"
	f.stake = share
}

// costsOwnWork adds to a finding's cost some of the program's own work, which its remedy saves too.
func (f *finding) costsOwnWork(share float64) {
	f.put(metric.OwnShare, share, metric.Sampled)
	f.stake = f.Values[metric.TollShare] + share
	f.Cost = unit.Figure(f.stake, metric.Ratio, metric.Weaker(f.Basis[metric.TollShare], metric.Sampled)) + " of CPU"
}

// costs gives a finding the cost of some allocations.
func (e *evidence) costs(f *finding, c cost) {
	if c.bytes > 0 {
		f.put(metric.AllocBytes, c.bytes, metric.Sampled)
		f.put(metric.AllocObjects, c.objects, metric.Sampled)
		share := min(c.bytes/e.total(metric.AllocBytes), 1)
		f.Cost = "≈" + unit.Percent(share) + " of bytes allocated"
		f.stake = share / 4 // allocation and collection often take about a quarter of the CPU
	}
	if e.hasCPU() {
		f.costsCPU(c.toll, c.basis)
	}
}

// amount words allocations: "≈299 MiB in ≈600,000 objects", for each request or operation if there are any.
func (e *evidence) amount(c cost) string {
	if c.bytes == 0 {
		return "memory"
	}
	n, each := e.each()
	if c.objects == 1 && n == 1 {
		return "one object of " + unit.Figure(c.bytes, metric.Bytes, metric.Sampled) + each
	}
	bytes := unit.Figure(c.bytes/n, metric.Bytes, metric.Sampled)
	objects := unit.Figure(c.objects/n, metric.Count, metric.Sampled)
	return bytes + " in " + unit.Plural(objects, "object") + each
}

// times words a count of events, for each request or operation if there are any.
func (e *evidence) times(count float64, noun string) string {
	n, each := e.each()
	return unit.Counted(count/n, noun) + each
}

// each returns what to divide totals by, and the words that then follow them.
func (e *evidence) each() (n float64, words string) {
	if n, noun := e.metrics.Work(); n > 0 {
		return n, " per " + noun
	}
	return 1, ""
}

// blame makes the library's line on a stack the cause of a finding, and returns its short position.
func (e *evidence) blame(f *finding, stack model.Stack) string {
	at, ok := stack.Caller()
	if !ok || at.Yours || at.InRuntime() {
		return ""
	}
	f.Cause = e.location(at)
	return e.place(f.Cause)
}

// moduleOf returns the path and version of the dependency that a line is in, or "" if that is not known.
func (e *evidence) moduleOf(l *report.Location) string {
	for dir := path.Dir(l.File); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if version, ok := e.Modules[dir]; ok && !l.Yours {
			return strings.TrimSpace(dir + " " + version)
		}
	}
	return ""
}

// place names a library's line by its module if that is known, and else by its last folder: http/server.go:12.
func (e *evidence) place(l *report.Location) string {
	if module := e.moduleOf(l); module != "" {
		importPath, _, _ := strings.Cut(module, " ")
		return strings.TrimPrefix(l.Position(), importPath+"/") + " in " + module
	}
	return model.ShortPosition(l.Position())
}

// atEach returns the findings that a rule has for some sites.
func atEach(sites []*report.Site, find func(*report.Site) (finding, bool)) (found []finding) {
	for _, site := range sites {
		if f, ok := find(site); ok {
			found = append(found, f)
		}
	}
	return found
}
