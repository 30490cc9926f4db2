package rule

import (
	"fmt"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// This file has the remedies of hot-allocation for what a line allocates by itself.

// An allocation is what a line mostly allocates by itself, through no library.
type allocation struct {
	life
	stack  model.Stack
	size   int64        // the mean bytes of its objects; zero if none was sampled
	escape model.Escape // the compiler's account of it; zero if there is none
	leak   *report.Location
}

// in reports whether it is made by one of some functions of the runtime.
func (a allocation) in(prefixes ...string) bool { return under(prefixes...)(a.stack) }

func (a allocation) isConversion() bool {
	return a.in("runtime.slicebytetostring", "runtime.stringtoslice", "runtime.slicerunetostring")
}

func (a allocation) isText() bool { return a.isConversion() || a.in("runtime.concatstring") }

func (a allocation) isBoxed() bool {
	return a.in("runtime.convT") || a.escape.Cause == model.CauseInterface && !a.isText() && !a.isSlice() && !a.isMap()
}

func (a allocation) isMap() bool {
	return a.in("runtime.makemap", "runtime.mapassign", "internal/runtime/maps.")
}

func (a allocation) isSlice() bool {
	return a.in("runtime.makeslice", "runtime.growslice") || a.escape.Cause == model.CauseVariableSize
}

// isBulky reports whether it is a slice, or an object that is too large to be one of a batch.
func (a allocation) isBulky() bool { return a.isSlice() || a.size > smallObject }

// smallObject is the size in bytes up to which objects suit a stack frame or a batch.
const smallObject = 512

// cannotTell ends advice that depends on a lifetime which is not known.
const cannotTell = " gotoll cannot tell which holds."

func (a allocation) callerLine() *report.Location { return a.caller }
func (a allocation) leakLine() *report.Location   { return a.leak }

// allocationRemedies go from what the compiler blames, through the kind of value, to its lifetime alone.
func allocationRemedies() remedies[allocation] {
	var all remedies[allocation]
	for _, group := range []remedies[allocation]{escapeRemedies(), textRemedies(), collectionRemedies(), objectRemedies()} {
		all = append(all, group...)
	}
	return all
}

func escapeRemedies() remedies[allocation] {
	return remedies[allocation]{{
		id: "reuse-goroutines", when: "The memory is that of new goroutines.",
		applies: func(a allocation) bool { return a.in("runtime.newproc") },
		advice:  "Each new goroutine needs memory: keep a few workers alive, and send them the work.",
	}, {
		id: "copy-in-cold-branch", when: "A value escapes only for the sake of a branch that ends in an error or a panic.",
		applies: func(a allocation) bool { return a.escape.Leak.Cold },
		advice:  "Give that branch a copy of the value, so that the original can stay on the stack.",
		detail: func(a allocation) string {
			return fmt.Sprintf("Only the error path at %s makes it escape, but every call pays. Use a copy of %s there, "+
				"so that the original can stay on the stack.", a.leak.Position(), a.leaked())
		},
		changeAt: allocation.leakLine, edits: []report.Edit{report.EditColdEscape},
	}, {
		id: "guard-log-call", when: "Values are passed as interfaces to a Debug or Trace function.",
		applies: func(a allocation) bool {
			return strings.Contains(a.escape.Callee, ".Debug") || strings.Contains(a.escape.Callee, ".Trace")
		},
		advice: "The arguments are copied even when the logger drops the message. Make the call only if its level is on.",
	}, {
		id: "type-map-key", when: "A value is put in an interface to be the key of a map.",
		applies: func(a allocation) bool { return a.in("runtime.convT") && a.Lifetime == model.MapKey },
		advice:  "Give the map's key a concrete type, such as a struct, so that a key needs no allocation of its own.",
	}, {
		id: "avoid-boxing", when: "A value is put in an interface.", applies: allocation.isBoxed,
		advice: "Putting a value in an interface copies it to the heap. Use its own type or a type parameter. " +
			"Where an interface is needed, convert once and keep that, or pass a pointer to a value that exists already.",
	}, {
		id: "avoid-closure", when: "A function literal escapes.",
		applies: func(a allocation) bool { return a.escape.Kind == model.EscapeClosure },
		advice: "The function literal and what it uses are allocated each time. Make it once, or pass the values as " +
			"arguments.",
		edits: []report.Edit{report.EditClosure},
	}, {
		id: "capture-less", when: "A variable is moved to the heap for a function literal that escapes.",
		applies: func(a allocation) bool {
			return a.escape.Cause == model.CauseCaptured && a.escape.Kind == model.EscapeValue
		},
		advice: "Each variable that an escaping function literal shares takes an allocation. Put them in one struct, " +
			"or pass them as arguments.",
		edits: []report.Edit{report.EditClosure},
	}, {
		id: "reuse-channel", when: "The line makes channels.",
		applies: func(a allocation) bool { return a.in("runtime.makechan") },
		advice:  "Make the channel once and reuse it if it is never closed, or pass the result without one.",
	}}
}

// leaked names the value as the function that lets it escape does.
func (a allocation) leaked() string {
	if a.escape.Leak.Parameter != "" {
		return "`" + a.escape.Leak.Parameter + "`"
	}
	return "it"
}

func textRemedies() remedies[allocation] {
	return remedies[allocation]{{
		id: "append-result", when: "A new string is returned to callers that soon drop it.",
		applies:  func(a allocation) bool { return a.isText() && a.dies() && !a.diesHere() },
		advice:   "Give that caller a form of the function that appends to a []byte of its own, or returns the parts.",
		changeAt: allocation.callerLine,
	}, {
		id: "share-text", when: "The result of a conversion or of + is kept or returned.",
		applies: func(a allocation) bool { return a.isText() && a.isKept() },
		advice: "Text that is kept needs memory, but no allocation of its own. If the pieces come from one text, convert that once " +
			"and slice it. If the same text recurs, look it up in a map and share it.",
		edits: []report.Edit{report.EditConversion},
	}, {
		id: "avoid-conversion", when: "The line converts between a string and bytes or runes.", applies: allocation.isConversion,
		advice: "The conversion copies. Keep the data in one form throughout, or convert only the part that must be kept.",
		edits:  []report.Edit{report.EditConversion, report.EditHoist},
	}, {
		id: "append-pieces", when: "The line joins strings with +.", applies: allocation.isText,
		advice: "Unless the result is kept, append the pieces to a []byte that you reuse, or write them out one by one.",
		edits:  []report.Edit{report.EditAppendForm, report.EditStringBuilder},
	}}
}

func collectionRemedies() remedies[allocation] {
	return remedies[allocation]{{
		id: "reuse-map", when: "The line makes or fills maps that are soon dropped.",
		applies: func(a allocation) bool { return a.isMap() && a.isKnown() && !a.isKept() },
		advice:  "Keep one map, or a sync.Pool of them, and clear it between uses. For a few keys, a slice is cheaper.",
		edits:   []report.Edit{report.EditScratchBuffer},
	}, {
		id: "shrink-map", when: "The line makes or fills maps that are not known to be dropped soon.", applies: allocation.isMap,
		advice: "Make the map only once it has a first key, and with its final size. For a few keys, a slice or a struct " +
			"is far cheaper.",
		edits: []report.Edit{report.EditPresizeMap},
	}, {
		id: "pass-buffer", when: "A new slice is returned to callers that soon drop it.",
		applies:  func(a allocation) bool { return a.isSlice() && a.dies() && !a.diesHere() },
		advice:   "Let that caller supply the memory: a small array in a field, or a buffer that it keeps.",
		changeAt: allocation.callerLine, edits: []report.Edit{report.EditStackBuffer},
	}, {
		id: "use-scratch-field", when: "A buffer dies in the call, but is passed to a method that the compiler cannot see into.",
		applies: func(a allocation) bool {
			return a.diesHere() && (a.escape.Cause == model.CauseDynamicCall || a.escape.Cause == model.CausePassed)
		},
		advice: "Keep it in a field of a value that lasts, such as the receiver, or in a sync.Pool if goroutines share that.",
		edits:  []report.Edit{report.EditScratchBuffer},
	}, {
		id: "use-stack-buffer", when: "A small slice dies in the call.",
		applies: func(a allocation) bool { return a.isSlice() && a.diesHere() && a.size <= smallObject },
		advice:  "Give it a constant capacity that usually suffices, so that it can stay on the stack.",
		edits:   []report.Edit{report.EditStackBuffer, report.EditScratchBuffer},
	}, {
		id: "reuse-buffer", when: "Any other slice, or a large object, is soon dropped or replaced.",
		applies: func(a allocation) bool { return a.isBulky() && a.isKnown() && !a.isKept() },
		advice:  "Reuse the memory: keep it and reset it, as with [:0], or take it from a sync.Pool.",
		edits:   []report.Edit{report.EditScratchBuffer},
	}, {
		id: "append-less", when: "The line appends to full slices that are not known to be dropped soon.",
		applies: func(a allocation) bool { return a.in("runtime.growslice") },
		advice: "Give each slice its usual final capacity at the start. If most hold one or two elements, start them " +
			"in a small array inside the struct that holds them.",
		edits: []report.Edit{report.EditPresizeSlice, report.EditGrow},
	}, {
		id: "cut-from-batch", when: "Small slices are kept or returned.",
		applies: func(a allocation) bool { return a.isSlice() && a.isKept() && a.size <= smallObject },
		advice: "The function cannot reuse this memory. Start each slice in a small array inside the struct that holds it, " +
			"or cut many from one large slice with s[:0:n].",
	}, {
		id: "size-exactly", when: "Large slices or objects are kept or returned.",
		applies: func(a allocation) bool { return a.isBulky() && a.isKept() },
		advice: "The function cannot reuse this memory. Ask for no more than is needed, copy only what will be changed, " +
			"or let the caller pass it in.",
	}, {
		id: "reuse-or-shrink", when: "It is not known how long slices or large objects are needed.", applies: allocation.isBulky,
		advice: "If the memory is soon dropped, reuse it, from a field or a sync.Pool. If it is kept, ask for no more than " +
			"is needed." + cannotTell,
	}}
}

func objectRemedies() remedies[allocation] {
	return remedies[allocation]{{
		id: "hold-by-value", when: "An object is kept in a field only until the next replaces it.",
		applies:  func(a allocation) bool { return a.Lifetime == model.Held },
		advice:   "Keep the object itself in the struct that has the field, and overwrite it each time.",
		changeAt: allocation.callerLine, edits: []report.Edit{report.EditByValue},
	}, {
		id: "return-value", when: "A pointer is returned to callers that soon drop it.",
		applies: func(a allocation) bool { return a.dies() && !a.diesHere() },
		advice:  "Return the value and not a pointer to it, or let the caller pass in the memory.",
		edits:   []report.Edit{report.EditByValue},
	}, {
		id: "stop-leak", when: "A value is on the heap because a function of yours hands it to code that the compiler cannot see.",
		applies: func(a allocation) bool {
			return a.leak != nil && !a.isKept() && (a.escape.Leak.Cause == model.CauseDynamicCall ||
				a.escape.Leak.Cause == model.CauseInterface)
		},
		advice: "Pass a copy or a concrete type there, so that the original can stay on the stack.",
		detail: func(a allocation) string {
			return fmt.Sprintf("It escapes at %s, where %s goes to %s. If that keeps nothing, call a concrete type there, "+
				"or reuse one value.", a.leak.Position(), a.leaked(), a.escape.Leak.Callee)
		},
		changeAt: allocation.leakLine,
	}, {
		id: "reuse-object", when: "Any other object dies in the call.", applies: allocation.dies,
		advice: "Reuse one object: keep it in a field or a sync.Pool, and reset it.",
	}, {
		id: "merge-objects", when: "Objects are kept or returned, and were measured to live for different times.",
		applies: func(a allocation) bool { return a.isKept() && a.measured == report.MixedLifetimes },
		advice: "Some of them outlive the rest, so batches would hold on to memory. Make fewer: keep each by value in the " +
			"struct or slice that points to it, or share those that are equal.",
		edits: []report.Edit{report.EditByValue},
	}, {
		id: "return-or-batch", when: "A pointer is returned, and it is not known what the callers do with it.",
		applies: func(a allocation) bool { return a.Lifetime == model.Returned && a.measured != report.LongLived },
		advice: "If the callers soon drop it, return the value and not a pointer. If they keep many that die together, " +
			"as a tree's nodes do, allocate many at once in a slice." + cannotTell,
		edits: []report.Edit{report.EditByValue, report.EditSlab},
	}, {
		id: "allocate-in-bulk", when: "Objects are kept.", applies: allocation.isKept,
		advice: "If they die together, allocate many at once in a slice and hand out its elements. " +
			"Or keep each by value in the struct or slice that points to it.",
		detail: func(a allocation) string {
			if !a.measured.Alike() {
				return ""
			}
			return "They were measured to live about equally long, so allocate many at once in a slice and hand out its " +
				"elements. Or keep each by value in the struct or slice that points to it."
		},
		edits: []report.Edit{report.EditSlab, report.EditByValue},
	}, {
		id: "reuse-or-batch", when: "It is not known how long the values are needed.",
		advice: "If the values are soon dropped, reuse one, from a field or a sync.Pool. If they are kept and die " +
			"together, allocate many at once in a slice." + cannotTell,
		edits: []report.Edit{report.EditSlab},
	}}
}
