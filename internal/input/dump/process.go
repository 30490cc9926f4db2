package dump

import (
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
	"gotoll/internal/input/goroutines"
)

// A process has printed one dump or more.
type process struct {
	name      string
	*snapshot           // the dump being read
	earlier   *snapshot // the last before it that listed several goroutines
	dumps     int       // how many such there were
	first     int64     // goroutines in the first of them
}

// A snapshot is one dump.
type snapshot struct {
	goroutines.Census
	ids  map[int64]bool
	last *goroutine // not yet counted, as its stack may go on
	// Goroutines without a stack that could be read, and those whose stack breaks off.
	blind, broken int64
}

func newSnapshot() *snapshot { return &snapshot{ids: map[int64]bool{}} }

// lone reports whether a dump is one goroutine's stack, which says nothing of the others.
func (s *snapshot) lone() bool { return len(s.ids) <= 1 }

func (s *snapshot) add(g *goroutine) {
	s.settle()
	if s.last = g; g.id != 0 {
		s.ids[g.id] = true
	}
}

// settle counts the last goroutine.
func (s *snapshot) settle() {
	g := s.last
	if s.last = nil; g == nil || g.id == 0 {
		return
	}
	switch {
	case g.garbled || len(g.stack) == 0 && g.creator == nil && g.state != "running":
		g.stack, g.creator = nil, nil
		s.blind++
	case g.id == 1 && len(g.stack) > 0:
		g.stack = goroutines.OfMain(g.stack)
	case !g.whole() && len(g.stack) > 0:
		s.broken++
	}
	seen := model.Sighting{Sample: model.Sample{Stack: g.stack}, State: g.state, Count: 1, Minutes: g.minutes}
	if g.locked {
		seen.Locked = 1
	}
	if g.leaked {
		seen.Leaked = 1
	}
	s.Add(g.creator, seen)
}

// nextDump ends a dump. If the next is already under way, its first goroutine
// may have been taken for this one's last.
func (p *process) nextDump(underWay bool) {
	next := newSnapshot()
	if underWay && !p.lone() && p.last.state == "running" {
		delete(p.ids, p.last.id)
		next.add(p.last)
		p.last = nil
	}
	if p.settle(); !p.lone() {
		if p.earlier, p.dumps = p.snapshot, p.dumps+1; p.dumps == 1 {
			p.first = p.Alive()
		}
	}
	p.snapshot = next
}

// best returns the last dump, passing over lone stacks.
func (p *process) best() *snapshot {
	if p.lone() && p.earlier != nil {
		return p.earlier
	}
	return p.snapshot
}

func (p *process) capture() *model.Capture {
	s := p.best()
	p.nextDump(false)
	c := s.Capture(model.Dump)
	if s.lone() {
		// How many others there were is not known.
		clear(c.Totals)
		c.Limit("This is the stack of one goroutine, as a panic prints it. For all of them, set GOTRACEBACK=all, send SIGQUIT, or fetch /debug/pprof/goroutine?debug=2.")
	}
	if p.dumps > 1 {
		c.Limit("The file holds %d dumps, and the figures are of the last. Goroutines went from %s in the first to %s.",
			p.dumps, unit.Count(float64(p.first)), unit.Count(float64(s.Alive())))
	}
	if s.blind > 0 {
		c.Limit("The stacks of %s could not be read, so they are counted without a place. If the lines are newest first, reverse them with tac.",
			unit.Counted(float64(s.blind), "goroutine"))
	}
	if s.broken > 0 {
		c.Limit("The stacks of %s break off, so the dump may be cut short and its counts too low. Go itself stops a debug=2 dump at 64 MiB; debug=1 has no such limit.",
			unit.Counted(float64(s.broken), "goroutine"))
	}
	return c
}
