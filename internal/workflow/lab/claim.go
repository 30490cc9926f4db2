package lab

import (
	"fmt"
	"math"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// A claim is a published statement, with the measurement that decides it.
type claim struct {
	says string
	quantity
	holds bounds
}

// A quantity is what a claim is about: how to work it out from the figures, and how to print it.
type quantity struct {
	measure func(*figures) estimate
	print   func(float64) string
}

func timeOf(name metric.Name) quantity  { return quantityOf(name, metric.Seconds) }
func sizeOf(name metric.Name) quantity  { return quantityOf(name, metric.Bytes) }
func countOf(name metric.Name) quantity { return quantityOf(name, metric.Count) }

func quantityOf(name metric.Name, u metric.Unit) quantity {
	return quantity{
		measure: func(f *figures) estimate { return f.estimate(name) },
		print:   func(v float64) string { return unit.Precise(v, u) },
	}
}

// multiple is a over b, printed as "4×".
func multiple(a, b metric.Name) quantity {
	return quantity{func(f *figures) estimate { return f.ratio(a, b) }, times}
}

// fraction is a over b, printed as a percentage.
func fraction(a, b metric.Name) quantity { return quantity{multiple(a, b).measure, unit.Percent} }

func times(v float64) string { return unit.Count(v) + "×" }

// bounds are the values at which a claim holds. They include both ends.
type bounds struct{ from, to float64 }

func equal(v float64) bounds   { return bounds{v, v} }
func atLeast(v float64) bounds { return bounds{v, math.Inf(1)} }
func atMost(v float64) bounds  { return bounds{math.Inf(-1), v} }

// about is for a time that was published for another machine.
func about(v float64) bounds { return bounds{v / 2, v * 2} }

// judge calls a claim true or false only if the whole interval agrees.
func (c claim) judge(metrics map[metric.Name]report.Figure) report.Claim {
	judged := report.Claim{Claim: c.says, Verdict: report.Untested, HoldsIf: c.condition()}
	got, ok := consult(metrics, c.measure)
	if !ok {
		return judged
	}
	judged.Measured = c.print(got.mid)
	switch {
	case got.low >= c.holds.from && got.high <= c.holds.to:
		judged.Verdict = report.Holds
	case got.high < c.holds.from || got.low > c.holds.to:
		judged.Verdict = report.DoesNotHold
	default:
		judged.Verdict = report.Unclear
		judged.Measured = fmt.Sprintf("between %s and %s", c.print(got.low), c.print(got.high))
	}
	return judged
}

func (c claim) condition() string {
	switch from, to := c.holds.from, c.holds.to; {
	case from == to:
		return c.print(from)
	case math.IsInf(to, 0):
		return c.print(from) + " or more"
	case math.IsInf(from, 0):
		return c.print(to) + " or less"
	default:
		return c.print(from) + " to " + c.print(to)
	}
}

// overall sums up the claims that could be decided.
func overall(claims []report.Claim) report.Verdict {
	some := func(v report.Verdict) bool {
		return slices.ContainsFunc(claims, func(c report.Claim) bool { return c.Verdict == v })
	}
	switch {
	case some(report.Holds) && some(report.DoesNotHold):
		return report.HoldsPartly
	case some(report.DoesNotHold):
		return report.DoesNotHold
	case some(report.Unclear):
		return report.Unclear
	case some(report.Holds):
		return report.Holds
	}
	return report.Untested
}
