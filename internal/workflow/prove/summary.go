package prove

import (
	"fmt"
	"strings"
	"time"

	"gotoll/internal/analyze/stats"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// nouns are the words for the metrics that decide.
var nouns = map[metric.Name]string{
	metric.ProcessCPU: "CPU", metric.ProcessWall: "time", metric.ProcessPeakRSS: "memory", metric.LoadP99: "p99 latency",
}

// summarize puts a proof's verdict in words, and says how long would settle what is still open.
func (c Criteria) summarize(p *report.Proof, result stats.Result) {
	switch {
	case p.Cause == report.BeforeFails:
		p.Summary = "the side before fails"
	case p.Cause == report.AfterFails:
		p.Summary = "the side after fails"
	case p.Cause == report.NotBuiltIn:
		p.Summary = "the change is not in the build: the executable is the same without it, so nothing was measured. " +
			"Check that it changes code that this workload uses, under its build tags"
	case p.Cause == report.OverMemory:
		p.Summary = fmt.Sprintf("a run peaked at %s, over the %s allowed",
			unit.Bytes(p.HighestPeak()), unit.Bytes(float64(c.Memory)))
	case p.Cause == report.OtherOutput:
		p.Summary = c.moves(p) + ", but the output differs"
	case p.Cause == report.NoGainInSight:
		p.Summary = fmt.Sprintf("no sign of a gain of %s or more", unit.Percent(c.effect()))
	case p.Verdict == report.NoDifference:
		what := "CPU or time"
		if c.Latency {
			what = nouns[metric.LoadP99]
		}
		p.Summary = fmt.Sprintf("a change of %s or more in %s is ruled out", unit.Percent(c.effect()), what)
	case result.Final:
		p.Summary = c.moves(p)
	default:
		pairs, needed := timeToSettle(p, result)
		p.SecondsNeeded = needed.Seconds()
		p.Summary = fmt.Sprintf("%s; about %d pairs should settle it: add --max-time %v", c.soFar(p, result), pairs, needed)
	}
}

// describe lists the deciding metrics whose own verdict is the given one. word gets each one's noun and change.
func (c Criteria) describe(p *report.Proof, verdict report.ProofVerdict, word func(string, report.Change) string) string {
	var words []string
	for _, m := range c.timedMetrics() {
		if change := p.Changes[m.Name]; change.Verdict == verdict {
			words = append(words, word(nouns[m.Name], change))
		}
	}
	return strings.Join(words, ", ")
}

// moves words the gains and losses that are proved.
func (c Criteria) moves(p *report.Proof) string {
	gains, losses := c.describe(p, report.Better, move), c.describe(p, report.Worse, move)
	if gains != "" && losses != "" {
		return gains + ", but " + losses
	}
	return gains + losses
}

func move(noun string, change report.Change) string {
	switch ratio := change.Ratio; {
	case ratio == nil: // it rose from zero
		return "more " + noun
	case *ratio >= 2:
		return fmt.Sprintf("%s times the %s", unit.Count(*ratio), noun)
	case *ratio > 1:
		return unit.Percent(*ratio-1) + " more " + noun
	default:
		return unit.Percent(1-*ratio) + " less " + noun
	}
}

// soFar says what an unfinished proof has settled, and names what it has not.
func (c Criteria) soFar(p *report.Proof, result stats.Result) string {
	name := func(noun string, _ report.Change) string { return noun }
	moves, steady := c.moves(p), c.describe(p, report.NoDifference, name)
	open := c.describe(p, report.Inconclusive, func(noun string, change report.Change) string {
		if change.Ratio == nil {
			return noun
		}
		return fmt.Sprintf("%s (%s so far)", noun, unit.Change(*change.Ratio))
	})
	switch {
	case moves != "":
		return fmt.Sprintf("%s; not settled: %s", moves, open)
	case steady != "":
		return fmt.Sprintf("no worthwhile change in %s; too noisy to tell for %s", steady, open)
	case len(result.Changes) == 0 || result.Changes[0].TooFew:
		return "too few pairs to tell"
	}
	return "too noisy to tell"
}

// timeToSettle estimates the pairs that a final verdict takes, and the --max-time that they need.
func timeToSettle(p *report.Proof, result stats.Result) (pairs int, maxTime time.Duration) {
	pairs = result.PairsNeeded
	if pairs == 0 { // the pairs so far give no hint; four times as many halve an interval
		pairs = max(4*p.Pairs, verdictPairs)
	}
	const margin, step = 1.25, 10 * time.Second
	seconds := margin * p.PairSeconds * float64(pairs+1+enoughCounts)
	return pairs, time.Duration(seconds*float64(time.Second)).Truncate(step) + step
}
