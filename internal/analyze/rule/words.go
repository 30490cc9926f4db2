package rule

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// newFinding starts a finding, at a line if at is not nil.
func newFinding(at *report.Location, stake float64) finding {
	return finding{report.Finding{At: at, Values: report.Values{}, Basis: map[metric.Name]metric.Basis{}}, stake}
}

// explain starts the finding of a line, which no later rule then speaks of.
func (e *evidence) explain(at report.Location, stake float64) finding {
	e.explained[at.Position()] = true
	return newFinding(&at, stake)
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

// takeTotals is take for the subject's.
func (f *finding) takeTotals(m metric.Set, names ...metric.Name) {
	for _, name := range names {
		if v, ok := m[name]; ok {
			f.put(name, v.Value, v.Basis)
		}
	}
}

// costsCPU gives a finding its cost as a share of the CPU.
func (f *finding) costsCPU(share float64, basis metric.Basis) {
	f.put(metric.TollShare, share, basis)
	f.Cost = unit.Figure(share, metric.Ratio, basis) + " of CPU"
}

// costs gives a finding the cost of some allocations.
func (e *evidence) costs(f *finding, c cost) {
	if c.bytes > 0 {
		f.put(metric.AllocBytes, c.bytes, metric.Sampled)
		f.put(metric.AllocObjects, c.objects, metric.Sampled)
		f.Cost = "≈" + unit.Percent(min(c.bytes/e.m.Of(metric.AllocBytes), 1)) + " of bytes allocated"
	}
	if e.hasCPU() {
		f.costsCPU(c.toll, map[bool]metric.Basis{false: metric.Sampled, true: metric.Modelled}[c.modelled])
	}
}

// amount words allocations: "≈299 MiB in ≈600,000 objects", for each request or operation if there are any.
func (e *evidence) amount(c cost) string {
	if c.bytes == 0 {
		return "memory"
	}
	n, each := e.each()
	return fmt.Sprintf("%s in %s%s", unit.Figure(c.bytes/n, metric.Bytes, metric.Sampled), unit.Plural(unit.Figure(c.objects/n, metric.Count, metric.Sampled), "object"), each)
}

// each returns what to divide totals by, and the words that then follow them.
func (e *evidence) each() (n float64, words string) {
	if n, noun := e.m.Work(); n > 0 {
		return n, " per " + noun
	}
	return 1, ""
}

// times words a count of events, for each request or operation if there are any.
func (e *evidence) times(count float64, noun string) string {
	n, each := e.each()
	return unit.Counted(count/n, noun) + each
}

// blame notes the line of a library at which a finding's cost lies, and returns its name.
func (e *evidence) blame(f *finding, stack model.Stack) string {
	at, ok := stack.Caller()
	if !ok || at.Yours || at.InRuntime() {
		return ""
	}
	f.Cause = e.location(at)
	return position(f.Cause)
}

// position names a library's line by its last folder.
func position(l *report.Location) string {
	dir, file := path.Split(l.Position())
	return path.Join(path.Base(dir), file)
}

// spelt drops the folders from a function's import path.
func spelt(function string) string {
	dir, _ := path.Split(strings.SplitN(function, "[", 2)[0])
	if name := function[len(dir):]; !majorVersion.MatchString(name) {
		return name
	}
	_, name, _ := strings.Cut(function[len(dir):], ".")
	return path.Base(dir) + "." + name
}

var majorVersion = regexp.MustCompile(`^v\d+\.`)

// tryFix returns the command that tries gotoll's own edit, if it can run.
func (e *evidence) tryFix() string {
	if !e.Built {
		return ""
	}
	return fixCommand + e.workload()
}

const fixCommand = "gotoll fix "

// OffersFix reports whether a finding sends the user to gotoll fix for its line.
func OffersFix(f report.Finding) bool { return f.At != nil && strings.HasPrefix(f.Try, fixCommand) }

// tryEdit returns the command that proves the user's own edit. That takes a package, and no executable.
func (e *evidence) tryEdit() string {
	const prove = "make the edit, then: gotoll prove --base HEAD "
	if !e.Built {
		return prove + anyWorkload
	}
	return prove + e.workload()
}

const anyWorkload = "run ./your/program"

// trySetting returns the command that tries settings of the environment, each NAME=VALUE.
func (e *evidence) trySetting(settings ...string) string {
	return "gotoll prove --env " + strings.Join(settings, " --env ") + " " + e.workload()
}

// workload returns the recorded command as a shell takes it, or a pattern for one.
func (e *evidence) workload() string {
	if len(e.command) == 0 || !slices.Contains([]string{"run", "test"}, e.command[0]) {
		return anyWorkload
	}
	return report.CommandLine(e.command)
}
