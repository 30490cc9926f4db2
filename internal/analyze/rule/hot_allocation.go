package rule

import (
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func hotAllocation() Rule {
	return Rule{
		ID: HotAllocation, Fires: "a line allocates much, and no other rule knows better",
		Help: Help{
			Mechanism: "A value goes on the heap when the compiler cannot prove that it dies with its function, or " +
				"does not know its size. Each such value costs a call to the allocator, which finds a slot and " +
				"zeroes it. It costs again later, as the allocation rate sets how often the collector runs. The " +
				"finding quotes the compiler's reason, or names the library's line that allocates.",
			Threshold: "The line's allocations, with their part of the GC, take 5% of the CPU. " +
				"Without CPU samples, they must be 10% of all bytes allocated, and 32 MiB.",
			Before: "for _, id := range ids {\n\tw.WriteString(fmt.Sprint(id))\n}",
			After: "var buf []byte\nfor _, id := range ids {\n\tbuf = strconv.AppendInt(buf[:0], id, 10)\n" +
				"\tw.Write(buf)\n}",
			Leave: "When the values are what the program is there to produce and must outlive the call, as a " +
				"parser's tree does. Then try `gotoll tune`.",
		},
		Remedies: slices.Concat(hugeObjectRemedies().describe(), allocationRemedies().describe(),
			callRemedies().describe(), libraryAllocationRemedies().describe()),
		needs: []need{needStacks}, find: findHotAllocations,
		edits: report.AllocationEdits(),
	}
}

// hugeObjectRemedies come before all others, which are against allocating often.
func hugeObjectRemedies() remedies[cost] {
	return remedies[cost]{{
		id: "shrink-object", when: "The line allocates fewer than ten objects, of a MiB or more.",
		applies: func(c cost) bool { return c.objects < 10 && c.meanSize() >= 1<<20 },
		advice: "The cost is in the size, and not in the number of allocations. Ask for no more than is needed, " +
			"or work on the data in pieces.",
	}}
}

// An allocation is what a line mostly allocates by itself, through no library.
type allocation struct {
	stack  model.Stack
	size   int64        // the mean bytes of its objects; zero if none was sampled
	escape model.Escape // the compiler's account of it; zero if there is none
}

// in reports whether it is made by one of some functions of the runtime.
func (a allocation) in(prefixes ...string) bool { return under(prefixes...)(a.stack) }

func allocationRemedies() remedies[allocation] {
	in := func(prefixes ...string) func(allocation) bool {
		return func(a allocation) bool { return a.in(prefixes...) }
	}
	return remedies[allocation]{{
		id: "reuse-goroutines", when: "The memory is that of new goroutines.", applies: in("runtime.newproc"),
		advice: "Each new goroutine needs memory: keep a few workers alive, and send them the work.",
	}, {
		id: "append-result", when: "Bytes are converted to a string that the function returns.",
		applies: func(a allocation) bool {
			return a.in("runtime.slicebytetostring") && a.escape.Cause == model.CauseReturned
		},
		advice: "The string is the function's result. Offer its hot callers a form that appends to a []byte of theirs.",
	}, {
		id: "avoid-conversion", when: "The line converts between a string and bytes or runes.",
		applies: in("runtime.slicebytetostring", "runtime.stringtoslice", "runtime.slicerunetostring"),
		advice:  "The conversion copies. Keep the data in one form throughout, or convert only the part that must be kept.",
	}, {
		id: "append-pieces", when: "The line joins strings with +.", applies: in("runtime.concatstring"),
		advice: "Append the pieces to a []byte or strings.Builder that you keep, or write them out one by one.",
	}, {
		id: "guard-log-call", when: "Values are passed as interfaces to a Debug or Trace function.",
		applies: func(a allocation) bool {
			return strings.Contains(a.escape.Callee, ".Debug") || strings.Contains(a.escape.Callee, ".Trace")
		},
		advice: "The arguments are copied even when the logger drops the message. Make the call only if its level is on.",
	}, {
		id: "avoid-boxing", when: "A value is put in an interface.",
		applies: func(a allocation) bool { return a.in("runtime.convT") || a.escape.Cause == model.CauseInterface },
		advice: "Putting a value in an interface copies it to the heap. " +
			"Use its own type, a type parameter, or a pointer to a value that you keep.",
	}, {
		id: "reuse-channel", when: "The line makes channels.", applies: in("runtime.makechan"),
		advice: "Make the channel once and reuse it, or pass the result without one.",
	}, {
		id: "reuse-map", when: "The line makes or fills maps.",
		applies: in("runtime.makemap", "runtime.mapassign", "internal/runtime/maps."),
		advice:  "Keep one map and clear it between uses; for a few keys, a slice is cheaper.",
	}, {
		id: "reuse-slice", when: "The line appends to slices that are full or nil.", applies: in("runtime.growslice"),
		advice: "Append to a slice that you keep, cut back with s[:0], or make it once at its full size.",
	}, {
		id: "reuse-buffer", when: "The line makes slices, or other objects of 32 KiB or more.",
		applies: func(a allocation) bool {
			return a.in("runtime.makeslice") || a.escape.Cause == model.CauseVariableSize || a.size >= 32<<10
		},
		advice: "Reuse the memory: take a buffer from the caller or a sync.Pool, or cut many small slices from one " +
			"large one.",
	}, {
		id: "avoid-closure", when: "A function literal escapes.",
		applies: func(a allocation) bool { return a.escape.Kind == model.EscapeClosure },
		advice: "The function literal and what it uses are allocated each time. Make it once, or pass the values as " +
			"arguments.",
	}, {
		id: "return-value", when: "The function returns a pointer to the value.",
		applies: func(a allocation) bool { return a.escape.Cause == model.CauseReturned },
		advice: "Return the value and not a pointer to it, let the caller pass in the memory, or take many at once " +
			"from one slice.",
	}, {
		id: "allocate-in-bulk", when: "The line allocates many objects for any other reason.",
		advice: "Allocate many at once in a slice and hand out its elements, or reuse one value; " +
			"if it need not outlive the call, keep pointers to it from being stored.",
	}}
}

// callRemedies are for a library's function that has no remedy of its own.
func callRemedies() remedies[model.Stack] {
	return remedies[model.Stack]{{
		id:   "call-less",
		when: "A library's function allocates, and gotoll knows no option of that library's against it.",
		advice: "Call it less often, keep its result where the input repeats, " +
			"or see if its package has a form that reuses memory.",
	}}
}

// hotShare is above worthwhile, as this rule's advice is the least sure to pay.
const hotShare = 0.05

func findHotAllocations(e *evidence) (found []finding) {
	for _, line := range e.unexplained() {
		c := e.costAt(line, anyStack)
		stack, _ := e.heaviest(line, anyStack, callee)
		if !e.isCostly(c, hotShare) || stack == nil {
			continue
		}
		f := e.explain(line.At)
		e.costs(&f, c)
		e.adviseLine(&f, line, c)
		found = append(found, f)
	}
	return found
}

// adviseLine gives a finding the summary and the remedy for a line's heaviest allocation.
func (e *evidence) adviseLine(f *finding, line *report.Site, c cost) {
	if stack, _ := e.heaviest(line, anyStack, callee); direct(stack) {
		e.adviseAllocation(f, line, c)
	} else {
		e.adviseCall(f, line, c, callee(stack))
	}
	hugeObjectRemedies().advise(f, c)
}

// adviseCall is for a line whose allocations are mostly inside one function of a library.
func (e *evidence) adviseCall(f *finding, line *report.Site, c cost, function string) {
	inCall := func(s model.Stack) bool { return callee(s) == function }
	stack, share := e.heaviest(line, inCall, callSite)
	name, at := shortName(function), e.blame(f, stack)
	switch {
	case share > 0.95:
		f.say("The line allocates %s, all of it in %s, at %s.", e.amount(c), name, at)
	case share >= 0.5:
		f.say("The line allocates %s, most of it in %s, at %s.", e.amount(c), name, at)
	default:
		f.say("The line allocates %s in %s; the largest part, ≈%s, at %s.", e.amount(c), name, unit.Percent(share), at)
	}

	// The remedy that answers most of the call's allocations need not be that of its largest site.
	known := libraryAllocationRemedies()
	stack, share = e.heaviest(line, inCall, func(s model.Stack) string {
		r, _ := known.choose(s)
		return string(r.id)
	})
	if share < 0.3 || !known.advise(f, stack) {
		callRemedies().advise(f, stack)
	}
}

// adviseAllocation is for a line that allocates by itself.
func (e *evidence) adviseAllocation(f *finding, line *report.Site, c cost) {
	f.say("The line allocates %s.", e.amount(c))
	stack, _ := e.heaviest(line, direct, entry)
	same := e.costAt(line, func(s model.Stack) bool { return entry(s) == entry(stack) })
	a := allocation{stack: stack, size: same.meanSize()}
	a.escape, f.Why = a.explain(e.facts(line.At).Escapes)
	// The arguments that a call such as fmt.Sprint boxes go away with that call's own remedy.
	boxedFor := model.Stack{{Function: a.escape.Callee}}
	if !libraryAllocationRemedies().advise(f, boxedFor) {
		allocationRemedies().advise(f, a)
	}
}
