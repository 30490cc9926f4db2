package dump

import (
	"math"
	"regexp"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
	"gotoll/internal/input/goroutines"
	"gotoll/internal/input/profile"
)

var (
	goroutineTitle  = regexp.MustCompile(`(goroutine(?:leak)?) profile: total (\d+)`)
	heapTitle       = regexp.MustCompile(`heap profile: \d+: \d+ \[\d+: \d+\] @ heap/(\d+)`)
	goroutineRecord = regexp.MustCompile(`(\d{1,12}) @$`)
	heapRecord      = regexp.MustCompile(`(\d+): (\d+) \[(\d+): (\d+)\] @$`)
	statistic       = regexp.MustCompile(`# (\w+) = (\d+)`)
)

// statistics are the metrics among the runtime.MemStats that end a heap profile.
var statistics = map[string]metric.Name{
	"TotalAlloc": metric.AllocBytes, "Mallocs": metric.AllocObjects,
	"NumGC": metric.GCCycles, "NumForcedGC": metric.GCForced, "MaxRSS": metric.ProcessPeakRSS,
}

// A listing is a profile as debug=1 prints it: a title, then records that each have counts and a stack.
type listing struct {
	kind    model.InputKind
	earlier int   // profiles of this kind that came before it in the file
	total   int64 // goroutines, by the title
	rate    int64 // bytes to a sample

	records []model.Alloc // unscaled; a record of goroutines has its count in Objects
	totals  metric.Set
}

// startListing returns the listing of which a line is the title, or nil.
func startListing(line string) *listing {
	if !strings.Contains(line, " profile: ") {
		return nil
	}
	if m := heapTitle.FindStringSubmatch(line); m != nil {
		return &listing{kind: model.HeapProfile, rate: number(m[1]) / 2, totals: metric.Set{}} // writeHeapInternal doubles the rate
	}
	m := goroutineTitle.FindStringSubmatch(line)
	switch {
	case m == nil:
		return nil
	case m[1] == "goroutineleak":
		return &listing{kind: model.LeakProfile, total: number(m[2])}
	}
	return &listing{kind: model.GoroutineProfile, total: number(m[2])}
}

// line reports whether a line is part of the listing.
func (l *listing) line(text string) bool {
	if strings.Contains(text, "# labels: ") {
		return true // they can hold anything
	}
	if counts, _, ok := strings.Cut(text, " @ 0x"); ok || strings.HasSuffix(text, " @") {
		const longest = 100
		return l.record(strings.TrimSuffix(counts[max(len(counts)-longest, 0):], " @") + " @")
	}
	if f, ok := parseListed(text); ok && len(l.records) > 0 {
		if r := &l.records[len(l.records)-1]; len(r.Stack) < maxFrames {
			r.Stack = append(r.Stack, f)
		}
		return true
	}
	if l.kind != model.HeapProfile || !strings.Contains(text, " = ") {
		return false
	}
	m := statistic.FindStringSubmatch(text)
	if m != nil && statistics[m[1]] != "" {
		l.totals.Count(statistics[m[1]], number(m[2]))
	}
	return m != nil
}

func (l *listing) record(counts string) bool {
	shape := goroutineRecord
	if l.kind == model.HeapProfile {
		shape = heapRecord
	}
	switch m := shape.FindStringSubmatch(counts); {
	case m == nil:
		return false
	case l.kind == model.HeapProfile:
		l.records = append(l.records, model.Alloc{LiveObjects: number(m[1]), LiveBytes: number(m[2]), Objects: number(m[3]), Bytes: number(m[4])})
	default:
		l.records = append(l.records, model.Alloc{Objects: number(m[1])})
	}
	return true
}

// parseListed reads a frame such as "# 0x4e1a24 main.run+0x24 /app/main.go:24", whose gaps are tabs or spaces.
func parseListed(line string) (model.Frame, bool) {
	before, after, ok := strings.Cut(line, "+0x")
	gap := strings.IndexAny(after, " \t")
	if !ok || gap < 0 || !strings.Contains(before, "#") {
		return model.Frame{}, false
	}
	// The offset stands after the place in a dump, where it tells a place from other text.
	f, at := parsePlace(after[gap:] + " +0x")
	f.Function = before[strings.LastIndexAny(before, " \t")+1:]
	return f, at >= 0
}

func (l *listing) capture() *model.Capture {
	var c *model.Capture
	if l.kind == model.HeapProfile {
		c = l.heap()
	} else {
		c = l.goroutines()
	}
	if l.earlier > 0 {
		c.Limit("The file holds %d %ss, and the figures are of the last.", l.earlier+1, l.kind)
	}
	return c
}

func (l *listing) goroutines() *model.Capture {
	var all goroutines.Census
	var listed, blind int64
	for _, r := range l.records {
		seen := model.Sighting{Sample: r.Sample, Count: r.Objects}
		if listed += seen.Count; l.kind == model.LeakProfile {
			seen.Leaked = seen.Count
		}
		if len(r.Stack) == 0 {
			blind += seen.Count
		}
		all.Add(nil, seen)
	}
	missing := l.total - listed
	if missing > 0 {
		seen := model.Sighting{Count: missing}
		if l.kind == model.LeakProfile {
			seen.Leaked = missing
		}
		all.Add(nil, seen)
	}
	c := all.Capture(l.kind)
	if blind += max(missing, 0); blind > 0 {
		c.Limit("The %s is cut short or damaged: %s of its %s have no stack.", l.kind, unit.Count(float64(blind)), unit.Counted(float64(l.total), "goroutine"))
	}
	return c
}

func (l *listing) heap() *model.Capture {
	var allocs []model.Alloc
	for _, a := range l.records {
		if a.Objects == 0 {
			continue // sampled since the last cycle, and not yet published
		}
		chance := profile.Chance(a.Objects, a.Bytes, l.rate)
		a.Samples = a.Objects
		for _, n := range []*int64{&a.Objects, &a.Bytes, &a.LiveObjects, &a.LiveBytes} {
			*n = int64(min(float64(*n)/chance, math.MaxInt64>>1))
		}
		allocs = append(allocs, a)
	}
	c := profile.Heap(allocs, true)
	for name, value := range l.totals {
		c.Totals[name] = value
	}
	if !l.totals.Has(metric.AllocBytes) {
		c.Limit("The heap profile lacks the statistics that end one, so it may be cut short. Its largest records come last.")
	}
	return c
}
