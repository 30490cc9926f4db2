package rule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// The words of call-cancel, which the rules on allocation give too.
const (
	whenUncancelled = "Contexts are never cancelled, so their parent keeps them."
	callCancel      = "Call the context's cancel function on every path: put `defer cancel()` straight after the line that makes it."
)

// keeperRemedies go by the holder if that is known, and else by the stacks that allocated the memory.
func keeperRemedies() remedies[keeper] {
	return remedies[keeper]{{
		id: "call-cancel", when: whenUncancelled,
		applies: keeper.isOfContexts,
		advice:  callCancel,
		detail: func(k keeper) string {
			if stack, _ := k.origin(makesContext); stack != nil && !strings.HasPrefix(callee(stack), "context.") {
				return "This call makes a context that is never cancelled. Close or finish what it returns, " +
					"or pass it a context of your own and cancel that when you are done."
			}
			return ""
		},
	}, {
		id: "end-defer", when: "Deferred calls pile up in a loop.",
		applies: keeper.isOfDefers,
		advice: "A deferred call waits until its function returns. Move the loop's body into a function of its own, " +
			"or make the call at the end of each round.",
	}, {
		id: "stop-timer", when: "Timers or tickers are never stopped.",
		applies: keeper.isOfTimers,
		advice:  "Stop the timer when its work is over: until it fires, the runtime keeps it and all that its function refers to.",
	}, {
		id: "close-body", when: whenUnreleased,
		applies: keeper.isOfConnections,
		advice:  closeBody,
	}, {
		id: "end-goroutine", when: whenEndless,
		applies: func(k keeper) bool { return k.reason == manyGoroutines },
		advice:  endGoroutine,
	}, {
		id: "clear-tail", when: "Pointers are left in a slice's array, outside its length.",
		applies: func(k keeper) bool { return k.reason == staleTail },
		advice: "Clear the elements that you cut off before you shorten the slice, with `clear(s[n:])`, " +
			"or use slices.Delete, which does.",
		edits: []report.Edit{report.EditClearTail},
	}, {
		id: "remake-map", when: "A map that was emptied keeps its tables.",
		applies: func(k keeper) bool {
			return k.reason == emptiedMap || !k.hasHolder() && !k.grows() && k.from(growsMap, 0.8)
		},
		advice: "A map never gives back its tables, not even after clear. When most entries are gone, " +
			"copy the rest into a new map and drop the old one.",
		detail: unlessHeld("These are a map's tables, which never shrink. If most entries have been deleted, " +
			"copy the rest into a new map. If not, bound it."),
	}, {
		id: "clone-piece", when: "A short string or slice keeps a long one alive.",
		applies: func(k keeper) bool {
			const long = 4 << 10
			return k.reason == shortPiece || !k.hasHolder() && k.bytes > long*k.objects && k.from(copiesText, 0.8)
		},
		advice: "Keep a copy of the piece, from strings.Clone or slices.Clone, so that the rest can be freed.",
		detail: unlessHeld("If you keep only a piece of each of these long strings, copy the piece with strings.Clone: " +
			"it keeps all of its string alive. If you keep them whole, bound what holds them."),
		edits: []report.Edit{report.EditClonePiece},
	}, {
		id: "drain-channel", when: "Values wait in a channel.",
		applies: func(k keeper) bool { return k.reason == backlog },
		advice: "Nothing takes the values out as fast as they are sent. Start or speed up the receiver, " +
			"or make the buffer smaller so that senders wait.",
	}, {
		id: "bound-container", when: "A container only grows.",
		applies: func(k keeper) bool { return k.reason == manyEntries && k.grows() || !k.hasHolder() && k.grows() },
		advice: "Unless the program must hold all of this, bound what keeps it: delete or evict entries, " +
			"or process the input as a stream.",
		detail: func(k keeper) string {
			switch at := k.holder.DeletedAt; {
			case !k.hasHolder():
				return ""
			case at.Line > 0:
				return fmt.Sprintf("Entries come faster than %s removes them. See that every path gets there, "+
					"or bound %s by size or age.", at.Position(), k.holder.Name)
			}
			return fmt.Sprintf("Unless the program must hold all of this, remove each entry of %s when its work is over, "+
				"or bound it by size or age.", k.holder.Name)
		},
	}, {
		id: "keep-less", when: "Much memory is live, for any other reason.",
		advice: "If the program needs all of this, store it more compactly or load it in parts. " +
			"If not, drop the last reference to it once it has been used.",
	}}
}

// unlessHeld returns the advice for a case in which only a snapshot could confirm the cause.
func unlessHeld(advice string) func(keeper) string {
	return func(k keeper) string {
		if k.hasHolder() {
			return ""
		}
		return advice
	}
}

// isUnheld reports whether no variable of the program's is known to hold the memory.
func (k keeper) isUnheld() bool { return !k.hasHolder() || k.isRuntimes() }

func (k keeper) isOfContexts() bool {
	return k.reason == uncancelled || !k.hasHolder() && k.from(awaitsCancel, 0.03) || k.isRuntimes() && k.from(makesContext, 0.3)
}

func (k keeper) isOfConnections() bool {
	return k.reason == manyGoroutines && strings.Contains(k.holder.Name, "http.(*persistConn).") ||
		!k.hasHolder() && k.from(under("net/http.(*Transport).dialConn"), 0.5)
}

func (k keeper) isOfDefers() bool {
	return k.reason == deferredCalls || k.isUnheld() && k.from(defers, 0.2)
}

func (k keeper) isOfTimers() bool {
	inTimer := func(h model.Holder) bool { return strings.Contains(h.Name, ".timers") }
	return k.isUnheld() && k.from(makesTimer, 0.3) || k.isRuntimes() && slices.ContainsFunc(k.chain, inTimer)
}

// line returns the line that the user needs: the one to change if that is known, and else the one that allocates.
func (k keeper) line() model.Frame {
	allocating := func(test stackTest) model.Frame {
		stack, _ := k.origin(test)
		return stack.Nearest()
	}
	var lines []model.Frame
	switch {
	case k.isOfContexts():
		lines = append(lines, allocating(makesContext))
	case k.isOfDefers():
		lines = append(lines, k.holder.At, allocating(defers))
	case k.isOfTimers():
		lines = append(lines, allocating(makesTimer))
	case k.reason == manyGoroutines:
		lines = append(lines, k.holder.At)
	case k.reason == emptiedMap:
		lines = append(lines, k.holder.DeletedAt)
	}
	lines = append(lines, k.holder.SetAt, allocating(anyStack), k.holder.At)
	lines = filter(lines, func(f model.Frame) bool { return f.Line > 0 })
	return cmp.Or(append(filter(lines, func(f model.Frame) bool { return f.Yours }), lines...)...)
}

// keeperFinding returns a keeper's finding, after an opening sentence if there is one.
func (e *evidence) keeperFinding(k keeper, opening string) finding {
	f := newFinding(nil)
	if at := k.line(); at.Line > 0 {
		f.At = e.location(at)
	}
	f.Summary, f.Cost = opening, unit.Figure(k.bytes, metric.Bytes, k.basis)+" of memory"
	if k.grows() && (k.moment != model.Peak || e.SnapshotAt(model.Last) == nil) {
		f.Cost += ", and rising"
	}
	f.stake = e.memoryStake(2 * k.bytes) // the heap's goal is twice what is live
	keeperRemedies().advise(&f, k)
	if k.hasHolder() {
		e.sayHolder(&f, k)
	} else {
		e.sayLines(&f, k)
		f.next, f.Edits = step{kind: takeSnapshots}, nil
	}
	return f
}

func (e *evidence) sayLines(f *finding, k keeper) {
	var lines tally[model.Frame]
	for _, o := range k.origins {
		lines.add(o.Stack.Nearest(), float64(o.Bytes))
	}
	for _, o := range k.origins {
		at := o.Stack.Nearest()
		if lines.weights[at] >= k.bytes/20 && len(f.Lines) < 20 {
			f.Lines = append(f.Lines, *e.location(at))
		}
		delete(lines.weights, at)
	}
	where := "This line"
	if len(f.Lines) > 1 {
		var positions []string
		for _, l := range f.Lines[:min(len(f.Lines), 4)] {
			positions = append(positions, l.Position())
		}
		slices.Sort(positions)
		where = "The lines " + strings.Join(positions, ", ")
	} else {
		f.Lines = nil
	}
	f.put(metric.AllocLiveBytes, k.bytes, k.basis)
	f.say("%s allocated ≈%s of what is live.", where, unit.Bytes(k.bytes))
	if k.hasGrowth {
		f.put(metric.AllocLiveGrowth, k.growth, k.basis)
		f.say("In the earlier profile that was ≈%s.", unit.Bytes(k.bytes-k.growth))
	}
}

func (e *evidence) sayHolder(f *finding, k keeper) {
	h := k.holder
	f.Holder = h.Name
	f.put(metric.HeapHeld, k.bytes, k.basis)
	when := map[model.Moment]string{model.Peak: "At the peak", model.Last: "At the end"}[k.moment]
	f.say("%s, %s held %s%s.", when, h.Name, unit.Bytes(k.bytes), k.contents())
	if k.sharer != "" {
		f.say("It shares that with %s, so both must let go.", k.sharer)
	}
	if from, _ := e.GrowthSnapshots(); k.grows() && k.hasGrowth {
		f.put(metric.HeapGrowth, k.growth, k.basis)
		if requests := e.total(metric.LoadRequests); from.Moment == model.LoadStart && requests > 0 {
			f.put(metric.HeapGrowthEach, k.growth/requests, e.metrics[metric.LoadRequests].Basis)
			f.say("It grew by %s under the load, %s for each request.", unit.Bytes(k.growth), unit.Bytes(k.growth/requests))
		} else {
			f.say("It had grown by %s since an earlier snapshot.", unit.Bytes(k.growth))
		}
	}
	if stack, _ := k.origin(anyStack); stack != nil && (f.At == nil || stack.Nearest().Position() != f.At.Position()) {
		f.say("Most was allocated at %s.", stack.Nearest().Position())
	}
}

// contents says what in a holder takes the room, to follow its size.
func (k keeper) contents() string {
	h := k.holder
	entries := func(noun string) string { return unit.Counted(float64(h.Entries), noun) }
	switch k.reason {
	case uncancelled:
		return " in " + entries("context") + " that were not cancelled"
	case deferredCalls:
		return " in " + entries("call")
	case manyGoroutines:
		return " in " + entries("goroutine") + ", most of them at " + h.At.Position()
	case staleTail:
		return " through elements that lie outside the slice's length"
	case emptiedMap:
		return " in the tables of a map with " + entries("entry")
	case shortPiece:
		return ", and used only " + unit.Bytes(float64(h.Used)) + " of it"
	case backlog:
		return " in " + entries("value") + " that nothing had received"
	case manyEntries:
		return " in " + entries("entry")
	}
	return ""
}
