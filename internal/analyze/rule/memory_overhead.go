package rule

import (
	"cmp"
	"fmt"
	"strconv"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

func memoryOverhead() Rule {
	return Rule{
		ID: MemoryOverhead, Fires: "most resident memory is not live heap",
		Help: Help{
			Mechanism: "A process holds more than its live objects: garbage up to the heap's goal, which GOGC sets; " +
				"free pages, which the runtime returns to the system only slowly; room in spans that a few objects " +
				"keep in use; stacks; and what C allocates. The finding names the largest of these, at the peak or " +
				"at the end of a run.",
			Threshold: "What is neither live nor a mapped file is 64 MiB, and 55% of resident memory. " +
				"Where the peak is within a tenth of the container's limit, a quarter is enough.",
			Before: "rows := loadAll() // a burst\nindex(rows)",
			After:  "rows := loadAll()\nindex(rows)\ndebug.FreeOSMemory() // once, after the burst",
			Leave:  "When the machine has the memory to spare: headroom is what makes collection cheap.",
		},
		Remedies: overheadRemedies().describe(),
		needs:    []need{needFootprint}, find: findOverhead,
	}
}

func needFootprint(e *evidence) string {
	return unless(e.Kind == model.Benchmark || e.metrics.Has(metric.MemoryTotal) && e.metrics.Has(metric.MemoryLive),
		withMemory)
}

// An overhead is the memory of one moment that is not live.
type overhead struct {
	*evidence
	parts metric.Set
	atEnd bool
	// largest is the part to do something about. Free pages below the heap's goal count as garbage, which is about to fill them.
	largest     metric.Name
	size, total float64 // of the largest, and of all the parts that are neither live nor files
}

func (e *evidence) overheadOf(f model.Footprint) overhead {
	o := overhead{evidence: e, parts: bill.NewSplitter(e.Capture).Split(f)}
	reserved := min(o.parts.Of(metric.MemoryFree), max(1.1*float64(f.Goal)-float64(f.Objects), 0))
	for _, name := range metric.MemoryParts() {
		size := o.parts.Of(name)
		switch name {
		case metric.MemoryLive, metric.MemoryFiles:
			continue
		case metric.MemoryGarbage:
			size += reserved
		case metric.MemoryFree:
			size -= reserved
		}
		o.total += size
		if size > o.size {
			o.largest, o.size = name, size
		}
	}
	// An input that does not tell files from C still tells their sum.
	rest := float64(f.Resident - f.Mapped())
	if f.Files == 0 && f.Stacks > 0 && f.Tables > 0 && rest > max(o.size, 256<<20) {
		o.largest, o.size, o.total = metric.MemoryForeign, rest, o.total+rest
	}
	return o
}

func (o overhead) isLarge() bool {
	share := o.total / o.parts.Of(metric.MemoryTotal)
	return o.parts.Has(metric.MemoryTotal) && (o.total >= 64<<20 && share >= 0.55 || o.isNearLimit() && !o.atEnd && share >= 0.25)
}

func (e *evidence) isNearLimit() bool {
	limit := e.total(metric.MemoryLimit)
	return limit > 0 && max(e.total(metric.MemoryTotal), e.total(metric.ProcessPeakRSS)) >= 0.9*limit
}

func overheadRemedies() remedies[overhead] {
	is := func(name metric.Name) func(overhead) bool { return func(o overhead) bool { return o.largest == name } }
	return remedies[overhead]{{
		id: "lower-headroom", when: "Most is garbage that waits for the next cycle.",
		applies: is(metric.MemoryGarbage),
		advice: "If memory matters more than CPU, collect sooner: lower GOGC, or set GOMEMLIMIT a tenth below " +
			"what the process may have. Each halving of the headroom doubles the collector's work.",
		next: func(o overhead) step {
			if o.GCInCode || o.LimitInCode {
				return step{kind: proveEdit}
			}
			return step{kind: proveSettings, settings: []string{o.leanerSetting()}}
		},
	}, {
		id: "return-pages", when: "Most is free pages, left from a time when the heap was larger.",
		applies: is(metric.MemoryFree),
		advice: "The runtime returns free pages slowly, over minutes. Call debug.FreeOSMemory once after the burst, " +
			"or set GOMEMLIMIT, under which it returns them at once. To lower the peak too, do that work in smaller pieces.",
	}, {
		id: "compact-survivors", when: "Most is unused room in spans, each kept in use by a few objects.",
		applies: is(metric.MemorySlack),
		advice: "Go never moves objects, so a few that outlive their neighbours keep whole spans. " +
			"Copy the survivors once the others are gone, or keep them by value in one slice.",
	}, {
		id: "shrink-stacks", when: "Most is the stacks of goroutines.",
		applies: is(metric.MemoryStacks),
		advice:  "Have fewer goroutines at once, or keep deep calls and large locals out of those that live long.",
	}, {
		id: "free-foreign", when: "Most is outside the Go runtime: C, mmap, or large package variables.",
		applies: is(metric.MemoryForeign),
		advice: "No Go profile shows this memory, and GOMEMLIMIT does not count it. See that each C.malloc, C.CString and " +
			"mmap is freed, and each handle of a C library closed. With glibc, also try MALLOC_ARENA_MAX=2.",
	}, {
		id: "shrink-tables", when: "Most is the runtime's own tables.",
		advice: "These grow with the largest heap that the process has had, with its finalizers, and with the stacks " +
			"that profiles sample. Lower that peak, and leave runtime.MemProfileRate at its default.",
	}}
}

// leanerSetting returns a setting of the environment that leaves less headroom.
func (o overhead) leanerSetting() string {
	const mib = 1 << 20
	if limit := o.evidence.total(metric.MemoryLimit); o.isNearLimit() && o.GOMEMLIMIT == "off" {
		outside := o.parts.Of(metric.MemoryFiles) + o.parts.Of(metric.MemoryForeign)
		return fmt.Sprintf("GOMEMLIMIT=%.0fMiB", max(0.9*limit-outside, mib)/mib)
	}
	percent, err := strconv.Atoi(cmp.Or(o.GOGC, "100"))
	if err != nil { // it is off
		return "GOGC=100"
	}
	return fmt.Sprint("GOGC=", max(percent/2, 1))
}

var partWords = map[metric.Name]string{
	metric.MemoryGarbage: "headroom, which is garbage and the free pages that it will fill", metric.MemoryFree: "free but not returned to the system",
	metric.MemorySlack: "unused room in spans", metric.MemoryStacks: "the stacks of goroutines",
	metric.MemoryRuntime: "the runtime's own tables", metric.MemoryForeign: "outside the Go runtime",
}

// largeOverhead returns that of the peak, or that of the end if it is large for a better reason.
func (e *evidence) largeOverhead() (o overhead, ok bool) {
	if e.Memory == nil {
		return o, false
	}
	o = e.overheadOf(*e.Memory)
	if e.LastMemory != nil && (!o.isLarge() || o.largest == metric.MemoryGarbage) {
		end := e.overheadOf(*e.LastMemory)
		end.atEnd = true
		if end.isLarge() && end.largest != metric.MemoryGarbage {
			o = end
		}
	}
	return o, o.isLarge()
}

func findOverhead(e *evidence) []finding {
	o, ok := e.largeOverhead()
	// Goroutines that pile up have a finding of their own, and less headroom is no help to a GC that is at its limit.
	if !ok || e.overheadExplained || o.largest == metric.MemoryStacks && e.stacksExplained ||
		o.largest == metric.MemoryGarbage && e.thrashing {
		return nil
	}
	f := o.finding("")
	if o.largest == metric.MemoryGarbage { // it follows from the live heap, whose findings come first
		f.stake /= 4
		if len(e.Inputs) == 0 {
			f.stake = e.ordinaryStake(f.stake)
		}
	}
	return []finding{f}
}

// finding says how large the overhead is and why, after an opening sentence if there is one.
func (o overhead) finding(opening string) finding {
	f := newFinding(nil)
	f.takeTotals(o.parts, append(metric.MemoryParts(), metric.MemoryTotal)...)
	f.takeTotals(o.metrics, metric.MemoryLimit)
	figure := func(name metric.Name) string { return unit.Figure(o.parts.Of(name), metric.Bytes, o.parts[name].Basis) }
	size := unit.Figure(o.size, metric.Bytes, metric.Modelled)
	if o.parts[o.largest].Basis == metric.Counted { // it is easier to check against the bill
		size = figure(o.largest)
	}
	f.Summary, f.Cost, f.stake = opening, size+" of memory", o.memoryStake(o.size)

	when := "It had"
	if o.atEnd {
		when = "At its end it still had"
	} else if len(o.Inputs) == 0 {
		when = "At its peak it had"
	}
	f.say("%s %s of memory for a live heap of %s: %s was %s.",
		when, figure(metric.MemoryTotal), figure(metric.MemoryLive), size, partWords[o.largest])
	if peak := o.evidence.total(metric.GCLiveMax); o.largest == metric.MemoryFree && peak > 2*o.parts.Of(metric.MemoryLive) {
		f.say("The live heap had been %s before.", unit.Bytes(peak))
	}
	if gc := o.wholeShare(collection()...); o.largest == metric.MemoryGarbage && gc >= 0.1 {
		f.say("Even with that, the GC takes ≈%s of the CPU.", unit.Percent(gc))
	}
	if o.isNearLimit() {
		limit := o.evidence.total(metric.MemoryLimit)
		f.say("The peak was %s of the container's limit of %s.", unit.Percent(o.evidence.total(metric.MemoryTotal)/limit), unit.Bytes(limit))
	}
	overheadRemedies().advise(&f, o)
	return f
}
