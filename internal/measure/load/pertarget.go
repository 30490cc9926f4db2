package load

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"gotoll/internal/core/histogram"
)

// maxNames bounds the targets that are reported by themselves, as each takes a histogram. The rest share one.
const maxNames = 50

// A targetTally gathers the outcomes of the targets that have one name.
type targetTally struct {
	name      string
	latencies histogram.Histogram
	errors    int
}

// targetTallies returns the tally of each target, or nil if there is only one. Targets
// that differ only in their query, headers or body are told apart by their place in the list.
func targetTallies(targets []*http.Request) (all []*targetTally) {
	byName := map[string]*targetTally{}
	for i, target := range targets {
		name := target.Method + " " + cmp.Or(target.URL.EscapedPath(), "/")
		if byName[name] != nil && len(targets) <= maxNames {
			name += fmt.Sprintf(" (target %d)", i+1)
		}
		if byName[name] == nil && len(byName) >= maxNames {
			name = "(other)"
		}
		if byName[name] == nil {
			byName[name] = &targetTally{name: name}
		}
		all = append(all, byName[name])
	}
	if len(byName) < 2 {
		return nil
	}
	return all
}

func (t *targetTally) add(latency time.Duration, failed bool) {
	t.latencies.Add(latency)
	if failed {
		t.errors++
	}
}

// targetResults returns those of the tallies that had a request, the slowest first.
func targetResults(tallies []*targetTally) (all []Target) {
	seen := map[*targetTally]bool{}
	for _, t := range tallies {
		if h := &t.latencies; !seen[t] && h.Count > 0 {
			seen[t] = true
			all = append(all, Target{t.name, Result{
				Requests: h.Count, Errors: t.errors, P50: h.Percentile(50), P90: h.Percentile(90), P99: h.Percentile(99), Max: h.Max,
			}})
		}
	}
	slices.SortStableFunc(all, func(a, b Target) int { return cmp.Compare(b.P99, a.P99) })
	return all
}
