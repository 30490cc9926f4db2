package gclog

import (
	"cmp"
	"math"
	"slices"
)

// A process is one run of a program or, until the grouper has joined them, an unbroken part of one.
type process struct {
	source    string
	mixed     bool  // its lines' sources differ, so they name nothing
	restarted bool  // it began with a line that only a starting process prints
	files     []int // in order of time

	cycles      int64 // in the window or not, as are first and last
	first, last cycle
	from, to    int64 // positions of its first and last line, in their files
	now         int64 // ns; the latest time that its lines have told

	gc     cycleStats
	others otherStats
}

// addCycle adds the next cycle.
func (p *process) addCycle(c *cycle, o *Options) {
	if p.cycles == 0 {
		p.first = *c
	}
	if o.includes(c.Start) {
		p.gc.add(c)
		if p.cycles > 0 || c.Number == 1 { // before the first cycle, last is the start of the process
			p.link(c, o)
		}
	}
	p.cycles++
	p.last = *c
	p.now = c.Start
}

// link counts the time since the last cycle, if none is missing between them.
func (p *process) link(c *cycle, o *Options) {
	if c.Number == p.last.Number+1 && !c.untimed && !p.last.untimed && p.last.finish() >= int64(o.From) {
		p.gc.link(&p.last, c)
	}
}

// addOther adds a line that is not a cycle's. One that tells no time is as old as the last that did.
func (p *process) addOther(r *record, o *Options) {
	switch r.kind {
	case schedLine:
		p.now = int64(min(r.of[schedTime], latestStart*1e3)) * 1e6
	case initLine:
		p.now = r.nanos(initStart)
	}
	if o.includes(p.now) {
		p.others.add(r)
	}
}

// restartedBy reports whether a line cannot be this process's, as it is the start of another or follows a crash.
func (p *process) restartedBy(r *record) bool {
	switch r.kind {
	case schedLine:
		return r.of[schedTime] == 0 && (p.cycles > 0 || p.others.snapshots > 0) || p.others.overflow != nil
	case initLine:
		_, again := p.others.inits[r.name]
		beforeLastCycle := p.cycles > 0 && r.nanos(initStart)+r.nanos(initTime) < p.last.Start
		return again || len(p.others.inits) == 0 && beforeLastCycle
	}
	return r.kind == overflowLine && p.others.overflow != nil
}

// append adds a later part of the same process.
func (p *process) append(later *process, o *Options) {
	if later.cycles > 0 {
		if o.includes(later.first.Start) {
			p.link(&later.first, o)
		}
		p.mixed = p.mixed || later.mixed || p.source != later.source
		if later.cycles > p.cycles {
			p.source = later.source
		}
		p.cycles += later.cycles
		p.last = later.last
		p.to = later.to
		p.now = later.now
	}
	for _, file := range later.files {
		if !slices.Contains(p.files, file) {
			p.files = append(p.files, file)
		}
	}
	p.gc.append(&later.gc)
	p.others.append(&later.others)
}

// mayPrecede reports whether nothing rules out that a cycle is a later one of this process.
func (p *process) mayPrecede(c *cycle) bool {
	return p.cycles > 0 && c.Number > p.last.Number && c.globals == p.last.globals && (c.Start >= p.last.Start || c.untimed)
}

// doubt weighs the signs that a cycle which may be this process's is another's: an
// unusual interval, missing cycles, distance in the file, and figures that jump.
// Only its order matters, among the processes that the cycle may belong to.
func (p *process) doubt(c *cycle) float64 {
	skipped := float64(c.Number - p.last.Number)
	usualInterval := float64(p.last.Start-p.first.Start+1e6) / float64(max(p.last.Number-p.first.Number, 1))
	if p.cycles == 1 {
		usualInterval = float64(p.last.Start+1e6) / float64(p.last.Number)
	}
	d := math.Abs(math.Log(float64(max(c.Start-p.last.Start, 0)+1e6) / skipped / max(usualInterval, 1e6)))
	d += math.Log(skipped) + math.Abs(float64(c.percent-p.last.percent))/4
	if c.file == p.last.file {
		d += math.Log1p(math.Abs(float64(c.position - p.last.position)))
	}
	const strongSign = 5
	if c.Procs != p.last.Procs {
		d += strongSign
	}
	if skipped == 1 {
		if c.Trigger < p.last.Live || c.Start+2e6 < p.last.finish() {
			d += strongSign
		}
		if c.Goal > 0 && p.last.Goal > 0 { // a heap seldom jumps
			d += math.Abs(math.Log(float64(c.Goal) / float64(p.last.Goal)))
		}
	}
	return d
}

// compareAges orders processes by where their first lines are.
func compareAges(a, b *process) int {
	return cmp.Or(cmp.Compare(slices.Min(a.files), slices.Min(b.files)), cmp.Compare(a.from, b.from))
}
