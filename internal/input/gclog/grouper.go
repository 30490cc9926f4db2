package gclog

import (
	"cmp"
	"math"
	"regexp"
	"slices"

	"gotoll/internal/input/limit"
)

// A grouper tells which process each record is from, in bounded memory.
//
// As records come, it only lengthens runs of cycles that have one source and
// consecutive numbers. Afterwards it joins the runs: first those whose numbers
// meet, which undoes rotation, shuffling and sources that were no names, and
// then those with a gap between them.
type grouper struct {
	options    *Options
	stems      []string // the files' names without what rotation adds
	processes  []*process
	recent     map[string][]*process // of this file, by source; the latest to print comes first
	pacerLines pacerLines
	seen       duplicates

	joinAt      int // how many processes call for joining
	rows        int // how many cycles, and how many buckets of time, each may keep
	cyclesAdded int // since the processes were last trimmed to that
	err         error
}

const (
	maxProcesses  = 5000    // in the logs of one report
	maxKeptCycles = 10_000  // of a process, that keep a record of their own; the figures count them all
	maxRows       = 100_000 // cycles and buckets, of all processes together
	maxRecent     = 64      // processes of one source that a line is tried with
)

func (g *grouper) startFile(name string) {
	g.stems = append(g.stems, rotation.ReplaceAllString(name, ""))
	g.recent, g.pacerLines = map[string][]*process{}, pacerLines{}
	clear(g.seen.repeating)
}

func (g *grouper) add(r *record) {
	if g.err != nil {
		return
	}
	if r.kind == pacerLine {
		g.pacerLines.add(r)
	}
	if r.kind == cycleLine {
		c := g.pacerLines.cycle(r)
		c.file = len(g.stems) - 1
		if !g.seen.check(r, c.file) {
			g.addCycle(r, &c)
		}
	} else if !g.seen.repeating[r.source] { // a line among duplicate cycles is a duplicate too
		g.addOther(r)
	}
	if len(g.processes) > g.joinAt {
		g.joinEarly()
	}
}

func (g *grouper) addOther(r *record) {
	recent := g.recent[r.source]
	if len(recent) == 0 || recent[0].restartedBy(r) {
		g.start(r).restarted = len(recent) > 0
	}
	g.recent[r.source][0].addOther(r, g.options)
}

// addCycle gives a cycle to the recent process that it most likely continues, or else to a new one.
func (g *grouper) addCycle(r *record, c *cycle) {
	recent := g.recent[r.source]
	best := -1
	for i, p := range recent {
		if p.last.Number+1 == c.Number && p.mayPrecede(c) && (best < 0 || p.doubt(c) < recent[best].doubt(c)) {
			best = i
		}
	}
	var p *process
	switch {
	case best >= 0:
		p = recent[best]
		copy(recent[1:], recent[:best])
		recent[0] = p
	case slices.ContainsFunc(recent, func(p *process) bool { return p.hasCycle(c) }):
		g.seen.count++
		return
	case len(recent) > 0 && recent[0].cycles == 0 && recent[0].others.overflow == nil:
		p = recent[0]
	default:
		p = g.start(r)
	}
	p.addCycle(c, g.options)
	p.to = r.position
	g.cyclesAdded++
	if g.cyclesAdded > maxKeptCycles/2 {
		g.trim()
	}
}

// start begins a process at a record.
func (g *grouper) start(r *record) *process {
	p := &process{source: r.source, files: []int{len(g.stems) - 1}, from: r.position, to: r.position}
	recent := g.recent[r.source]
	g.processes = append(g.processes, p)
	g.recent[r.source] = slices.Insert(recent[:min(len(recent), maxRecent-1)], 0, p)
	return p
}

// trim shares out the room for cycles and timelines.
func (g *grouper) trim() {
	const fewestRows = 8
	g.cyclesAdded = 0
	for ; ; g.rows /= 2 {
		total := 0
		for _, p := range g.processes {
			p.gc.trim(g.rows)
			total += len(p.gc.kept) + len(p.gc.earlier.Waypoints) + len(p.gc.timeline.buckets)
		}
		if total <= maxRows || g.rows/2 < fewestRows {
			return
		}
	}
}

// joinEarly joins runs early. It leaves the gaps as long as it can, as lines that fill them may yet come.
func (g *grouper) joinEarly() {
	const batch, crowd = 256, 1000
	g.join(withoutGaps)
	if len(g.processes) > crowd {
		g.join(acrossGaps)
	}
	g.joinAt = min(2*len(g.processes), maxProcesses) + batch
	if len(g.processes) > maxProcesses {
		g.err = limit.Errorf("it holds over %d processes, the most that are read; "+
			"keep the lines of those that matter, as with grep", maxProcesses)
	}
}

// finish returns the processes, in the order in which they appear.
func (g *grouper) finish() []*process {
	g.join(withoutGaps)
	g.join(acrossGaps)
	g.trim()
	slices.SortStableFunc(g.processes, compareAges)
	return g.processes
}

// Whether join may join runs between which cycles are missing.
const withoutGaps, acrossGaps = false, true

// join appends each run to the one that most likely comes before it.
func (g *grouper) join(gaps bool) {
	slices.SortStableFunc(g.processes, func(a, b *process) int {
		// Those without cycles go last, to find the others whole.
		haveCycles := cmp.Compare(min(b.cycles, 1), min(a.cycles, 1))
		return cmp.Or(haveCycles, cmp.Compare(a.first.Number, b.first.Number), compareAges(a, b))
	})
	var joined []*process
	into := map[*process]*process{}
	for _, later := range g.processes {
		var best *process
		least := math.Inf(1)
		for _, p := range joined {
			if later.first.Number == 1 {
				break // nothing comes before it
			}
			if doubt, ok := g.mayFollow(p, later, gaps); ok && doubt < least {
				best, least = p, doubt
			}
		}
		if best == nil {
			joined = append(joined, later)
			continue
		}
		best.append(later, g.options)
		into[later] = best
	}
	g.processes = joined
	for source, recent := range g.recent {
		for i, p := range recent {
			recent[i] = cmp.Or(into[p], p)
		}
		recent = slices.DeleteFunc(recent, func(p *process) bool { return p.source != source })
		if len(recent) == 0 {
			delete(g.recent, source)
		} else {
			g.recent[source] = recent
		}
	}
}

// mayFollow reports whether a run may be the next part of a process, and how doubtful that is.
func (g *grouper) mayFollow(p, later *process, gaps bool) (doubt float64, ok bool) {
	if later.cycles == 0 {
		return g.mayBelong(p, later, gaps)
	}
	c := &later.first
	missing := c.Number - p.last.Number - 1
	if missing > 0 && !gaps || !p.mayPrecede(c) {
		return 0, false
	}
	const (
		tornByRotation = 2 // cycles that may be lost where one file ends and the next begins
		otherSource    = 5 // the doubt that a change of name adds
	)
	sameSource := p.source == later.source
	inOrder := c.file != p.last.file || c.position > p.last.position
	// Two names part two processes, unless a run shows that its prefix is no name.
	namesDiffer := !sameSource && !p.mixed && !later.mixed
	switch {
	case missing == 0 && sameSource:
	case missing == 0 && inOrder:
		doubt = otherSource
	case !inOrder, namesDiffer && (p.cycles > 1 && later.cycles > 1 || missing > tornByRotation):
		return 0, false
	case missing > tornByRotation && !g.areRotations(p.last.file, c.file):
		return 0, false
	}
	return doubt + p.doubt(c), true
}

// mayBelong is mayFollow for lines among which there is no cycle. They are joined last, with the gaps.
func (g *grouper) mayBelong(p, lines *process, gaps bool) (doubt float64, ok bool) {
	stray := lines.others.lines <= 1 && lines.others.overflow == nil
	if !gaps || lines.restarted || p.source != lines.source && !stray && !p.mixed ||
		!slices.ContainsFunc(p.files, func(file int) bool { return g.areRotations(file, lines.files[0]) }) {
		return 0, false
	}
	if p.source != lines.source {
		doubt = math.MaxInt32
	}
	return doubt + float64(max(p.from-lines.from, lines.from-p.to, 0)), true
}

// What rotation adds to a file's name: a count, a date or a compression's ending.
var rotation = regexp.MustCompile(`[-_.]?\d{4}-?\d\d-?\d\d[-T_.:\d]*\d|[-_.]?\d{8,}|\.\d+\b|\.(?:gz|zst|zstd|old)$`)

func (g *grouper) areRotations(a, b int) bool { return g.stems[a] == g.stems[b] }
