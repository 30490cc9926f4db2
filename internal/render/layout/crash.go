package layout

import (
	"cmp"

	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// crash says why a process died, if its input shows that.
func (s subject) crash() []Block {
	if s.Overflow == nil {
		return nil
	}
	return []Block{overflow(s.Overflow, s.depth)}
}

// overflow explains a stack that outgrew its limit, with the calls of its recursion.
func overflow(o *report.Overflow, d depth) Group {
	cause := "a goroutine's stack outgrew its limit of " + size(o.Limit) + when(o.Depth > 0, ", "+unit.Counted(float64(o.Depth), "call")+" deep")
	g := Group{Lead: Verdict{Tone: Bad, Headline: "It crashed", Joint: ": ", Text: Prose(cause)}}
	if len(o.Repeats) == 0 {
		g.Blocks = []Block{Prose("No call repeats in what the log has of the traceback. Look in it for a deep recursion or a huge local variable.")}
		return g
	}
	calls := tabulate(o.Repeats, d.rows(6),
		words("calls, innermost first", func(l report.Location) Cell { return codeCell(l.Position()) }).obvious(),
		words("source", func(l report.Location) Cell { return codeCell(cmp.Or(l.Source, l.Function)) }).obvious().clipped(60))
	advice := "This call repeats"
	if len(o.Repeats) > 1 {
		advice = "These calls repeat"
	}
	advice += when(o.RoundBytes > 0, ", taking "+size(o.RoundBytes)+" of stack each time")
	advice += ". Give the recursion an end, or a bound on its depth; if the depth is right, make it a loop."
	g.Blocks = []Block{calls, Prose(advice)}
	return g
}
