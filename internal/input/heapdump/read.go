package heapdump

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
)

// The kinds of record, as runtime/heapdump.go numbers them.
const (
	tagEnd = iota
	tagObject
	tagOtherRoot
	tagType
	tagGoroutine
	tagFrame
	tagParams
	tagFinalizer
	tagItab
	tagThread
	tagMemStats
	tagQueuedFinalizer
	tagData
	tagBSS
	tagDefer
	tagPanic
	tagProfile
	tagAllocSample
)

const header = "go1.7 heap dump\n"

// ErrDamaged says that a dump is cut short or has a form that is not known.
var ErrDamaged = errors.New("the heap dump is cut short or damaged")

// A reader fills a graph from a dump.
type reader struct {
	*Graph
	cursor
	arenaStart, arenaEnd uint64            // between which all objects lie
	functions            map[uint64]string // by entry
}

// Read reads a dump that is followed by the probe's samples, and ends in a number. The graph goes on reading from the file.
func Read(file io.ReaderAt, image Image, number uint64) (*Graph, error) {
	g := &Graph{image: image, itabs: map[uint64]uint64{}, contents: window{file: file}}
	r := &reader{Graph: g, cursor: cursor{window{file: file}, int64(len(header))}, functions: map[uint64]string{}}
	if string(r.from(0)[:len(header)]) != header {
		return nil, ErrDamaged
	}
	for tag := r.number(); tag != tagEnd; tag = r.number() {
		if err := r.record(tag); err != nil {
			return nil, err
		}
	}
	for address := r.number(); address != 0; address = r.number() {
		g.Samples = append(g.Samples, Sample{address, r.number()})
	}
	if r.number() != number || r.short {
		return nil, ErrDamaged
	}
	g.link()
	return g, nil
}

func (r *reader) record(tag uint64) error {
	switch tag {
	case tagObject:
		return r.object()
	case tagParams:
		r.skip(2)
		r.arenaStart, r.arenaEnd = r.number(), r.number()
		r.cursor.contents()
		r.cursor.contents()
		r.skip(1)
	case tagItab:
		itab := r.number()
		r.itabs[itab] = r.number()
	case tagGoroutine:
		r.Goroutines = append(r.Goroutines, Goroutine{Address: r.number()})
		r.skip(7)
		r.cursor.contents()
		r.skip(4)
	case tagFrame:
		return r.frame()
	case tagDefer:
		d := Deferral{Record: r.number()}
		r.skip(2)
		d.PC, d.Closure = r.number(), r.number()
		r.Deferrals = append(r.Deferrals, d)
		r.skip(2)
	case tagData, tagBSS:
		b := Block{Address: r.number()}
		b.at, b.Size = r.cursor.contents()
		b.Pointers = r.pointers()
		r.Segments = append(r.Segments, b)
	case tagThread:
		r.Threads = append(r.Threads, r.number())
		r.skip(2)
	case tagFinalizer, tagQueuedFinalizer:
		if object := r.number(); tag == tagQueuedFinalizer {
			r.Finalizers = append(r.Finalizers, object)
		}
		r.Finalizers = append(r.Finalizers, r.number())
		r.skip(3)
	default:
		return r.passOver(tag)
	}
	return nil
}

// passOver reads a record that tells nothing of what holds what.
func (r *reader) passOver(tag uint64) error {
	const memStatsFields = 24 + 256 + 1
	switch tag {
	case tagOtherRoot:
		r.cursor.contents()
		r.skip(1)
	case tagType:
		r.skip(2)
		r.cursor.contents()
		r.skip(1)
	case tagMemStats:
		r.skip(memStatsFields)
	case tagPanic:
		r.skip(6)
	case tagProfile:
		r.skip(2)
		for calls := r.number(); calls > 0 && !r.short; calls-- {
			r.cursor.contents()
			r.cursor.contents()
			r.skip(1)
		}
		r.skip(2)
	case tagAllocSample:
		r.skip(2)
	default:
		return fmt.Errorf("%w: it has a record of kind %d", ErrDamaged, tag)
	}
	return nil
}

// pointers reads a list of offsets, and returns them in words.
func (r *reader) pointers() (offsets []uint32) {
	for r.number() != 0 {
		offsets = append(offsets, uint32(r.number()/WordSize))
	}
	return offsets
}

func (r *reader) frame() error {
	f := Frame{Block: Block{Address: r.number()}}
	r.skip(2)
	f.at, f.Size = r.cursor.contents()
	f.Entry, f.PC = r.number(), r.number()
	r.skip(1)
	if name, known := r.functions[f.Entry]; known {
		f.Function = name
		r.cursor.contents()
	} else {
		f.Function = r.text()
		r.functions[f.Entry] = f.Function
	}
	f.Pointers = r.pointers()
	if len(r.Goroutines) == 0 {
		return ErrDamaged
	}
	g := &r.Goroutines[len(r.Goroutines)-1]
	g.Frames = append(g.Frames, f)
	return nil
}

// object adds an object and its edges. Until link, those have the halves of an address in To and Within.
func (r *reader) object() error {
	b := Block{Address: r.number()}
	b.at, b.Size = r.cursor.contents()
	if b.Size == 0 || r.objects.len() > math.MaxUint32-64 || r.edges.len() > math.MaxUint32/2 {
		return fmt.Errorf("%w, or has billions of objects", ErrDamaged)
	}
	r.place(b.Address, b.Size)
	r.add(r.Compress(r.Word(&b, b.Address)))
	for r.number() != 0 {
		offset := r.number()
		at := b.Address + offset
		before, target := r.Word(&b, at-WordSize), r.Word(&b, at)
		if r.arenaStart <= target && target < r.arenaEnd {
			if r.arenaStart <= before && before < r.arenaEnd {
				before = 0 // it is no type, and there is no need to look
			}
			r.edges.add(Edge{
				Offset: uint32(offset / WordSize), To: Object(target >> 32), Within: uint32(target),
				Before: r.Compress(before), After: Word(min(r.Word(&b, at+WordSize), MostNumber)),
			})
		}
	}
	return nil
}

// add adds an object, whose edges are to follow.
func (g *Graph) add(head Word) { g.objects.add(object{uint32(g.edges.len()), head}) }

// place makes the next object's slot the last of a run. A run passes over a few free slots, but never over another span.
func (r *reader) place(address, size uint64) {
	const pageSize, mostFree = 8 << 10, 8
	if n := len(r.runs); n > 0 {
		last := &r.runs[n-1]
		gap := address - (last.address + uint64(last.n)*size)
		if last.size == size && gap < pageSize && gap%size == 0 && gap/size <= mostFree {
			for range gap / size {
				r.add(free)
			}
			last.n += Object(gap/size) + 1
			return
		}
	}
	r.runs = append(r.runs, run{address, size, Object(r.objects.len()), 1})
}

// link turns the address in each edge into an object.
func (g *Graph) link() {
	g.add(free)
	for i, r := range g.runs {
		for Object(len(g.runAt)*runStride) < r.first+r.n {
			g.runAt = append(g.runAt, uint32(i))
		}
	}
	g.byAddress = slices.SortedFunc(slices.Values(g.runs), func(a, b run) int { return cmp.Compare(a.address, b.address) })
	var linking sync.WaitGroup
	for _, page := range g.edges.pages {
		linking.Go(func() {
			for i, e := range page {
				to, within := g.Find(uint64(e.To)<<32 | uint64(e.Within))
				page[i].To, page[i].Within = to, uint32(within)
			}
		})
	}
	linking.Wait()
}
