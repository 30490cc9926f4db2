package prove

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gotoll/internal/analyze/budget"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/measure/repeat"
)

// noteOneSided names the benchmarks that only one side's run has.
func (p *prover) noteOneSided(outcomes [2]*repeat.Outcome) {
	for side, o := range outcomes {
		var names []string
		for _, b := range o.Benchmarks {
			if _, both := b.In(outcomes[1-side]); !both {
				p.oneSided[side] = append(p.oneSided[side], b)
				names = append(names, b.Label())
			}
		}
		if len(names) > 0 {
			p.say("Only in the side %s, and so not compared: %s.", label(side), strings.Join(names, ", "))
		}
	}
}

// addTimed takes in one pair of plain runs.
func (p *prover) addTimed(outcomes [2]*repeat.Outcome) {
	whole := [2]metric.Set{outcomes[before].Metrics, outcomes[after].Metrics}
	p.whole.timed = append(p.whole.timed, whole)
	pair := pairOf(whole)
	for _, b := range benchmarkPairs(outcomes) {
		l := p.ledgerOf(b[before])
		l.timed = append(l.timed, [2]metric.Set{b[before].Metrics, b[after].Metrics})
		pair.Before.Benchmarks = append(pair.Before.Benchmarks, timingOf(b[before]))
		pair.After.Benchmarks = append(pair.After.Benchmarks, timingOf(b[after]))
	}
	p.proof.Runs = append(p.proof.Runs, pair)
	for side, o := range outcomes {
		p.outputs.add(side, o)
		for _, caveat := range o.Caveats {
			p.say("%s", caveat)
		}
	}
}

// addProbed takes in one pair of probed runs, with their subjects.
func (p *prover) addProbed(outcomes [2]*repeat.Outcome, subjects [2][]*report.Subject) {
	p.whole.addProbed(subjects)
	for _, b := range benchmarkPairs(outcomes) {
		old, now := subjectOf(b[before], subjects[before]), subjectOf(b[after], subjects[after])
		if old != nil && now != nil {
			p.ledgerOf(b[before]).addProbed([2][]*report.Subject{{old}, {now}})
		}
	}
}

// benchmarkPairs returns the results that both runs of a pair gave.
func benchmarkPairs(outcomes [2]*repeat.Outcome) (pairs [][2]repeat.Benchmark) {
	for _, old := range outcomes[before].Benchmarks {
		if now, ok := old.In(outcomes[after]); ok {
			pairs = append(pairs, [2]repeat.Benchmark{old, now})
		}
	}
	return pairs
}

func timingOf(b repeat.Benchmark) report.Benchmark {
	return report.Benchmark{Name: b.Label(), Iterations: b.Iterations, Seconds: b.Seconds}
}

// subjectOf returns the subject that the probes gave for a benchmark, or nil.
func subjectOf(b repeat.Benchmark, subjects []*report.Subject) *report.Subject {
	for _, s := range subjects {
		if s.Kind == model.Benchmark && s.Name == b.Name && s.Package == b.Package {
			return s
		}
	}
	return nil
}

func (p *prover) ledgerOf(b repeat.Benchmark) *ledger {
	for _, l := range p.benchmarks {
		if l.name == b.Label() {
			return l
		}
	}
	l := &ledger{name: b.Label(), iterations: b.Iterations}
	p.benchmarks = append(p.benchmarks, l)
	return l
}

// subjects returns what the budgets are held against: each benchmark, and last the whole workload.
func (p *prover) subjects() (all []*report.Subject) {
	for _, l := range p.benchmarks {
		all = append(all, l.subject(p.Criteria))
	}
	whole := p.whole.subject(p.Criteria)
	delete(whole.Metrics, metric.BenchIterations) // operations of different benchmarks do not add up
	return append(all, whole)
}

// budgetsDecided reports whether each relative budget's limit lies outside the interval of each of its subjects.
func (p *prover) budgetsDecided() bool {
	return len(p.Budgets) == 0 || budget.Decided(p.Budgets, p.subjects())
}

// conclude fills in the proof from what was measured.
func (p *prover) conclude() {
	proof := p.proof
	proof.PairSeconds = p.pairTime.Seconds()
	same, remark := p.outputs.compare()
	proof.SameOutput = same
	if remark != "" {
		p.say("%s", remark)
	}
	Judge(proof, p.Criteria)

	subjects := p.subjects()
	whole := subjects[len(subjects)-1].Change
	maps.Copy(proof.Changes, whole.Changes)
	proof.Lines, proof.Holders = whole.Lines, whole.Holders
	for i, l := range p.benchmarks {
		p.addBenchmark(l.name, subjects[i].Change.Changes[metric.ProcessWall].Each(float64(l.iterations)))
	}
	proof.Budgets = append(proof.Budgets, budget.Check(p.Budgets, slices.Concat(p.newBenchmarks, subjects))...)
}

// addBenchmark gives the proof a benchmark's change in time for each operation. That has no say
// in the verdict, as the layout of the code alone can move a small benchmark by a tenth.
func (p *prover) addBenchmark(name string, each report.Change) {
	hidden := each.Verdict == report.Worse && p.proof.Changes[metric.ProcessWall].Verdict != report.Worse
	if hidden {
		p.proof.Caveats = append(p.proof.Caveats, fmt.Sprintf(
			"%s takes %s, which the total hides. To fail on that, add a budget such as 'process.wall/op<=+10%%'.",
			name, move("time", each)))
	}
	each.Verdict = ""
	p.proof.Benchmarks = append(p.proof.Benchmarks, report.BenchmarkChange{Name: name, Change: each})
}
