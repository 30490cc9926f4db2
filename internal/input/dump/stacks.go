package dump

import (
	"cmp"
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
	crashes     crashReader
}

// A goroutine is one block of a dump.
type goroutine struct {
	header
	source         string // the name in its margin
	stack, creator model.Stack
	function       string // awaits its position, on the next line
	isCreator      bool   // that function is in a "created by" line
	garbled        bool   // a position came before any function, as when lines are in reverse

	lastWords  *lastWords // if it is the first after some
	allocating int64      // bytes, if it is in mallocgc
}

// line reports whether a line is part of a dump. Frames count only if one is under way.
func (r *stackReader) line(line logtext.Line, text string, underWay bool) bool {
	h, at := findHeader(text)
	if at < 0 {
		isLastWords := r.crashes.line(text) // which may end as a call does
		if isLastWords {
			r.interrupted = true
		}
		return isLastWords || underWay && r.frame(line, text)
	}
	for before := range strings.SplitSeq(text[:at], `\n`) { // several lines, if they were quoted into one
		r.crashes.line(strings.TrimPrefix(before, `\t`))
	}
	source := logtext.MarginOf(line, at).Name()
	if !strings.Contains(text[at:], ".go:") {
		r.start(h, source)
		return true
	}

	// The whole dump is on this line.
	r.interrupted = true
	for piece := range splitFlattened(text[at:]) {
		line.Text = []byte(piece)
		if h, at := findHeader(piece); at >= 0 {
			r.start(h, cmp.Or(source, logtext.MarginOf(line, at).Name()))
			source = ""
		} else {
			r.frame(line, piece)
		}
	}
	return true
}

// frame reports whether a line that is no header is part of a stack.
func (r *stackReader) frame(line logtext.Line, text string) bool {
	if r.current == nil {
		return false
	}
	isNote := strings.Contains(text, " frames elided...") || strings.Contains(text, "; stack unavailable")
	if r.position(line, text) || r.function(line, text) || isNote {
		r.interrupted = false
		return true
	}
	const longestBlank = 512 // a blank line has its margin
	isBlank := len(text) <= longestBlank && logtext.MarginOf(line, len(text)).Name() == r.current.dump.last.source
	r.interrupted = r.interrupted || !isBlank
	return false
}

// position reads the line of a frame that has its file and line number.
func (r *stackReader) position(line logtext.Line, text string) bool {
	f, at := parsePosition(text)
	if at < 0 {
		return false
	}
	g := r.owner(line, at)
	f.Function, g.function = g.function, ""
	switch {
	case f.Function == "":
		g.garbled = g.garbled || len(g.stack) == 0 && strings.Contains(text, " +0x")
		return false
	case g.isCreator:
		g.creator = model.Stack{f}
	case len(g.stack) < maxFrames:
		g.stack = append(g.stack, f)
	}
	return true
}

// function reads the line of a frame that has its function.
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
		g.function, g.isCreator = function, creates
		g.allocating = cmp.Or(g.allocating, allocationSize(text[at:]))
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
			return p.dump.last
		}
	}
	return r.current.dump.last
}

func (r *stackReader) named(name string) *process {
	if r.current != nil && r.current.dump.last.source == name {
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
func (r *stackReader) start(h header, source string) {
	g := &goroutine{header: h, source: source}
	if g.id != 0 {
		g.lastWords = r.crashes.take()
	}
	leads := g.id == 0 || g.state == "running"
	p := r.named(source)
	switch {
	case p != nil:
		r.current = p
		if p.dump.ids[g.id] || leads && r.interrupted && len(p.dump.ids) > 0 {
			p.nextDump(!leads)
		}
	case r.current == nil || leads || r.current.dump.ids[g.id]:
		r.makeRoom()
		r.current = &process{name: source, dump: newSnapshot()}
		r.processes = append(r.processes, r.current)
	}
	r.current.add(g)
	r.interrupted = false
}

// makeRoom forgets a process if there are too many, and if it can, one that tells little.
func (r *stackReader) makeRoom() {
	if len(r.processes) < maxProcesses {
		return
	}
	i := slices.IndexFunc(r.processes, (*process).tellsLittle)
	if i < 0 {
		i = 0
		r.dropped++
	}
	r.processes = slices.Delete(r.processes, i, i+1)
}

func (r *stackReader) captures() []*model.Capture {
	for _, p := range r.processes {
		p.countLast()
	}
	kept := slices.DeleteFunc(slices.Clone(r.processes), (*process).tellsLittle)
	if len(kept) == 0 && r.current != nil {
		kept = []*process{r.current}
	}
	var captures []*model.Capture
	for _, p := range kept {
		c := p.capture()
		if len(kept) > 1 {
			c.Name = p.name
		}
		if r.dropped > 0 {
			c.Limit("Only the dumps of the last %d processes in the file were kept.", maxProcesses)
		}
		captures = append(captures, c)
	}
	// With GOTRACEBACK=none, or in a short paste, no stack follows a crash.
	if words := r.crashes.pending; words != nil && words.needsNoStack {
		if len(captures) == 0 {
			captures = append(captures, model.NewCapture(model.Dump))
		}
		last := captures[len(captures)-1]
		last.Crash = cmp.Or(last.Crash, &words.Crash)
	}
	return captures
}
