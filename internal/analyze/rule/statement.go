package rule

import (
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// A statement identifies a go statement, reached from one line of the user's, by the positions of the two.
// It joins the goroutine sites of a bill to those of its capture.
type statement struct{ at, yours string }

func statementOf(g model.GoSite) statement {
	if len(g.Stack) == 0 {
		return statement{}
	}
	return statement{g.Stack[0].Position(), owner(g.Stack)}
}

func statementAt(g *report.Site) statement {
	s := statement{at: g.At.Position()}
	if g.Yours != nil {
		s.yours = g.Yours.Position()
	}
	return s
}

// startedByLibrary reports whether the goroutines of a site are a library's own. Those that
// sync, errgroup and time start are not: they run the user's function, on the user's behalf.
func startedByLibrary(g *report.Site) bool {
	return !g.At.Yours && !hasPrefix(g.At.Function, "sync.", "golang.org/x/sync/", "time.")
}

// sayGoStatement makes a library's go statement the cause of a finding, if it is known.
func (e *evidence) sayGoStatement(f *finding, g *report.Site) {
	if !g.Unplaced {
		f.Cause = &g.At
		f.say("The go statement is in %s, at %s.", model.ShortName(g.At.Function), e.place(f.Cause))
	}
}
