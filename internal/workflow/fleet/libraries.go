package fleet

import "strings"

// A library is one way in which Go programs export the runtime's metrics, with the names that those have in Prometheus.
type library struct {
	name string
	// anchor is a series that each instance has exactly once, and that changes between samples.
	anchor series
	series map[figure]series // what each figure is worked out from; one that the library lacks is left out
	// sameInstance is the PromQL that pairs two of an instance's series: nothing if they have the same labels.
	sameInstance string
	// optionalCycles says that an instance exports its count of cycles only if it is told to.
	optionalCycles bool
	// forGCCPU and forSetting say what to export to have GC CPU counted, and a setting recommended.
	forGCCPU, forSetting string
}

// A series is a metric's name, and any condition that picks the wanted part of it.
type series struct {
	name string
	only []Matcher
}

// clientGolang is Prometheus's own library. Version 1.20 added the settings to its
// default series; the GC's CPU and the live heap come with all of runtime/metrics.
func clientGolang() library {
	allocatedBytes := series{name: "go_memstats_alloc_bytes_total"}
	return library{
		name: "client_golang", anchor: allocatedBytes,
		series: map[figure]series{
			allocated:     allocatedBytes,
			cycles:        {name: "go_gc_duration_seconds_count"},
			cpu:           {name: "process_cpu_seconds_total"},
			gcCPU:         {name: "go_cpu_classes_gc_total_cpu_seconds_total"},
			goal:          {name: "go_memstats_next_gc_bytes"},
			heapInUse:     {name: "go_memstats_heap_alloc_bytes"},
			liveHeap:      {name: "go_gc_heap_live_bytes"},
			liveObjects:   {name: "go_memstats_heap_objects"},
			goroutines:    {name: "go_goroutines"},
			stacks:        {name: "go_memstats_stack_inuse_bytes"},
			resident:      {name: "process_resident_memory_bytes"},
			lowestPercent: {name: "go_gc_gogc_percent"},
			lowestLimit:   {name: "go_gc_gomemlimit_bytes"},
		},
		forGCCPU:   "export runtime/metrics with client_golang's WithGoCollectorRuntimeMetrics(MetricsAll)",
		forSetting: "Lengthen --window, or keep all of go_memstats_* and go_gc_duration_seconds",
	}
}

// A spelling is one of Prometheus's four strategies for translating OpenTelemetry's names.
type spelling struct {
	escaped  bool // dots become underscores, in metrics and labels alike
	suffixed bool // a metric's name ends with its unit, and a counter's with _total
}

func (s spelling) label(name string) string {
	if s.escaped {
		return strings.ReplaceAll(name, ".", "_")
	}
	return name
}

func (s spelling) metric(name, suffix string, only ...Matcher) series {
	if !s.suffixed {
		suffix = ""
	}
	return series{s.label(name) + suffix, only}
}

// openTelemetry returns the metrics of go.opentelemetry.io/contrib/instrumentation/runtime
// in every spelling: first those of today, and then those that it exported by default as late as v0.60.
func openTelemetry() []library {
	const sameInstance = "on (job, instance) "
	var current, old []library
	for _, s := range []spelling{{true, true}, {false, true}, {true, false}, {false, false}} {
		processCPU := s.metric("process.cpu.time", "_seconds_total")
		allocatedBytes := s.metric("go.memory.allocated", "_bytes_total")
		current = append(current, library{
			name: "OpenTelemetry's go.* metrics", anchor: allocatedBytes, sameInstance: sameInstance,
			optionalCycles: true,
			series: map[figure]series{
				allocated:     allocatedBytes,
				allocations:   s.metric("go.memory.allocations", "_total"),
				cycles:        s.metric("go.memory.gc.cycles", "_total"),
				cpu:           processCPU,
				gcCPU:         s.metric("go.cpu.time", "_seconds_total", Matcher{s.label("go.cpu.state"), "=", "gc"}),
				goal:          s.metric("go.memory.gc.goal", "_bytes"),
				goroutines:    s.metric("go.goroutine.count", ""),
				stacks:        s.metric("go.memory.used", "_bytes", Matcher{s.label("go.memory.type"), "=", "stack"}),
				lowestPercent: s.metric("go.config.gogc", "_percent"),
				lowestLimit:   s.metric("go.memory.limit", "_bytes"),
			},
			forGCCPU:   "set " + optIn,
			forSetting: "Lengthen --window, or set " + optIn,
		})
		heap := s.metric("process.runtime.go.mem.heap_alloc", "_bytes")
		old = append(old, library{
			name: "OpenTelemetry's process.runtime.go.* metrics", anchor: heap, sameInstance: sameInstance,
			series: map[figure]series{
				cycles:      s.metric("process.runtime.go.gc.count", "_total"),
				cpu:         processCPU,
				lowestHeap:  heap,
				liveObjects: s.metric("process.runtime.go.mem.heap_objects", ""),
				goroutines:  s.metric("process.runtime.go.goroutines", ""),
			},
			forGCCPU:   "upgrade OpenTelemetry's runtime instrumentation, and set " + optIn,
			forSetting: "OpenTelemetry's old metrics have no allocation rate or heap goal; upgrade its runtime instrumentation",
		})
	}
	return append(current, old...)
}

// optIn makes OpenTelemetry export the GC's cycles and CPU.
const optIn = "OTEL_GO_X_RUNTIME_METRICS_OPTIN=go.memory.gc.cycles,go.cpu.time"
