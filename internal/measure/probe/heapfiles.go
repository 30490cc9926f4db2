package probe

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"gotoll/internal/core/model"
)

// HeapFiles take the snapshots of a process's heap. As those hold the program's data, the files have no
// name, and so vanish with gotoll however it ends. The process reaches them by links into Linux's /proc.
type HeapFiles struct {
	Key   uint64 // starts each file, so that the process can tell that a link has led to it
	slots [TollSlots]*os.File
}

// NewHeapFiles makes the files in the folder storage, and the links in a folder of counters.
func NewHeapFiles(counters, storage string) (*HeapFiles, error) {
	h := &HeapFiles{Key: rand.Uint64() | 1}
	for i := range h.slots {
		f, err := os.CreateTemp(storage, "heap")
		if err != nil {
			h.Close()
			return nil, err
		}
		h.slots[i] = f
		target, link := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), f.Fd()), filepath.Join(counters, fmt.Sprint("heap", i))
		err = errors.Join(os.Remove(f.Name()), binary.Write(f, binary.NativeEndian, h.Key), os.Symlink(target, link))
		if err != nil {
			h.Close()
			return nil, err
		}
	}
	return h, nil
}

// Close frees the files, unless h is nil.
func (h *HeapFiles) Close() {
	for i := 0; h != nil && i < len(h.slots); i++ {
		h.slots[i].Close()
	}
}

// A Dump is a snapshot as the process wrote it: the runtime's heap dump, and then the samples that tollDump lists.
type Dump struct {
	Contents io.ReaderAt // empty if the process could not write it
	Moment   model.Moment
	At       int64  // ns from the start of the process
	Live     int64  // bytes, as of the last GC cycle before it
	Number   uint64 // with which it must end
}

// Dumps returns the snapshots that a process has finished, in order.
func (h *HeapFiles) Dumps(s *Snapshot) (dumps []Dump) {
	taken := s.header.snapshots
	moments := [TollSlots]model.Moment{model.Rising, model.Peak, model.LoadStart, model.Last}
	if taken[0].number > taken[1].number {
		moments[0], moments[1] = moments[1], moments[0]
	}
	for i, t := range taken {
		if t.number != 0 {
			contents := io.NewSectionReader(h.slots[i], int64(unsafe.Sizeof(h.Key)), math.MaxInt64/2)
			dumps = append(dumps, Dump{contents, moments[i], int64(t.at), int64(t.live), t.number})
		}
	}
	slices.SortFunc(dumps, func(a, b Dump) int { return cmp.Compare(a.Number, b.Number) })
	return dumps
}

// Loaded returns the addresses at which the process has its code, and its descriptions of types.
func (s *Snapshot) Loaded() (text, types, typesEnd uint64) {
	return s.header.text, s.header.types, s.header.typesEnd
}

// TakesSnapshots reports whether the process was built with the probe for them.
func (s *Snapshot) TakesSnapshots() bool {
	names, _, _ := strings.Cut(s.marker(), "\n")
	return slices.Contains(strings.Fields(names), string(Snapshots))
}

// Sampled returns the stack that allocated a sampled object, given its tally in a dump, and the bytes that it stands for.
func (d *Decoder) Sampled(tally uint64) (model.Stack, int64) {
	e := d.entry(tally)
	if e.kind != tollKindTally {
		return nil, 0
	}
	_, t, _ := d.event(d.entry(e.key[0]))
	t.Count = 1
	return t.Stack, model.AllocOf(t).Bytes
}

// AskForSnapshot has the process take one in TollStartSlot or TollLastSlot.
func (c *Counters) AskForSnapshot(slot uint64) error {
	_, err := c.file.WriteAt(bytesOf(&slot), int64(unsafe.Offsetof(tollFixed{}.wantedSlot)))
	return err
}

// AwaitsSnapshot reports whether the one that was asked for is still to come.
func (c *Counters) AwaitsSnapshot() bool {
	h, err := c.header()
	return err == nil && h.wantedSlot != 0 && h.state == tollRunning
}
