package exectrace

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"gotoll/internal/core/model"
)

const (
	maxBatch = 64 << 10
	maxPart  = 1 << 30 // a second of a process with hundreds of busy cores is less
	slabSize = 16 * maxBatch
)

var errCutOff = errors.New("it ends in the middle of a part")

// A part is what the runtime calls a generation. Its tables come last, so it must be held whole.
type part struct {
	number    uint64
	perSecond uint64 // ticks of its clock
	batches   []batch
	strings   map[uint64]string
	stacks    map[uint64]*stack
}

// A batch is events of one thread.
type batch struct {
	thread, ticks uint64
	data          []byte
}

// A stack is a row of a part's table, which is decoded if an event needs it.
type stack struct {
	frames []byte
	place  *place
}

// A partReader cuts a trace into parts. Each uses the memory of the one before.
type partReader struct {
	r      *bufio.Reader
	format int
	slabs  [][]byte
	slab   int // the one being filled
}

// next returns the next part if it is whole, and io.EOF after the last.
func (pr *partReader) next() (*part, error) {
	if _, err := pr.r.Peek(1); err != nil {
		return nil, err
	}
	p := &part{strings: map[uint64]string{}, stacks: map[uint64]*stack{}}
	for i := range pr.slabs {
		pr.slabs[i], pr.slab = pr.slabs[i][:0], 0
	}
	for {
		more, err := pr.readBatch(p)
		// Before the mark came in, only its strings, which are written last, show that a part is whole.
		whole := pr.format < marksEnds && len(p.strings) > 0 && err != errMalformed || !more && err == nil
		switch {
		case more:
		case whole && p.perSecond > 0:
			return p, nil
		case err == nil:
			return nil, errors.New("a part has no clock rate")
		case err == io.EOF || err == io.ErrUnexpectedEOF:
			return nil, errCutOff
		default:
			return nil, err
		}
	}
}

var errNoBatch = errors.New("bytes that are no batch of events")

// readBatch adds a batch to a part, unless the part has ended. It takes none of the next part.
func (pr *partReader) readBatch(p *part) (more bool, err error) {
	head, err := pr.r.Peek(2 + 4*binary.MaxVarintLen64)
	if len(head) == 0 {
		return false, err
	}
	kind, fields := head[0], numbers{data: head[1:]}
	switch {
	case kind == endOfPart:
		_, err := pr.r.Discard(1)
		return false, err
	case kind == experimentalBatch:
		fields.next() // which experiment
	case kind != plainBatch:
		return false, errNoBatch
	}
	number, thread, ticks, size := fields.next(), fields.next(), fields.next(), fields.next()
	switch {
	case fields.broken && err != nil:
		return false, err
	case fields.broken || size > maxBatch:
		return false, errNoBatch
	case p.number != 0 && number != p.number:
		return false, errors.New("a part begins before the last has ended")
	}
	pr.r.Discard(len(head) - len(fields.data))
	data, err := pr.allocate(int(size))
	if err != nil {
		return false, err
	}
	if _, err := io.ReadFull(pr.r, data); err != nil {
		clear(p.strings) // whatever it held, the part is not whole
		return false, err
	}
	if p.number = number; kind == plainBatch && size > 0 {
		err = p.add(batch{thread, ticks, data})
	}
	return err == nil, err
}

func (pr *partReader) allocate(size int) ([]byte, error) {
	if pr.slab < len(pr.slabs) && len(pr.slabs[pr.slab])+size > slabSize {
		pr.slab++
	}
	if pr.slab == len(pr.slabs) {
		if pr.slab == maxPart/slabSize {
			return nil, fmt.Errorf("one second of it is over the limit of %d GiB", maxPart>>30)
		}
		pr.slabs = append(pr.slabs, make([]byte, 0, slabSize))
	}
	used := len(pr.slabs[pr.slab])
	pr.slabs[pr.slab] = pr.slabs[pr.slab][:used+size]
	return pr.slabs[pr.slab][used:], nil
}

func (p *part) add(b batch) error {
	rows := numbers{data: b.data[1:]}
	switch b.data[0] {
	case cpuSamples: // their rate is not told, so they make no bill
	case clockTable:
		rows.broken = rows.next() != clockRate
		fallthrough
	case clockRate:
		p.perSecond = rows.next()
	case stringTable:
		for len(rows.data) > 0 && !rows.broken {
			rows.broken = rows.next() != stringRow
			id := rows.next()
			p.strings[id] = rows.text()
		}
	case stackTable:
		for len(rows.data) > 0 && !rows.broken {
			rows.broken = rows.next() != stackRow
			id, frames := rows.next(), rows.next()
			start := rows.data
			for ; frames > 0 && !rows.broken; frames-- {
				_, _, _, _ = rows.next(), rows.next(), rows.next(), rows.next()
			}
			p.stacks[id] = &stack{frames: start[:len(start)-len(rows.data)]}
		}
	default:
		p.batches = append(p.batches, b)
	}
	if rows.broken {
		return errMalformed
	}
	return nil
}

// frames decodes a stack, and reports whether the part has all of its names.
func (p *part) frames(s *stack) (frames model.Stack, ok bool) {
	for fields := (numbers{data: s.frames}); len(fields.data) > 0; {
		_, function, file, line := fields.next(), fields.next(), fields.next(), fields.next() // the first is the PC
		f := model.Frame{Function: p.strings[function], File: p.strings[file], Line: int(line)}
		if f.Function == "" && function != 0 || f.File == "" && file != 0 {
			return nil, false
		}
		frames = append(frames, f)
	}
	return frames, true
}
