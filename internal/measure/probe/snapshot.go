package probe

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"unsafe"

	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
)

// A Snapshot is a copy of a process's counters.
type Snapshot struct {
	header  *tollFixed
	words   []uint64 // the whole file, with the ring left zero
	entries map[uint16][]entry
	places  map[uint64]entry
	tallies map[Window][]entry

	// Window is the one that gotoll opens.
	Window Window
	before *Snapshot // as in Counters
}

// An entry is a tollEntry with its key and value.
type entry struct {
	ref        uint64
	kind       uint16
	key, value []uint64
}

// view returns the words at the start of a key or value as a struct of the
// layout, and the rest. Words that are too few give a zero struct.
func view[T any](words []uint64) (*T, []uint64) {
	var zero T
	n := int(unsafe.Sizeof(zero) / 8)
	if len(words) < n {
		return &zero, nil
	}
	return (*T)(unsafe.Pointer(&words[0])), words[n:]
}

func bytesOfWords(words []uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), len(words)*8)
}

// Snapshot copies the counters.
func (c *Counters) Snapshot() (*Snapshot, error) {
	// Buckets first: whatever they lead to was complete before they were read.
	var buckets, passing [tollBuckets]tollRef
	_, err := c.file.ReadAt(bytesOf(&buckets), int64(unsafe.Offsetof(tollHeader{}.buckets)))
	if err == nil && c.before != nil {
		_, err = c.file.ReadAt(bytesOf(&passing), int64(unsafe.Offsetof(tollHeader{}.passingBuckets)))
	}
	if err != nil {
		return nil, err
	}
	h, err := c.header()
	if err != nil {
		return nil, err
	}
	first, used := int64(unsafe.Sizeof(tollHeader{})), min(int64(h.used), c.capacity)
	if used < first {
		return nil, errors.New("the process has no counters")
	}
	parts := [][2]int64{{first, used}}
	if c.before != nil {
		parts = append(parts, [2]int64{c.capacity / 2, min(max(int64(h.passingUsed), used, c.capacity/2), c.capacity)})
	}
	words := make([]uint64, parts[len(parts)-1][1]/8)
	for _, part := range parts {
		if _, err := c.file.ReadAt(bytesOfWords(words[part[0]/8:part[1]/8]), part[0]); err != nil {
			return nil, err
		}
	}
	s, err := newSnapshot(h, append(buckets[:], passing[:]...), words)
	if err == nil {
		s.Window, s.before = c.window, c.before
	}
	return s, err
}

// newSnapshot indexes a copy of a file. A stray write in the program may have changed any word of it.
func newSnapshot(h *tollFixed, buckets []tollRef, words []uint64) (*Snapshot, error) {
	s := &Snapshot{
		header: h, words: words,
		entries: map[uint16][]entry{}, places: map[uint64]entry{}, tallies: map[Window][]entry{},
	}
	// A full disk can leave a process without its marker.
	if m := s.marker(); m != "" && !strings.HasPrefix(m, markerSign()+layoutVersion()) {
		return nil, ErrOtherLayout
	}
	s.index(buckets)
	return s, nil
}

func (s *Snapshot) marker() string { return s.text(uint64(s.header.marker)) }

// index sorts the entries by kind, each in the order that the process made them.
func (s *Snapshot) index(buckets []tollRef) {
	var refs []tollRef
	for _, ref := range buckets {
		// The bound ends a chain that a stray write has made into a loop.
		for ; s.entry(uint64(ref)).kind != 0 && len(refs) < len(s.words)/8; ref = s.head(uint64(ref)).next {
			refs = append(refs, ref)
		}
	}
	slices.Sort(refs)
	for _, ref := range slices.Compact(refs) {
		switch e := s.entry(uint64(ref)); {
		case e.kind == tollKindPlace:
			s.places[e.key[0]] = e
		case e.kind == tollKindTally && len(e.key) == 3:
			s.tallies[Window(e.key[1])] = append(s.tallies[Window(e.key[1])], e)
		case e.kind != tollKindText:
			s.entries[e.kind] = append(s.entries[e.kind], e)
		}
	}
}

func (s *Snapshot) head(ref uint64) *tollEntry {
	head, _ := view[tollEntry](s.words[min(ref, uint64(len(s.words))):])
	return head
}

// entry returns the entry at ref, or one of kind zero if there is no whole one.
func (s *Snapshot) entry(ref uint64) entry {
	head := s.head(ref)
	key := ref + uint64(unsafe.Sizeof(*head)/8)
	value := key + uint64(head.keys)
	end := value + uint64(head.values)
	if head.keys == 0 || end > uint64(len(s.words)) {
		return entry{}
	}
	return entry{ref, head.kind, s.words[key:value], s.words[value:end]}
}

func (s *Snapshot) text(ref uint64) string {
	e := s.entry(ref)
	if e.kind != tollKindText || len(e.key) != 2 {
		return ""
	}
	return textOf(e.value, e.key[1])
}

func textOf(words []uint64, length uint64) string {
	text := bytesOfWords(words)
	return string(text[:min(length, uint64(len(text)))])
}

// frames returns the calls that a PC stands for, and the bytes of the stack frame that they share.
func (s *Snapshot) frames(pc uint64) (frames []tollFrame, bytes uint64) {
	size, rest := view[uint64](s.places[pc].value)
	for len(rest) > 0 {
		var f *tollFrame
		f, rest = view[tollFrame](rest)
		frames = append(frames, *f)
	}
	return frames, *size
}

// Command returns the first of the process's arguments.
func (s *Snapshot) Command() string { return s.text(uint64(s.header.name)) }

// Probes returns the probes that the process was built with.
func (s *Snapshot) Probes() []model.Probe { return activeProbes(s.marker()) }

// Binary returns what the process says of its source.
func (s *Snapshot) Binary() origin.Binary {
	file := func(pc uint64) string {
		frames, _ := s.frames(pc)
		if len(frames) == 0 {
			return ""
		}
		return s.text(frames[len(frames)-1].file)
	}
	b := origin.Binary{RuntimeFile: file(s.header.runtimeMain), MainFile: file(s.header.mainMain)}
	const sentinel = 16 // bytes that the go command puts at each end
	if text := s.text(uint64(s.header.build)); len(text) > 2*sentinel {
		if info, err := debug.ParseBuildInfo(text[sentinel : len(text)-sentinel]); err == nil {
			b.Build = *info
		}
	}
	return b
}

// Matches reports whether symbols are those of the process's executable.
func (s *Snapshot) Matches(symbols *Symbols) bool {
	return symbols.textEnd-symbols.text == s.header.textEnd-s.header.text
}

// A Bench is a benchmark's result, summed over its repeats. In a census, its trial of one iteration is another.
type Bench struct {
	Name    string
	Windows []Window
	sum     tollBench
}

// Benchmarks returns the benchmarks that the process finished, in order.
func (s *Snapshot) Benchmarks() []*Bench {
	var all []*Bench
	byName := map[string]*Bench{}
	for _, e := range s.entries[tollKindBench] {
		run, rest := view[tollBench](e.value)
		name := textOf(rest, run.nameLength)
		key := name
		if s.header.census != 0 {
			key = fmt.Sprint(name, " ", run.iterations)
		}
		b := byName[key]
		if b == nil {
			b = &Bench{Name: name}
			byName[key] = b
			all = append(all, b)
		}
		b.Windows = append(b.Windows, Window(e.key[0]))
		b.sum.iterations += run.iterations
		b.sum.wall += run.wall
		b.sum.cpu += run.cpu
		b.sum.allocBytes += run.allocBytes
		b.sum.allocObjects += run.allocObjects
		b.sum.gauge, b.sum.procs = run.gauge, run.procs
	}
	return all
}
