package dump

import (
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/input/logtext"
)

// Bounds on memory, whatever the text.
const (
	maxProcesses = 100  // with dumps in one file
	maxFrames    = 1000 // of a goroutine; the runtime prints 100
)

// A stackReader reads dumps that list each goroutine. The lines of several
// processes may alternate, so a line goes by the name in its margin, if a header had that name.
type stackReader struct {
	processes   []*process
	current     *process // that of the last header
	interrupted bool     // other text came after the last line of a stack
	dropped     int      // processes for which there was no room
}

// A goroutine is one block of a dump.
type goroutine struct {
	header
	name           string
	stack, creator model.Stack
	function       string // awaits its place
	creates        bool   // that function is the creator
	garbled        bool   // a place came before any function, as when lines are in reverse
}

// line reports whether a line is part of a dump.
func (r *stackReader) line(line logtext.Line, text string) bool {
	h, at := parseHeader(text)
	if at < 0 {
		return r.frame(line, text)
	}
	r.start(&goroutine{header: h, name: logtext.MarginOf(line, at).Name()})
	r.interrupted = false
	return true
}

// frame is line for one that is no header.
func (r *stackReader) frame(line logtext.Line, text string) bool {
	if r.current == nil {
		return false
	}
	if r.place(line, text) || r.function(line, text) || strings.Contains(text, " frames elided...") || strings.Contains(text, "; stack unavailable") {
		r.interrupted = false
		return true
	}
	const longestBlank = 512 // a blank line has its margin
	r.interrupted = r.interrupted || len(text) > longestBlank || logtext.MarginOf(line, len(text)).Name() != r.current.last.name
	return false
}

func (r *stackReader) place(line logtext.Line, text string) bool {
	f, at := parsePlace(text)
	if at < 0 {
		return false
	}
	g := r.owner(line, at)
	f.Function, g.function = g.function, ""
	switch {
	case f.Function == "":
		g.garbled = g.garbled || len(g.stack) == 0 && strings.Contains(text, " +0x")
		return false
	case g.creates:
		g.creator = model.Stack{f}
	case len(g.stack) < maxFrames:
		g.stack = append(g.stack, f)
	}
	return true
}

func (r *stackReader) function(line logtext.Line, text string) bool {
	function, at := parseCreator(text)
	creates := at >= 0
	if !creates {
		function, at = parseCall(text)
	}
	if at < 0 {
		return false
	}
	// What follows a whole stack is not the goroutine's: it may be an ancestor's, or a logger's.
	if g := r.owner(line, at); creates && g.creator == nil || !g.whole() {
		g.function, g.creates = function, creates
	}
	return true
}

// whole reports whether a goroutine's stack has come to its end.
func (g *goroutine) whole() bool {
	if g.creator != nil || len(g.stack) == 0 {
		return g.creator != nil
	}
	outermost := g.stack[len(g.stack)-1].Function
	return outermost == "main.main" || outermost == "runtime.goexit"
}

// owner returns the goroutine whose stack a line goes on with.
func (r *stackReader) owner(line logtext.Line, at int) *goroutine {
	if len(r.processes) > 1 {
		if p := r.named(logtext.MarginOf(line, at).Name()); p != nil {
			return p.last
		}
	}
	return r.current.last
}

func (r *stackReader) named(name string) *process {
	if r.current != nil && r.current.last.name == name {
		return r.current
	}
	if i := slices.IndexFunc(r.processes, func(p *process) bool { return p.name == name }); i >= 0 {
		return r.processes[i]
	}
	return nil
}

// start finds the dump that a goroutine belongs to. Nothing marks a dump's
// start, but none lists a goroutine twice, and each begins with the one that
// was running or with the scheduler's, number 0.
func (r *stackReader) start(g *goroutine) {
	leads := g.id == 0 || g.state == "running"
	switch p := r.named(g.name); {
	case p != nil:
		if r.current = p; p.ids[g.id] || leads && r.interrupted && len(p.ids) > 0 {
			p.nextDump(!leads)
		}
	case r.current == nil || leads || r.current.ids[g.id]:
		r.makeRoom()
		r.current = &process{name: g.name, snapshot: newSnapshot()}
		r.processes = append(r.processes, r.current)
	}
	r.current.add(g)
}

// makeRoom forgets a process if there are too many, and if it can, one that printed no whole dump.
func (r *stackReader) makeRoom() {
	if len(r.processes) < maxProcesses {
		return
	}
	i := slices.IndexFunc(r.processes, func(p *process) bool { return p.best().lone() })
	if i < 0 {
		i, r.dropped = 0, r.dropped+1
	}
	r.processes = slices.Delete(r.processes, i, i+1)
}

func (r *stackReader) captures() []*model.Capture {
	whole := slices.DeleteFunc(slices.Clone(r.processes), func(p *process) bool { return p.best().lone() })
	if len(whole) == 0 && r.current != nil {
		whole = []*process{r.current}
	}
	var captures []*model.Capture
	for _, p := range whole {
		c := p.capture()
		if len(whole) > 1 {
			c.Name = p.name
		}
		if r.dropped > 0 {
			c.Limit("Only the dumps of the last %d processes in the file were kept.", maxProcesses)
		}
		captures = append(captures, c)
	}
	return captures
}
