package fleet

import (
	"fmt"
	"strings"
	"time"
)

// A figure is what one query gives for each service. Counters are summed over
// the window and the instances; gauges are the mean of one instance.
type figure string

const (
	instances       figure = "instances"
	instanceSeconds figure = "time covered"
	allocated       figure = "allocation"
	cycles          figure = "GC cycles"
	cpu             figure = "process CPU"
	gcCPU           figure = "GC CPU"
	timedCycles     figure = "timed GC cycles" // those of the instances that export their GC CPU
	goal            figure = "heap goal"
	heapInUse       figure = "heap in use"
	liveHeap        figure = "live heap"
	liveObjects     figure = "heap objects"
	goroutines      figure = "goroutines"
	stacks          figure = "stack memory"
	resident        figure = "resident memory"
	lowestPercent   figure = "lowest GOGC"
	highestPercent  figure = "highest GOGC"
	limit           figure = "GOMEMLIMIT"
)

// anchor is the series that makes a target a Go process.
const anchor = "go_memstats_alloc_bytes_total"

// queries returns every query. Each has a row for a service, never for an instance.
func queries(o Options) map[figure]string {
	var labels, matchers []string
	for _, name := range o.By {
		labels = append(labels, labelName(name))
	}
	for _, m := range o.Selector {
		matchers = append(matchers, m.String())
	}
	by := " by (" + strings.Join(labels, ",") + ") "
	now := func(series string) string { return series + "{" + strings.Join(matchers, ",") + "}" }
	within := func(d time.Duration, series string) string {
		return fmt.Sprintf("%s[%ds]", now(series), int64(d.Seconds()))
	}
	over := func(function, series string) string { return function + "(" + within(o.Window, series) + ")" }
	// increase allows for counter resets, which is why it comes before the sum.
	total := func(series, condition string) string {
		return "sum" + by + "(" + over("increase", series) + condition + ")"
	}
	mean := func(series, condition string) string {
		return "avg" + by + "(" + over("avg_over_time", series) + condition + ")"
	}

	// Programs in other languages export process_* too.
	ofGo := " and " + over("count_over_time", anchor)
	const gcSeconds = "go_cpu_classes_gc_total_cpu_seconds_total"
	recent := within(min(o.Window, 10*time.Minute), anchor)
	scrapeInterval := "quantile" + by + "(0.5, idelta(" + recent + ") / irate(" + recent + ") > 0)"

	return map[figure]string{
		// client_golang's default series.
		instances:       "count" + by + "(" + now(anchor) + ")",
		instanceSeconds: "sum" + by + "(" + over("count_over_time", anchor) + ") * " + scrapeInterval,
		allocated:       total(anchor, ""),
		cycles:          total("go_gc_duration_seconds_count", ""),
		cpu:             total("process_cpu_seconds_total", ofGo),
		goal:            mean("go_memstats_next_gc_bytes", ""),
		heapInUse:       mean("go_memstats_heap_alloc_bytes", ""),
		liveObjects:     "avg" + by + "(quantile_over_time(0.05, " + within(o.Window, "go_memstats_heap_objects") + "))", // just after a cycle
		goroutines:      mean("go_goroutines", ""),
		stacks:          mean("go_memstats_stack_inuse_bytes", ""),
		resident:        mean("process_resident_memory_bytes", ofGo),
		// From runtime/metrics. Newer versions of client_golang export the settings by default.
		lowestPercent:  "min" + by + "(" + now("go_gc_gogc_percent") + ")",
		highestPercent: "max" + by + "(" + now("go_gc_gogc_percent") + ")",
		limit:          "min" + by + "(" + now("go_gc_gomemlimit_bytes") + ")",
		gcCPU:          total(gcSeconds, ""),
		timedCycles:    total("go_gc_duration_seconds_count", " and "+over("count_over_time", gcSeconds)),
		liveHeap:       mean("go_gc_heap_live_bytes", ""),
	}
}
