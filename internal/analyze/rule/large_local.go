package rule

import (
	"cmp"
	"slices"

	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

func largeLocal() Rule {
	return Rule{
		ID: LargeLocal, Fires: "a local array or make is too big for the stack, or costs much to zero",
		Help: Help{
			Mechanism: "A value that does not escape still goes on the heap if it is too large: over 64 KiB for " +
				"make, new and &T{}, and over 128 KiB for a declared variable (10 MiB before Go 1.24). Above 32 KiB " +
				"an allocation also bypasses the processor's own cache of free slots, and takes the heap's lock. A " +
				"large value that does fit on the stack is zeroed each time its line runs, however little of it is " +
				"used. The finding gives your toolchain's limit.",
			Threshold: "Allocating the value takes 3% of the CPU, or zeroing it takes 6%.",
			Before:    "func sum(r io.Reader) uint32 {\n\tbuf := make([]byte, 1<<20)\n\t…\n}",
			After:     "func sum(r io.Reader, buf []byte) uint32 { // the caller keeps buf\n\t…\n}",
			Leave:     "When each call needs the whole value, freshly zeroed.",
		},
		Remedies: localRemedies().describe(),
		needs:    []need{needStacks, needSource, needText}, find: findLargeLocals,
	}
}

func localRemedies() remedies[model.Local] {
	return remedies[model.Local]{{
		id: "shrink-local", when: "The value is on the stack, and zeroing it costs much.",
		applies: func(l model.Local) bool { return l.OnStack },
		advice:  "Make it no larger than is used, or reuse one and clear only the part that was.",
	}, {
		id: "reuse-local", when: "The value is too large for the stack.",
		advice: "Reuse one: take it from the caller or from a sync.Pool. If a small part is enough, make it no " +
			"larger than that.",
	}}
}

// zeroedBytes is the size from which zeroing costs more than a sync.Pool's Get and Put.
const zeroedBytes = 4 << 10

func findLargeLocals(e *evidence) (found []finding) {
	for _, line := range e.unexplained() {
		facts := e.facts(line.At)
		if len(facts.Locals) == 0 {
			continue
		}
		local := slices.MaxFunc(facts.Locals, func(a, b model.Local) int { return cmp.Compare(a.Bytes, b.Bytes) })
		size := unit.Bytes(float64(local.Bytes))
		c := e.costAt(line, direct)
		tooLarge := slices.IndexFunc(facts.Escapes, func(e model.Escape) bool { return e.Cause == model.CauseTooLarge })

		var f finding
		switch {
		case tooLarge >= 0 && e.isCostly(c, worthwhile):
			f = e.explain(line.At)
			e.costs(&f, c)
			f.Why = facts.Escapes[tooLarge].Reason + "."
			limit := unit.Bytes(float64(local.StackLimit))
			if size == limit {
				size = "just over " + size
			}
			f.say("`%s` takes %s, and %s keeps at most %s of its kind on the stack. The line allocates %s.",
				local.Name, size, e.GoVersion, limit, e.amount(c))
		case local.OnStack && local.Bytes >= zeroedBytes && e.matters(c.own, 2*worthwhile):
			f = e.explain(line.At)
			f.costsOwnWork(c.own)
			f.say("`%s` fits on the stack, but all of its %s are written each time that the line runs.", local.Name, size)
		default:
			continue
		}
		localRemedies().advise(&f, local)
		found = append(found, f)
	}
	return found
}
