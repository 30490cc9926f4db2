// Package memstats reads the runtime's figures on memory as people paste them: runtime.MemStats as a
// profile, JSON or %+v prints it, and a scrape of Prometheus's /metrics. Package detect calls it.
package memstats

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// Figures are numbers by the name of their field in runtime.MemStats, or by one of those below.
type Figures map[string]int64

// The figures that only a scrape has.
const (
	resident   = "resident"
	goroutines = "goroutines"
	live       = "live"
	gogc       = "gogc"
)

// series gives the figure of each series of Prometheus's Go and process collectors.
var series = map[string]string{
	"go_memstats_heap_alloc_bytes": "HeapAlloc", "go_memstats_alloc_bytes": "Alloc", "go_memstats_sys_bytes": "Sys",
	"go_memstats_heap_sys_bytes": "HeapSys", "go_memstats_heap_inuse_bytes": "HeapInuse",
	"go_memstats_heap_idle_bytes": "HeapIdle", "go_memstats_heap_released_bytes": "HeapReleased",
	"go_memstats_stack_sys_bytes": "StackSys", "go_memstats_stack_inuse_bytes": "StackInuse",
	"go_memstats_next_gc_bytes": "NextGC", "go_memstats_alloc_bytes_total": "TotalAlloc",
	"go_memstats_mallocs_total": "Mallocs", "go_gc_duration_seconds_count": "NumGC",
	"process_resident_memory_bytes": resident, "go_goroutines": goroutines,
	"go_gc_heap_live_bytes": live, "go_gc_gogc_percent": gogc,
}

// totals are the metrics among the figures.
var totals = map[string]metric.Name{
	"TotalAlloc": metric.AllocBytes, "Mallocs": metric.AllocObjects, "NumGC": metric.GCCycles,
	"NumForcedGC": metric.GCForced, "MaxRSS": metric.ProcessPeakRSS, goroutines: metric.GoroutineAlive,
}

var (
	// A field is such as `# Alloc = 5`, `"Alloc": 5`, `Alloc:5` or `# Stack = 3 / 5`. One in other units is not taken.
	field = regexp.MustCompile(`\b(Alloc|TotalAlloc|Sys|Mallocs|Heap(?:Alloc|Sys|Idle|Inuse|Released)|Stack(?:Inuse|Sys)?|NextGC|` +
		`NumGC|NumForcedGC|MaxRSS)\\?"?\s*[:=]\s*(?:\d+ / )?(0x[0-9a-f]+|\d+(?:\.\d+e\+?\d+)?)(\.\d|\s*(?i:[kmg]i?b?)\b)?`)
	sample = regexp.MustCompile(`\b((?:go|process)_\w+)(\{[^}\n]*\})?[ \t]+(\d[\d.]*(?:[eE]\+?\d+)?)`)
)

// AddFields takes the fields of MemStats in a text. It reports whether one was given before.
func (f Figures) AddFields(text string) (repeated bool) {
	for _, m := range field.FindAllStringSubmatch(text, -1) {
		if name := m[1]; m[3] == "" && (name != "Mallocs" || f[name] == 0) { // BySize has that name again
			repeated = f.set(name, m[2]) || repeated
		}
	}
	return repeated
}

func (f Figures) set(name, number string) (repeated bool) {
	value, err := strconv.ParseFloat(number, 64)
	if strings.HasPrefix(number, "0x") {
		value, err = strconv.ParseFloat(number+"p0", 64)
	}
	if name == "Stack" {
		name = "StackSys"
	}
	_, repeated = f[name]
	if err == nil && value < 1<<60 {
		f[name] = int64(value)
	}
	return repeated
}

// Read returns the capture of a text, or nil if that does not tell the size of a Go heap.
func Read(text string) *model.Capture {
	text = strings.ReplaceAll(text, "\u00a0", " ") // as it is copied from a web page
	f, kind := Figures{}, model.MemStats
	var repeated bool
	if strings.Contains(text, "Alloc") { // which is far quicker than the patterns
		repeated = f.AddFields(text)
	}
	if f.Footprint() == nil && strings.Contains(text, "go_memstats_") {
		f, kind, repeated = Figures{}, model.Scrape, false
		for _, m := range sample.FindAllStringSubmatch(text, -1) {
			if name := series[m[1]]; name != "" {
				repeated = f.set(name, m[3]) || repeated
			}
		}
	}
	c := model.NewCapture(kind)
	if c.Memory = f.Footprint(); c.Memory == nil {
		return nil
	}
	f.AddTotals(c.Totals)
	if f[gogc] > 0 {
		c.GOGC = strconv.FormatInt(f[gogc], 10)
	}
	if repeated {
		c.Limit("The text has the figures of several moments or processes, and these are the last of each. Give one at a time.")
	}
	return c
}

// AddTotals puts the figures that are metrics into a set.
func (f Figures) AddTotals(set metric.Set) {
	for name, total := range totals {
		if value, known := f[name]; known {
			set.Count(total, value)
		}
	}
}

// Footprint returns where the memory was, or nil if the figures do not tell the heap's size.
func (f Figures) Footprint() *model.Footprint {
	p := &model.Footprint{
		Resident: f[resident], Objects: cmp.Or(f["HeapAlloc"], f["Alloc"]), Spans: f["HeapInuse"],
		Stacks: cmp.Or(f["StackSys"], f["StackInuse"]), Live: f[live], Goal: f["NextGC"],
	}
	released, knowsReleased := f["HeapReleased"]
	if p.Objects == 0 || len(f) < 2 {
		return nil
	}
	if knowsReleased { // or else it is not known how much of the rest is still held
		p.Free, p.Total = max(f["HeapIdle"]-released, 0), max(f["Sys"]-released, 0)
	}
	if heap := f["HeapSys"]; heap > 0 && p.Stacks > 0 {
		p.Tables = max(f["Sys"]-heap-p.Stacks, 0)
	}
	if p.Live == 0 && f[gogc] > 0 {
		p.Live = int64(float64(p.Goal) / (1 + float64(f[gogc])/100))
	}
	return p
}
