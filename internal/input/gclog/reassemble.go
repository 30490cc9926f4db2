package gclog

import (
	"slices"

	"gotoll/internal/input/logtext"
)

// Bounds on the work of reassembly. Offering a line to a fragment costs many times as much as matching it.
const (
	maxFragments  = 64      // lines of a file that may await their rest at once
	freeOffers    = 200_000 // for any file
	offersPerLine = 8       // that each line earns, once the file is known to be a log
)

// isOverBudget reports whether reassembly has used up its offers.
func (f *File) isOverBudget() bool { return f.offersLeft <= 0 }

// beginFragment starts to look for the rest of a line.
func (f *File) beginFragment(fr *fragment) {
	fr.echo = fr.cycle == f.lastCycle
	f.expireOlder(fr)
	mayBeNewestFirst := f.risingRun < 2
	if mayBeNewestFirst && f.completeFromAbove(*fr) {
		return
	}
	if fr.certain {
		f.scanner.Mark()
	}
	if len(f.batch) >= maxBatch {
		f.flush()
	}
	torn := !slices.ContainsFunc(fr.candidates, candidate.isFolded)
	f.batch = append(f.batch, record{kind: fragmentStart, source: fr.source, textFollows: torn})
	f.fragments = append(f.fragments, fr)
	if len(f.fragments) > maxFragments {
		doubtful := slices.IndexFunc(f.fragments, func(open *fragment) bool { return !open.certain })
		f.abandon(max(doubtful, 0))
	}
}

// expireOlder ends the older fragments of one's source. The runtime's print
// lock lets a process write one line at a time, so their rest is lost.
func (f *File) expireOlder(fr *fragment) {
	for _, older := range f.fragments {
		if older == fr {
			return
		}
		if (fr.certain || fr.group == older.group) && older.source == fr.source {
			older.recordsSince = maxRecordsBetween + 1
		}
	}
}

// completeFromAbove looks above a torn line, where a log that is sorted newest first has its rest.
func (f *File) completeFromAbove(fr fragment) bool {
	fr.candidates = slices.DeleteFunc(slices.Clone(fr.candidates), candidate.isFolded)
	for line := range f.scanner.Earlier() {
		f.offersLeft--
		whole, ended := fr.offer(line)
		if whole != nil {
			f.addReassembled(&fr, whole, above)
			return true
		}
		if ended || fr.expired() || f.isOverBudget() {
			break
		}
	}
	return false
}

// continueFragments offers a line to the fragments, newest first, and reports whether it completed one.
func (f *File) continueFragments(line logtext.Line) bool {
	for i, fr := range slices.Backward(f.fragments) {
		if fr.expired() || f.isOverBudget() {
			f.abandon(i)
			continue
		}
		f.offersLeft--
		whole, ended := fr.offer(line)
		switch {
		case whole != nil:
			f.fragments = slices.Delete(f.fragments, i, i+1)
			f.addReassembled(fr, whole, below)
			return true
		case ended:
			f.abandon(i)
		default:
			f.expireOlder(fr)
		}
	}
	return false
}

func (f *File) addReassembled(fr *fragment, whole *candidate, rest direction) {
	fr.group.match(&f.match, whole.text)
	r, _ := f.add(whole.text, fr.margin)
	if r.kind == cycleLine {
		f.reassembled++
	}
	if whole.torn {
		r.rest = rest
	}
}

func (f *File) abandon(i int) {
	if fr := f.fragments[i]; fr.cycle.number != 0 && !fr.echo {
		f.orphanStarts++
	}
	f.fragments = slices.Delete(f.fragments, i, i+1)
}
