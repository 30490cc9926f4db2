package layout

import (
	"cmp"
	"fmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func (s subject) hasCrashed() bool { return s.Overflow != nil || s.Crash != nil }

// hasFailed reports whether a process ended badly. Ctrl-C is no failure, nor is the signal that ends a server after its load.
func (s subject) hasFailed() bool {
	if s.Signal != "" {
		return s.Signal != "interrupt" && s.Signal != "terminated" && !s.Metrics.Has(metric.LoadRequests)
	}
	return s.hasCrashed() || s.ExitStatus != nil && *s.ExitStatus != 0
}

// failure is the verdict on a process that failed without an explanation. Its figures say how it ended.
func (s subject) failure() []Block {
	if !s.hasFailed() || s.hasCrashed() {
		return nil
	}
	pointer := Prose(Capital(s.ending()) + ". The figures cover what it did until then.")
	return []Block{Verdict{Tone: Bad, Headline: "It failed", Pointer: pointer}}
}

// failures is the verdict on those of several subjects that failed, which no table shows.
func failures(subjects []subject, d depth) []Block {
	failed := where(subjects, subject.hasFailed)
	if len(failed) == 0 {
		return nil
	}
	named := few(d, failed, 6)
	text := list(named, func(s subject) string { return cmp.Or(s.ending(), "a crash") + " in " + s.Name })
	text += when(len(named) < len(failed), fmt.Sprintf(", and %d more", len(failed)-len(named)))
	headline := unit.Counted(float64(len(failed)), "process") + " failed"
	return []Block{Verdict{Tone: Bad, Headline: headline, Joint: ": ", Text: Prose(text)}}
}

// crash says why a process died, if its input shows that.
func (s subject) crash() []Block {
	switch {
	case s.Overflow != nil:
		return []Block{overflow(s.Overflow, s.depth)}
	case s.Crash != nil:
		return []Block{death(s.Crash)}
	}
	return nil
}

// death says what a process died of and at which line.
func death(c *report.Crash) Group {
	var g Group
	var place string
	if c.At != nil {
		place = " at " + c.At.Position()
		g.Blocks = tabulate([]report.Location{*c.At}, noLimit, callRow).blocks()
	}
	const longest = 300 // characters; a panic can have any value
	message := place + phrase(": %s", Cut(c.Message, longest))
	var cause string
	switch c.Kind {
	case model.OutOfMemory:
		cause = "out of memory" + when(c.Killed, ", killed by the kernel") + when(c.Bytes > 0, ", asking for "+size(c.Bytes)) + place
	case model.Panic:
		cause = "a panic" + message
	case model.FatalSignal:
		cause = "a signal" + message
	default:
		cause = "a fatal error" + message
	}
	g.Lead = Verdict{Tone: Bad, Headline: "It died", Joint: ": ", Text: quoting(c.Message, cause)}
	return g
}

// callRow gives a line's position and its text.
func callRow(l report.Location) row {
	source := cmp.Or(l.Source, l.Function)
	return row{
		words("call, innermost first", codeCell(l.Position())).obvious(),
		words("source", codeCell(source)).obvious().clipped(60),
	}
}

// overflow explains a stack that outgrew its limit, with the calls of its recursion.
func overflow(o *report.Overflow, d depth) Group {
	cause := "a goroutine's stack outgrew its limit of " + size(o.Limit) +
		when(o.Depth > 0, ", "+unit.Counted(float64(o.Depth), "call")+" deep")
	g := Group{Lead: Verdict{Tone: Bad, Headline: "It crashed", Joint: ": ", Text: Prose(cause)}}
	if len(o.Repeats) == 0 {
		g.Blocks = []Block{
			Prose("No call repeats in what the log has of the traceback. " +
				"Look in it for a deep recursion or a huge local variable."),
		}
		return g
	}
	calls := tabulate(o.Repeats, d.rows(6), callRow)
	advice := "This call repeats"
	if len(o.Repeats) > 1 {
		advice = "These calls repeat"
	}
	advice += when(o.RoundBytes > 0, ", taking "+size(o.RoundBytes)+" of stack each time")
	advice += ". Give the recursion an end, or a bound on its depth; if the depth is right, make it a loop."
	g.Blocks = []Block{calls, Prose(advice)}
	return g
}
