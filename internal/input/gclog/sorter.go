package gclog

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
)

// A sorter tells which process each record is from, in bounded memory.
//
// As records come, it only lengthens runs of cycles that have one source and
// consecutive numbers. Afterwards it joins the runs: first those whose numbers
// meet, which undoes rotation, shuffling and sources that were no names, and
// then those with a gap between them.
type sorter struct {
	options   *Options
	stems     []string // the files' names without what rotation adds
	processes []*process
	recent    map[string][]*process // of this file, by source; the latest to print comes first
	pacers    pacers
	repeats   repeats

	joinAt int // how many processes call for joining
	rows   int // how many cycles each may keep
	added  int // cycles since rows was checked
	err    error
}

const (
	// MaxProcesses is the most processes that the logs of one report may hold.
	MaxProcesses = 5000
	// MaxKept is the most cycles of a process that keep a record of their own. The figures count them all.
	MaxKept = 10_000

	mostRows   = 100_000 // cycles and stretches, of all processes together
	mostRecent = 64
)

func (s *sorter) startFile(name string) {
	s.stems = append(s.stems, rotation.ReplaceAllString(name, ""))
	s.recent, s.pacers = map[string][]*process{}, pacers{}
	s.repeats.startFile()
}

func (s *sorter) add(r *record) {
	switch {
	case s.err != nil:
	case r.kind == pacerLine:
		s.pacers.add(r)
		fallthrough
	case r.kind != cycleLine:
		if !s.repeats.covers(r) {
			s.addOther(r)
		}
	default:
		c := s.pacers.cycle(r)
		if c.file = len(s.stems) - 1; !s.repeats.has(r) {
			s.addCycle(r, &c)
		}
	}
	if len(s.processes) > s.joinAt {
		s.relieve()
	}
}

func (s *sorter) addOther(r *record) {
	recent := s.recent[r.source]
	if len(recent) == 0 || recent[0].restartedBy(r) {
		s.start(r).fresh = len(recent) > 0
	}
	s.recent[r.source][0].addOther(r, s.options)
}

func (s *sorter) addCycle(r *record, c *cycle) {
	recent := s.recent[r.source]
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
	case slices.ContainsFunc(recent, func(p *process) bool { return p.echoedBy(c) }):
		s.repeats.count++
		return
	case len(recent) > 0 && recent[0].cycles == 0 && recent[0].others.overflow == nil:
		p = recent[0]
	default:
		p = s.start(r)
	}
	p.addCycle(c, s.options)
	p.to = r.position
	if s.added++; s.added > MaxKept/2 {
		s.fit()
	}
}

func (s *sorter) start(r *record) *process {
	p := &process{source: r.source, files: []int{len(s.stems) - 1}, from: r.position, to: r.position}
	recent := s.recent[r.source]
	s.processes, s.recent[r.source] = append(s.processes, p), slices.Insert(recent[:min(len(recent), mostRecent-1)], 0, p)
	return p
}

// fit shares out the room for cycles and timelines.
func (s *sorter) fit() {
	const fewestRows = 8
	for s.added = 0; ; s.rows /= 2 {
		total := 0
		for _, p := range s.processes {
			p.gc.fit(s.rows)
			total += len(p.gc.kept) + len(p.gc.earlier.Waypoints) + len(p.gc.timeline.stretches)
		}
		if total <= mostRows || s.rows/2 < fewestRows {
			return
		}
	}
}

// relieve joins runs early. It leaves the gaps as long as it can, as lines that fill them may yet come.
func (s *sorter) relieve() {
	const batch, crowd = 256, 1000
	if s.join(false); len(s.processes) > crowd {
		s.join(true)
	}
	s.joinAt = min(2*len(s.processes), MaxProcesses) + batch
	if len(s.processes) > MaxProcesses {
		s.err = fmt.Errorf("it holds over %d processes, the most that are read; keep the lines of those that matter, as with grep", MaxProcesses)
	}
}

// finish returns the processes, in the order in which they appear.
func (s *sorter) finish() []*process {
	s.join(false)
	s.join(true)
	s.fit()
	slices.SortStableFunc(s.processes, compareAges)
	return s.processes
}

// join appends each run to the one that most likely comes before it.
func (s *sorter) join(gaps bool) {
	slices.SortStableFunc(s.processes, func(a, b *process) int {
		// Those without cycles go last, to find the others whole.
		return cmp.Or(cmp.Compare(min(b.cycles, 1), min(a.cycles, 1)), cmp.Compare(a.first.Number, b.first.Number), compareAges(a, b))
	})
	var joined []*process
	into := map[*process]*process{}
	for _, later := range s.processes {
		var best *process
		least := math.Inf(1)
		for _, p := range joined {
			if later.first.Number == 1 {
				break // nothing comes before it
			}
			if doubt, ok := s.follows(p, later, gaps); ok && doubt < least {
				best, least = p, doubt
			}
		}
		if best == nil {
			joined = append(joined, later)
			continue
		}
		best.append(later, s.options)
		into[later] = best
	}
	s.processes = joined
	for source, recent := range s.recent {
		for i, p := range recent {
			recent[i] = cmp.Or(into[p], p)
		}
		if recent = slices.DeleteFunc(recent, func(p *process) bool { return p.source != source }); len(recent) == 0 {
			delete(s.recent, source)
		} else {
			s.recent[source] = recent
		}
	}
}

// follows reports whether a run may be the next part of a process, and how doubtful that is.
func (s *sorter) follows(p, later *process, gaps bool) (doubt float64, ok bool) {
	if later.cycles == 0 {
		return s.belongs(p, later, gaps)
	}
	c := &later.first
	missing := c.Number - p.last.Number - 1
	if missing > 0 && !gaps || !p.mayPrecede(c) {
		return 0, false
	}
	sameSource, inOrder := p.source == later.source, c.file != p.last.file || c.position > p.last.position
	const tornByRotation, otherSource = 2, 5
	switch {
	case missing == 0 && sameSource:
	case missing == 0 && inOrder:
		doubt = otherSource
	case !inOrder, !sameSource && !p.mixed && !later.mixed && (p.cycles > 1 && later.cycles > 1 || missing > tornByRotation):
		return 0, false
	case missing > tornByRotation && !s.areRotations(p.last.file, c.file):
		return 0, false
	}
	return doubt + p.doubt(c), true
}

// belongs is follows for lines among which there is no cycle.
func (s *sorter) belongs(p, lines *process, now bool) (doubt float64, ok bool) {
	stray := lines.others.lines <= 1 && lines.others.overflow == nil
	if !now || lines.fresh || p.source != lines.source && !stray && !p.mixed ||
		!slices.ContainsFunc(p.files, func(file int) bool { return s.areRotations(file, lines.files[0]) }) {
		return 0, false
	}
	if p.source != lines.source {
		doubt = math.MaxInt32
	}
	return doubt + float64(max(p.from-lines.from, lines.from-p.to, 0)), true
}

// What rotation adds to a file's name: a count, a date or a compression's ending.
var rotation = regexp.MustCompile(`[-_.]?\d{4}-?\d\d-?\d\d[-T_.:\d]*\d|[-_.]?\d{8,}|\.\d+\b|\.(?:gz|zst|zstd|old)$`)

func (s *sorter) areRotations(a, b int) bool { return s.stems[a] == s.stems[b] }
