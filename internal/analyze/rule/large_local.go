package rule

import (
	"fmt"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

func largeLocal() Rule {
	return Rule{
		ID: "large-local", Fires: "a local array or make is too big for the stack, or costs much to zero",
		Help: Help{
			Mechanism: "A value that does not escape still goes on the heap if it is too large: over 64 KiB for make, new and &T{}, and for a declared " +
				"variable over 128 KiB (10 MiB before Go 1.24). Above 32 KiB an allocation also bypasses the P's cache and takes the heap's lock. " +
				"A large value that does fit is zeroed each time its line runs, however little of it is used. The finding gives your toolchain's limit.",
			Threshold: "Allocating the value takes 3% of the CPU, or zeroing it 6%.",
			Before:    "func sum(r io.Reader) uint32 {\n\tbuf := make([]byte, 1<<20)\n\t…\n}",
			After:     "func sum(r io.Reader, buf []byte) uint32 { // the caller keeps buf\n\t…\n}",
			Leave:     "When each call needs the whole value, freshly zeroed.",
		},
		lacks: all(needsSites, needsSource), find: findLargeLocals,
	}
}

// zeroedBytes is the size from which zeroing is dearer than a sync.Pool's Get and Put.
const zeroedBytes = 4 << 10

func findLargeLocals(e *evidence) (found []finding) {
	for _, line := range e.open() {
		facts := e.facts(line.At)
		if len(facts.Locals) == 0 {
			continue
		}
		local := slices.MaxFunc(facts.Locals, func(a, b model.Local) int { return int(a.Bytes - b.Bytes) })
		size, c := unit.Bytes(float64(local.Bytes)), e.costAt(line, func(s model.Stack) bool { return callee(s) == "" })
		tooLarge := slices.IndexFunc(facts.Escapes, func(e model.Escape) bool { return e.TooLarge })
		switch {
		case tooLarge >= 0 && e.stake(c, worthwhile) > 0:
			f := e.explain(line.At, e.stake(c, worthwhile))
			e.costs(&f, c)
			f.Why = facts.Escapes[tooLarge].Reason + "."
			limit := unit.Bytes(float64(local.StackLimit))
			if size == limit {
				size = "just over " + size
			}
			f.Summary = fmt.Sprintf("`%s` takes %s, and %s keeps at most %s of its kind on the stack. The line allocates %s.", local.Name, size, e.GoVersion, limit, e.amount(c))
			f.Action = "Reuse one: take it from the caller or from a sync.Pool. If a small part is enough, make it no larger than that."
			found = append(found, f)
		case local.OnStack && local.Bytes >= zeroedBytes && e.matters(c.own, 2*worthwhile):
			f := e.explain(line.At, c.own)
			f.put(metric.OwnShare, c.own, metric.Sampled)
			f.Cost = "≈" + unit.Percent(c.own) + " of CPU"
			f.Summary = fmt.Sprintf("`%s` fits on the stack, but all of its %s are written each time that the line runs.", local.Name, size)
			f.Action = "Make it no larger than is used, or reuse one and clear only the part that was."
			found = append(found, f)
		}
	}
	return found
}
