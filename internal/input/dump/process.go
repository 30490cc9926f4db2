package dump

import (
	"cmp"

	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
	"gotoll/internal/input/goroutines"
)

// A process has printed one dump or more.
type process struct {
	name       string
	dump       *snapshot // the one being read
	earlier    *snapshot // the last before it that listed several goroutines
	dumps      int       // how many such there were
	firstAlive int64     // goroutines in the first of them
	crash      *model.Crash
}

// A snapshot is one dump.
type snapshot struct {
	census goroutines.Census
	ids    map[int64]bool
	last   *goroutine // not yet counted, as its stack may go on
	unread model.UnreadStacks
}

func newSnapshot() *snapshot { return &snapshot{ids: map[int64]bool{}} }

// lone reports whether a dump is one goroutine's stack, which says nothing of the others.
func (s *snapshot) lone() bool { return len(s.ids) <= 1 }

func (p *process) add(g *goroutine) {
	p.countLast()
	p.dump.last = g
	if g.id != 0 {
		p.dump.ids[g.id] = true
	}
}

// countLast counts the goroutine that was read last, whose stack is then taken to be complete.
func (p *process) countLast() {
	s, g := p.dump, p.dump.last
	s.last = nil
	if g == nil || g.id == 0 {
		return
	}
	if g.lastWords != nil {
		p.crash = cmp.Or(g.lastWords.crash(g), p.crash)
	}
	seen := model.Sighting{Sample: model.Sample{Stack: g.stack}, State: g.state, Count: 1, Minutes: g.minutes}
	if g.locked {
		seen.Locked = 1
	}
	if g.leaked {
		seen.Leaked = 1
	}
	switch {
	case g.garbled || len(g.stack) == 0 && g.creator == nil && g.state != "running":
		s.unread.Missing++
		seen.Stack = nil
		s.census.Add(nil, seen)
	case g.id == 1 && len(g.stack) > 0:
		seen.Stack = goroutines.OfMain(g.stack)
		s.census.Add(g.creator, seen)
	case !g.whole() && len(g.stack) > 0:
		s.unread.Cut++
		s.census.AddCut(seen)
	default:
		s.census.Add(g.creator, seen)
	}
}

// nextDump ends a dump. If the next is already under way, its first goroutine
// may have been taken for this one's last.
func (p *process) nextDump(underWay bool) {
	var firstOfNext *goroutine
	if underWay && !p.dump.lone() && p.dump.last.state == "running" {
		firstOfNext, p.dump.last = p.dump.last, nil
		delete(p.dump.ids, firstOfNext.id)
	}
	p.countLast()
	if !p.dump.lone() {
		p.earlier = p.dump
		p.dumps++
		if p.dumps == 1 {
			p.firstAlive = p.dump.census.Alive()
		}
	}
	p.dump = newSnapshot()
	if firstOfNext != nil {
		p.add(firstOfNext)
	}
}

// best returns the last dump, passing over lone stacks.
func (p *process) best() *snapshot {
	if p.dump.lone() && p.earlier != nil {
		return p.earlier
	}
	return p.dump
}

// tellsLittle reports whether a process has printed only lone stacks, and none for a crash.
func (p *process) tellsLittle() bool { return p.best().lone() && p.crash == nil }

func (p *process) capture() *model.Capture {
	s := p.best()
	p.nextDump(false)
	c := s.census.Capture(model.Dump)
	c.Crash, c.Unread = p.crash, s.unread
	if s.lone() {
		clear(c.Totals) // how many others there were is not known
		c.Limit("This is the stack of one goroutine, as a panic prints it. " +
			"For all of them, set GOTRACEBACK=all, send SIGQUIT, or fetch /debug/pprof/goroutine?debug=2.")
	}
	if p.dumps > 1 {
		c.Limit("The file holds %d dumps, and the figures are of the last. Goroutines went from %s in the first to %s.",
			p.dumps, unit.Count(float64(p.firstAlive)), unit.Count(float64(s.census.Alive())))
	}
	if s.unread.Missing > 0 {
		c.Limit("The stacks of %s could not be read, so they are counted without a place. "+
			"If the lines are newest first, reverse them with tac.",
			unit.Counted(float64(s.unread.Missing), "goroutine"))
	}
	if s.unread.Cut > 0 {
		c.Limit("The stacks of %s break off, so the dump may be cut short and its counts too low. "+
			"Go itself stops a debug=2 dump at 64 MiB; debug=1 has no such limit.",
			unit.Counted(float64(s.unread.Cut), "goroutine"))
	}
	return c
}
