package rule

import (
	"fmt"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func hotAllocation() Rule {
	return Rule{
		ID: "hot-allocation", Fires: "a line allocates much, and no other rule knows better",
		Help: Help{
			Mechanism: "A value goes on the heap when the compiler cannot prove that it dies with its function, or does not know its size. " +
				"Each such value costs a call to the allocator, which finds a slot and zeroes it. It then costs again, as the bytes allocated " +
				"set how often the collector runs. The finding quotes the compiler's reason, or names the library's line that allocates.",
			Threshold: "The line's allocations, with their part of the GC, take 5% of the CPU. Without CPU samples: 10% of the bytes, and 32 MiB.",
			Before:    "for _, id := range ids {\n\tw.WriteString(fmt.Sprint(id))\n}",
			After:     "var buf []byte\nfor _, id := range ids {\n\tbuf = strconv.AppendInt(buf[:0], id, 10)\n\tw.Write(buf)\n}",
			Leave:     "When the values are the program's product and must outlive the call, as a parser's tree does. Then try `gotoll tune`.",
		},
		lacks: needsSites, find: findHotAllocations,
		edits: []report.Edit{report.EditHoist, report.EditPresizeSlice, report.EditPresizeMap, report.EditPresizeBuffer, report.EditStringBuilder, report.EditStrconv, report.EditModernize},
	}
}

// hotShare is above worthwhile, as this rule's advice is the least sure to pay.
const hotShare = 0.05

func findHotAllocations(e *evidence) (found []finding) {
	for _, line := range e.open() {
		c := e.costAt(line, always)
		stack, _ := e.heaviest(line, always, callee)
		if stake := e.stake(c, hotShare); stake > 0 && stack != nil {
			f := e.explain(line.At, stake)
			if e.costs(&f, c); callee(stack) == "" {
				e.adviseOwn(&f, c, stack)
			} else {
				e.adviseCall(&f, line, c, callee(stack))
			}
			found = append(found, f)
		}
	}
	return found
}

// adviseCall is for a line whose allocations are in a library.
func (e *evidence) adviseCall(f *finding, line *report.Site, c cost, function string) {
	called := func(s model.Stack) bool { return callee(s) == function }
	stack, share := e.heaviest(line, called, site)
	f.Summary = fmt.Sprintf("The line allocates %s, %s of it in %s, at %s.", e.amount(c), most(share), spelt(function), e.blame(f, stack))
	if share < 0.5 {
		f.Summary = fmt.Sprintf("The line allocates %s in %s; the largest part, ≈%s, at %s.", e.amount(c), spelt(function), unit.Percent(share), e.blame(f, stack))
	}
	// The lever that answers most of the call's allocations, which need not be the largest site's.
	stack, share = e.heaviest(line, called, func(s model.Stack) string {
		l, _ := pull(allocationLevers(), s)
		return l.action
	})
	l, known := pull(allocationLevers(), stack)
	if f.Action = l.action; !known || share < 0.3 {
		f.Action = fmt.Sprintf("The allocations are inside %s. Call it less often, keep its result where the input repeats, or see if its package has a form that reuses memory.", spelt(function))
	} else if l.editable {
		f.Try = e.tryFix()
	}
}

func most(share float64) string {
	if share > 0.95 {
		return "all"
	}
	return "most"
}

// adviseOwn is for a line that allocates by itself.
func (e *evidence) adviseOwn(f *finding, c cost, stack model.Stack) {
	f.Summary = fmt.Sprintf("The line allocates %s.", e.amount(c))
	var escape model.Escape
	for _, candidate := range e.facts(*f.At).Escapes {
		// An inlined callee's values are charged to its own line.
		if candidate.Inlined == "" && (escape.Subject == "" || answers(candidate, stack)) {
			escape, f.Why = candidate, strings.ReplaceAll(candidate.Reason, "go.shape.", "")+"."
		}
	}
	switch is := func(prefixes ...string) bool { return under(prefixes...)(stack) }; {
	case is("runtime.newproc"):
		f.Action = "Each new goroutine needs memory: keep a few workers alive, and send them the work."
	case is("runtime.slicebytetostring") && strings.Contains(escape.Reason, "is returned"):
		f.Action = "The string is the function's result. Offer its hot callers a form that appends to a []byte of theirs."
	case is("runtime.slicebytetostring", "runtime.stringtoslice", "runtime.slicerunetostring"):
		f.Action = "The conversion copies. Keep the data in one form throughout, or convert only the part that must be kept."
	case is("runtime.concatstring"):
		f.Action = "Append the pieces to a []byte or strings.Builder that you keep, or write them out one by one."
	case strings.Contains(escape.Reason, "as an interface") && (strings.Contains(escape.Reason, ".Debug") || strings.Contains(escape.Reason, ".Trace")):
		f.Action = "The arguments are copied even when the logger drops the message. Make the call only if its level is on."
	case is("runtime.convT") || strings.Contains(escape.Reason, "as an interface"):
		f.Action = "Putting a value in an interface copies it to the heap. Use its own type, a type parameter, or a pointer to a value that you keep."
	case is("runtime.makechan"):
		f.Action = "Make the channel once and reuse it, or pass the result without one."
	case is("runtime.makemap", "runtime.mapassign", "internal/runtime/maps."):
		f.Action = "Keep one map and clear it between uses; for a few keys, a slice is cheaper."
	case is("runtime.growslice"):
		f.Action = "Append to a slice that you keep, cut back with s[:0], or make it once at its full size."
	case is("runtime.makeslice") || escape.SizeNotConstant:
		f.Action = "Reuse the memory: take a buffer from the caller or a sync.Pool, or cut many small slices from one large one."
	case strings.Contains(escape.Subject, "func"):
		f.Action = "The function literal and what it uses are allocated each time. Make it once, or pass the values as arguments."
	case strings.Contains(escape.Reason, "is returned"):
		f.Action = "Return the value and not a pointer to it, let the caller pass in the memory, or take many at once from one slice."
	default:
		f.Action = "Allocate many at once in a slice and hand out its elements, or reuse one value; if it need not outlive the call, keep pointers to it from being stored."
	}
}

// answers reports whether an escape is of the kind of value that a stack allocates.
func answers(escape model.Escape, stack model.Stack) bool {
	switch {
	case under("runtime.makeslice", "runtime.makemap")(stack):
		return strings.HasPrefix(escape.Subject, "make(")
	case under("runtime.growslice")(stack):
		return strings.HasPrefix(escape.Subject, "append(")
	case under("runtime.convT")(stack):
		return strings.Contains(escape.Reason, "as an interface")
	}
	return hasPrefix(escape.Subject, "&", "new(")
}
