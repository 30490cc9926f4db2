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
				"finding quotes the compiler's reason, or names the library's line that allocates. Its remedy depends on how " +
				"long the value is needed, which gotoll learns by following it through its package and up to three callers.",
			Threshold: "The line's allocations, with their part of the GC, take 5% of the CPU. " +
				"Without CPU samples, they must be 10% of all bytes allocated, and 32 MiB. " +
				"Lines that each take less are added up by what they share, such as the type that they allocate " +
				"or the function that they allocate for.",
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

// A libraryCall is a call of a library's function that allocates.
type libraryCall struct {
	life               // of its result
	stack  model.Stack // of its heaviest site
	share  float64     // that this site has of the call's allocation
	site   *report.Location
	module string // the dependency that the site is in, with its version; "" for the standard library
}

// callRemedies are for a library's function that has no remedy of its own, or none that suits a result which is kept.
func callRemedies() remedies[libraryCall] {
	return remedies[libraryCall]{{
		id: "change-dependency", when: "One line of a dependency makes a good part of a call's allocation.",
		applies: func(c libraryCall) bool { return c.module != "" && c.share >= 0.25 },
		advice: "The line to change is in that module. " + editDependency +
			" On your side, keep the call's result where the input repeats.",
		changeAt: func(c libraryCall) *report.Location { return c.site },
	}, {
		id: "share-results", when: "The result of a library's function is kept.",
		applies: func(c libraryCall) bool { return c.isKept() && c.Lifetime != model.Returned },
		advice:  "A result that is kept needs its memory. Compute it only when it is first used, or share equal results through a map.",
	}, {
		id:   "call-less",
		when: "A library's function allocates, and gotoll knows no option of that library's against it.",
		advice: "Call it less often, keep its result where the input repeats, " +
			"or see if its package has a form that reuses memory.",
	}}
}

const editDependency = "Add a checkout of it to a go.work file, and gotoll advises on it and edits it as your own code."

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
		e.sayTypes(&f, line)
		found = append(found, f)
	}
	return append(found, e.findSpread()...)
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
	var call libraryCall
	call.stack, call.share = e.heaviest(line, inCall, callSite)
	name, at := model.ShortName(function), e.blame(f, call.stack)
	switch {
	case call.share > 0.95:
		f.say("The line allocates %s, all of it in %s, at %s.", e.amount(c), name, at)
	case call.share >= 0.5:
		f.say("The line allocates %s, most of it in %s, at %s.", e.amount(c), name, at)
	default:
		f.say("The line allocates %s in %s; the largest part, ≈%s, at %s.", e.amount(c), name, unit.Percent(call.share), at)
	}
	if f.Cause != nil {
		call.site, call.module = f.Cause, e.moduleOf(f.Cause)
	}
	isCall := func(c model.Call) bool { return c.Callee == function }
	call.life = e.lifeOf(line, inCall, commonFate(e.facts(line.At).Calls, isCall))

	// The remedy that answers most of the call's allocations need not be that of its largest site.
	known := libraryAllocationRemedies()
	stack, share := e.heaviest(line, inCall, func(s model.Stack) string {
		r, _ := known.choose(s)
		return string(r.id)
	})
	r, ok := known.choose(stack)
	if ok && share >= 0.3 && !(r.needsDeath && call.isKept()) {
		known.advise(f, stack)
		return
	}
	callRemedies().advise(f, call)
	if call.module == "" && call.isKept() {
		f.Why = call.words()
	}
}

// adviseAllocation is for a line that allocates by itself.
func (e *evidence) adviseAllocation(f *finding, line *report.Site, c cost) {
	f.say("The line allocates %s.", e.amount(c))
	stack, _ := e.heaviest(line, direct, entry)
	isSame := func(s model.Stack) bool { return entry(s) == entry(stack) }
	a := allocation{stack: stack, size: e.costAt(line, isSame).meanSize()}
	facts := e.facts(line.At)
	a.escape, f.Why = a.explain(facts.Escapes)
	a.life = e.lifeOf(line, isSame, a.ownFate(facts))
	if a.escape.Leak.At.Line > 0 {
		a.leak = e.location(a.escape.Leak.At)
	}
	// The arguments that a call such as fmt.Sprint boxes go away with that call's own remedy.
	boxedFor := model.Stack{{Function: a.escape.Callee}}
	if a.escape.Leak.Cold || !libraryAllocationRemedies().advise(f, boxedFor) {
		allocationRemedies().advise(f, a)
	}
	if a.Lifetime != lifetimeOfCause(a.escape.Cause) { // or else the compiler's reason has said it
		f.Why = strings.TrimSpace(f.Why + " " + a.words())
	}
}
