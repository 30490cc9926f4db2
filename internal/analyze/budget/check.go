package budget

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// Check holds each budget against every subject that it concerns, each benchmark on its own.
// A budget is kept only on a figure that proves it: one that no subject has is broken.
func Check(budgets []Budget, subjects []*report.Subject) []report.Check {
	namesakes := map[string]int{}
	for _, s := range subjects {
		namesakes[s.Name]++
	}
	var checks []report.Check
	for _, b := range budgets {
		concerned := b.concerned(subjects)
		if len(concerned) == 0 {
			checks = append(checks, report.Check{Budget: b.Text, Summary: b.whyUnmeasured(subjects), Lines: []report.Blame{}})
		}
		for _, s := range concerned {
			c := b.check(s)
			if s.Kind == model.Benchmark && namesakes[s.Name] > 1 && s.Package != "" {
				c.Subject += " in " + s.Package
			}
			checks = append(checks, c)
		}
	}
	return checks
}

// Decided reports whether no relative budget's limit lies inside the confidence interval of a subject's change.
func Decided(budgets []Budget, subjects []*report.Subject) bool {
	for _, b := range budgets {
		undecided := func(s *report.Subject) bool { return b.undecided(s.Change.Changes[b.Metric]) }
		if b.Relative && slices.ContainsFunc(b.concerned(subjects), undecided) {
			return false
		}
	}
	return true
}

// Allot reports whether some budget says how much a subject may allocate: by its name, or as a change from the base.
func Allot(budgets []Budget, s *report.Subject) bool {
	return slices.ContainsFunc(budgets, func(b Budget) bool {
		return (b.Metric == metric.AllocBytes || b.Metric == metric.AllocObjects) && (b.Relative || b.subjects != nil) && b.fits(s)
	})
}

var procsSuffix = regexp.MustCompile(`-\d+$`)

// names reports whether a budget is for a subject. A benchmark's name may end in GOMAXPROCS, and be followed by its folder.
func (b Budget) names(s *report.Subject) bool {
	name, _, _ := strings.Cut(s.Name, " in ")
	return b.subjects == nil || name != "" && slices.ContainsFunc([]string{s.Name, name, procsSuffix.ReplaceAllString(name, "")}, b.subjects.MatchString)
}

// concerned returns the subjects that a budget is held against: those that have its figure, and those that should have.
func (b Budget) concerned(subjects []*report.Subject) []*report.Subject {
	subjects = slices.DeleteFunc(slices.Clone(subjects), func(s *report.Subject) bool { return !b.fits(s) })
	counted := map[model.Kind]bool{} // some subject of the kind has the figure as an exact total
	benchmarked := map[string]bool{} // some benchmark of the package has the figure
	for _, s := range subjects {
		if !b.measured(s) {
			continue
		}
		if s.Metrics[b.Metric].Basis == metric.Counted && b.Metric.Adds() && !b.ofLoad() {
			counted[s.Kind] = true
		}
		if s.Kind == model.Benchmark {
			benchmarked[s.Package] = true
		}
	}
	return slices.DeleteFunc(subjects, func(s *report.Subject) bool {
		if !b.measured(s) {
			// A benchmark without -benchmem, or a process that was killed, must not pass on the figures of its peers.
			shouldHave := counted[s.Kind] && (s.Kind == model.Benchmark || s.Signal != "")
			return !shouldHave
		}
		// A test binary's change is the sum of its benchmarks', over however many iterations each side ran.
		return b.Relative && s.Kind != model.Benchmark && benchmarked[s.Package]
	})
}

// fits reports whether a subject has what the budget needs besides its metric: a base, and the kind of work that it is for.
func (b Budget) fits(s *report.Subject) bool {
	if b.Relative && s.Change == nil || !b.names(s) {
		return false
	}
	if b.Per == "" {
		return true
	}
	if _, noun := b.work(s); noun != b.Per {
		return false
	}
	if !b.Relative {
		return true
	}
	// Unless the base counts the same work, the change is one of totals.
	counters := []metric.Name{metric.BenchIterations}
	if b.Per == perRequest {
		counters = []metric.Name{metric.LoadRequests, metric.RequestCount}
	}
	return slices.ContainsFunc(counters, func(name metric.Name) bool {
		_, both := s.Change.Changes[name]
		return both
	})
}

// work returns how many operations, requests or seconds a subject's totals cover, and which of these.
func (b Budget) work(s *report.Subject) (n float64, noun string) {
	if wall := s.Metrics.Of(metric.ProcessWall); b.Per == perSecond && wall > 0 {
		return wall, perSecond
	}
	return s.Metrics.Work()
}

// measured reports whether a subject that fits has the budget's metric, and for a relative budget whether its base has too.
func (b Budget) measured(s *report.Subject) bool {
	if b.Relative {
		_, both := s.Change.Changes[b.Metric]
		return both
	}
	return s.Metrics.Has(b.Metric)
}

func (b Budget) ofLoad() bool { return strings.HasPrefix(string(b.Metric), "load.") }

// whyUnmeasured words the check of a budget that concerns no subject.
func (b Budget) whyUnmeasured(subjects []*report.Subject) string {
	if b.subjects != nil && !slices.ContainsFunc(subjects, b.names) {
		return fmt.Sprintf("no benchmark or process has a name that matches %s", b.subjects)
	}
	summary := fmt.Sprintf("%s was not measured", b.Metric)
	switch {
	case b.Relative && b.Per != "":
		summary += " for each " + b.Per + " on both sides"
	case b.Per == perRequest || b.ofLoad():
		summary += " here, for it needs --load"
	case b.Per == perSecond:
		summary += " over a known time"
	case b.Per == perOperation:
		summary += " for any benchmark"
	case b.Relative:
		summary += " on both sides"
	}
	return summary
}

func (b Budget) check(s *report.Subject) report.Check {
	c := report.Check{Budget: b.Text, Subject: s.Name, Lines: []report.Blame{}}
	switch {
	case !b.measured(s) && b.Relative:
		c.Summary = fmt.Sprintf("%s was not measured for it on both sides", b.Metric)
	case !b.measured(s):
		c.Summary = fmt.Sprintf("%s was not measured for it", b.Metric)
	case b.Relative:
		b.checkChange(&c, s)
	default:
		b.checkValue(&c, s)
	}
	return c
}

// A scale turns a subject's figures into those for each operation, request or second.
type scale struct {
	divisor float64
	noun    string // empty if figures are left whole
}

var whole = scale{divisor: 1}

// of returns the scale of one metric. Only totals are divided.
func (s scale) of(name metric.Name) scale {
	if !name.Adds() || name == metric.BenchIterations || name == metric.LoadRequests || name == metric.RequestCount {
		return whole
	}
	return s
}

// words follow a figure.
func (s scale) words() string {
	if s.noun == "" {
		return ""
	}
	return " for each " + s.noun
}

// checkValue holds a subject to an absolute budget.
func (b Budget) checkValue(c *report.Check, s *report.Subject) {
	v, per := s.Metrics[b.Metric], whole
	work, noun := b.work(s)
	if b.Per != "" {
		per = scale{work, noun}
	}
	value := v.Value / per.divisor
	figure := func(n float64) string { return unit.Figure(n, v.Unit, v.Basis) }
	c.Summary = "it is " + figure(value) + per.words()
	if v.AtLeast {
		c.Summary = "it is at least " + figure(value) + per.words()
	}
	if b.Per == "" && noun == perOperation && b.Metric.Adds() {
		c.Summary += fmt.Sprintf(" over %s (%s/op is for each)", unit.Counted(work, "iteration"), b.Metric)
	}
	switch {
	case !b.allows(value):
		c.Lines = b.blame(s, per)
		if figure(value) == figure(b.Limit) {
			c.Summary += b.miss(value, figure)
		}
	case v.AtLeast && !b.Floor:
		c.Summary += ", and may be more, as not all of it was counted"
	default:
		c.Kept = true
	}
}

// checkChange holds a subject to a relative budget.
func (b Budget) checkChange(c *report.Check, s *report.Subject) {
	perOfSites := whole
	if work, noun := s.Metrics.Work(); noun != "" && (b.Per != "" || s.Change.Per != "" || s.Kind == model.Benchmark) {
		perOfSites = scale{work, noun}
	}
	per := perOfSites
	if s.Change.Per != "" { // the comparison has divided already
		per.divisor = 1
	}
	change := s.Change.Changes[b.Metric]
	ratio := math.Inf(1) // if it rose from zero
	if change.Ratio != nil {
		ratio = *change.Ratio
	}
	c.Summary = describe(change, per.of(b.Metric))
	switch {
	case change.Partial:
		c.Summary += ", but not all of it was counted on both sides"
	case b.allows(ratio):
		c.Kept = true
	case b.allows(1) && per.noun == perOperation && isStray(b.Metric, change.Each(per.divisor)):
		c.Kept = true
		c.Summary += ", which is as little as the runtime allocates by itself"
	default:
		c.Lines = b.blameChanges(s.Change.Lines, per)
		if len(c.Lines) == 0 && !b.Floor { // too few samples show which line rose, so name those that have the most
			c.Lines = b.blame(s, perOfSites)
		}
		if unit.Change(ratio) == unit.Change(b.Limit) {
			c.Summary += b.miss(ratio, func(v float64) string { return unit.Percent(v) + " of the base" })
		}
	}
	if b.undecided(change) {
		c.Summary += "; the noise spans the limit, so the median decided"
	}
}

// isStray reports whether a change in allocation for each operation is too small to be the benchmark's. The
// runtime allocates a few objects in some runs and not in others, which is a vast ratio where there are no more.
func isStray(name metric.Name, each report.Change) bool {
	moved := math.Abs(each.After - each.Before)
	return name == metric.AllocBytes && moved < 1 || name == metric.AllocObjects && moved < 0.1
}

// undecided reports whether a change is one of timed pairs, and its interval has values on both sides of the limit.
func (b Budget) undecided(c report.Change) bool {
	if c.Pairs == 0 || c.Probed || c.Ratio == nil {
		return false
	}
	return c.Low == nil || c.High == nil || b.allows(*c.Low) != b.allows(*c.High)
}

// miss says how far a value is past the limit, for one that prints the same as the limit.
func (b Budget) miss(v float64, figure func(float64) string) string {
	if b.isLimit(v) {
		return ""
	}
	side := "over"
	if b.Floor {
		side = "under"
	}
	return fmt.Sprintf(", which is %s %s the limit", figure(math.Abs(v-b.Limit)), side)
}

// describe words a change for a check's summary.
func describe(c report.Change, per scale) string {
	c = c.Each(per.divisor)
	before, after := unit.Figure(c.Before, c.Unit, c.Basis), unit.Figure(c.After, c.Unit, c.Basis)
	text := fmt.Sprintf("it went from %s to %s%s", before, after, per.words())
	if c.Ratio != nil {
		text += ", " + unit.Change(*c.Ratio)
	}
	return text
}
