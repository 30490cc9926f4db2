package gclog

import (
	"slices"

	"gotoll/internal/input/logtext"
)

// begin starts to look for the rest of a line.
func (f *fileReader) begin(s *stump) {
	s.echo = s.head == f.lastCycle
	f.supersede(s)
	if f.risen < 2 && f.mendUpwards(*s) {
		return
	}
	if s.sure {
		f.scanner.Mark()
	}
	if len(f.batch) >= mostBatch {
		f.flush()
	}
	f.batch = append(f.batch, record{kind: stumpMark, source: s.margin.Name(), glued: !slices.ContainsFunc(s.readings, reading.isFolded)})
	const mostStumps = 64
	if f.stumps = append(f.stumps, s); len(f.stumps) > mostStumps {
		f.abandon(max(slices.IndexFunc(f.stumps, func(s *stump) bool { return !s.sure }), 0))
	}
}

// supersede ends the older stumps of a new one's source. The print lock lets
// a process write one line at a time, so their rest is lost.
func (f *fileReader) supersede(s *stump) {
	for _, older := range f.stumps {
		if older == s {
			return
		}
		if (s.sure || s.family == older.family) && older.margin.Name() == s.margin.Name() {
			older.records = mostRecords + 1
		}
	}
}

// mendUpwards looks above a torn line, where a log that is sorted newest first has its rest.
func (f *fileReader) mendUpwards(s stump) bool {
	s.readings = slices.DeleteFunc(slices.Clone(s.readings), reading.isFolded)
	for line := range f.scanner.Earlier() {
		whole, ended := s.offer(line)
		if whole != nil {
			f.addMended(&s, whole, above)
			return true
		}
		if ended || s.expired() {
			break
		}
	}
	return false
}

// mendOn offers a line to the stumps, newest first, and reports whether it completed one.
func (f *fileReader) mendOn(line logtext.Line) bool {
	for i, s := range slices.Backward(f.stumps) {
		if s.expired() {
			f.abandon(i)
			continue
		}
		switch whole, ended := s.offer(line); {
		case whole != nil:
			f.stumps = slices.Delete(f.stumps, i, i+1)
			f.addMended(s, whole, below)
			return true
		case ended:
			f.abandon(i)
		default:
			f.supersede(s)
		}
	}
	return false
}

func (f *fileReader) addMended(s *stump, whole *reading, rest side) {
	s.family.match(&f.match, whole.text)
	r, _ := f.add(whole.text, s.margin)
	if r.kind == cycleLine {
		f.mended++
	}
	if whole.torn {
		r.rest = rest
	}
}

func (f *fileReader) abandon(i int) {
	if s := f.stumps[i]; s.head[0] != 0 && !s.echo {
		f.stumped++
	}
	f.stumps = slices.Delete(f.stumps, i, i+1)
}
