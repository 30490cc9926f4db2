package fleet

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	prom "github.com/prometheus/common/model"
)

// A figure is what one query gives for each service. Counters are summed over the window and
// the instances; gauges are the mean of one instance; settings are of the instances that run now.
// Its text names it in a note.
type figure string

const (
	instances       figure = "instances"
	instanceSeconds figure = "time covered"
	allocated       figure = "allocation"
	allocations     figure = "allocated objects"
	cycles          figure = "GC cycles"
	cpu             figure = "process CPU"
	gcCPU           figure = "GC CPU"
	goal            figure = "heap goal"
	heapInUse       figure = "heap in use"
	lowestHeap      figure = "heap after a cycle"
	liveHeap        figure = "live heap"
	liveObjects     figure = "heap objects"
	goroutines      figure = "goroutines"
	stacks          figure = "stack memory"
	resident        figure = "resident memory"
	lowestPercent   figure = "lowest GOGC"
	highestPercent  figure = "highest GOGC"
	lowestLimit     figure = "lowest GOMEMLIMIT"
	highestLimit    figure = "highest GOMEMLIMIT"

	// These tell whether every instance exports a series that is optional.
	timedCycles       figure = "cycles of the instances that export their GC CPU"
	timedAllocation   figure = "allocation of the instances that export their GC CPU"
	countedAllocation figure = "allocation of the instances that export their cycles"
)

// noLimit is the GOMEMLIMIT of a process without one: the largest int64, as a float.
const noLimit = 1 << 63

// A promQL writes the queries about one library's series. Each gives a row for a service, never for an instance.
type promQL struct {
	Options
	library
}

// queries returns the query for each figure that the library can give.
func (q promQL) queries() map[figure]string {
	all := map[figure]string{
		instances:       q.perService("count", q.running()),
		instanceSeconds: q.perService("sum", q.over("count_over_time", q.anchor)) + " * " + q.sampleInterval(0.5),
	}
	for f, s := range q.series {
		switch f {
		case allocated, allocations, cycles, gcCPU:
			all[f] = q.total(s, "")
		case cpu: // programs in other languages export this too
			all[f] = q.total(s, q.alongside(q.anchor))
		case resident: // likewise
			all[f] = q.perService("avg", q.over("avg_over_time", s)+q.alongside(q.anchor))
		case liveObjects, lowestHeap: // the lowest samples are those just after a cycle
			all[f] = q.perService("avg", "quantile_over_time(0.05, "+q.within(q.Window, s)+")")
		case lowestPercent:
			all[lowestPercent], all[highestPercent] = q.extremes(q.now(s))
		case lowestLimit:
			all[lowestLimit], all[highestLimit] = q.extremes(q.limit())
		default:
			all[f] = q.perService("avg", q.over("avg_over_time", s))
		}
	}
	timed, canBeTimed := q.series[gcCPU]
	switch {
	case canBeTimed && q.optionalCycles:
		all[timedAllocation] = q.total(q.series[allocated], q.alongside(timed))
		all[countedAllocation] = q.total(q.series[allocated], q.alongside(q.series[cycles]))
	case canBeTimed:
		all[timedCycles] = q.total(q.series[cycles], q.alongside(timed))
	}
	return all
}

// running selects the anchor of each instance that still runs.
//
// Prometheus marks a series as stale when its target goes, but not if the samples carried
// timestamps or were pushed: a replaced instance then stays in sight for five minutes. So an
// instance counts as gone once its service has samples that are newer than its last by an
// interval and a half. That is not measured from now, as samples may take a while to arrive.
func (q promQL) running() string {
	sampled := "timestamp(" + q.now(q.anchor) + ")"
	cutoff := q.perService("max", sampled) + " - 1.5 * " + q.sampleInterval(0.9)
	return fmt.Sprintf("%s unless %s < on (%s) group_left () (%s)", q.now(q.anchor), sampled, q.labels(), cutoff)
}

// sampleInterval is a quantile, over a service's instances, of the seconds between their last two samples.
// PromQL has no function for that, but irate divides by it: the rise, or after a fall the last value.
func (q promQL) sampleInterval(quantile float64) string {
	return fmt.Sprintf("quantile by (%s) (%g, (idelta(%[3]s) > 0 or last_over_time(%[3]s)) / irate(%[3]s) < Inf)",
		q.labels(), quantile, q.within(10*time.Minute, q.anchor))
}

// runningSettings returns the queries for the settings again, without the instances
// that have been replaced. They cost the server several times as much.
func (q promQL) runningSettings() map[figure]string {
	ifRunning := " and (" + q.running() + ")"
	all := map[figure]string{}
	all[lowestPercent], all[highestPercent] = q.extremes(q.now(q.series[lowestPercent]) + ifRunning)
	all[lowestLimit], all[highestLimit] = q.extremes(q.limit() + ifRunning)
	return all
}

// limit selects each instance's GOMEMLIMIT. OpenTelemetry exports none where there is none.
func (q promQL) limit() string {
	return fmt.Sprintf("(%s or %s * 0 + %g)", q.now(q.series[lowestLimit]), q.now(q.anchor), float64(noLimit))
}

// extremes returns the queries for the lowest and the highest of a value in each service.
func (q promQL) extremes(value string) (lowest, highest string) {
	return q.perService("min", value), q.perService("max", value)
}

// total sums a counter over the instances that meet a condition. increase allows for resets, so it comes before the sum.
func (q promQL) total(s series, condition string) string {
	return q.perService("sum", q.over("increase", s)+condition)
}

// alongside is the condition that an instance also exports a series.
func (q promQL) alongside(s series) string {
	return " and " + q.sameInstance + q.over("count_over_time", s)
}

func (q promQL) perService(aggregation, expression string) string {
	return aggregation + " by (" + q.labels() + ") (" + expression + ")"
}

func (q promQL) over(function string, s series) string {
	return function + "(" + q.within(q.Window, s) + ")"
}

func (q promQL) within(d time.Duration, s series) string {
	return fmt.Sprintf("%s[%ds]", q.now(s), int64(d.Seconds()))
}

// now selects the latest sample of a series, for each instance that fits the user's selector.
func (q promQL) now(s series) string {
	matchers := slices.Concat(s.only, q.Selector)
	if prom.LegacyValidation.IsValidMetricName(s.name) {
		return s.name + braced(matchers)
	}
	return braced(append(matchers, Matcher{prom.MetricNameLabel, "=", s.name}))
}

func (q promQL) labels() string {
	var names []string
	for _, name := range q.By {
		names = append(names, labelName(name))
	}
	return strings.Join(names, ",")
}

// anchorsQuery returns the query that has a row for each of some libraries that is in use, named by its anchor.
func anchorsQuery(libraries []library, selector []Matcher) string {
	var names []string
	for _, l := range libraries {
		names = append(names, regexp.QuoteMeta(l.anchor.name))
	}
	anyAnchor := Matcher{prom.MetricNameLabel, "=~", strings.Join(names, "|")}
	return "count by (__name__) (" + braced(append([]Matcher{anyAnchor}, selector...)) + ")"
}

func braced(matchers []Matcher) string {
	var texts []string
	for _, m := range matchers {
		texts = append(texts, m.String())
	}
	return "{" + strings.Join(texts, ",") + "}"
}
