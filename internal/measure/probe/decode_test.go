package probe

import (
	"errors"
	"slices"
	"testing"
	"unsafe"

	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
)

// A table builds the entries of a counter file as the hooks would, all in one chain.
type table struct {
	words []uint64
	last  tollRef
}

func wordsOf[T any](v T, more ...uint64) []uint64 {
	return slices.Concat(unsafe.Slice((*uint64)(unsafe.Pointer(&v)), unsafe.Sizeof(v)/8), more)
}

func (t *table) add(kind uint16, key, value []uint64) uint64 {
	head := tollEntry{next: t.last, kind: kind, keys: uint16(len(key)), values: uint32(len(value))}
	t.last = tollRef(len(t.words))
	t.words = slices.Concat(t.words, wordsOf(head), key, value, make([]uint64, 8))
	return uint64(t.last)
}

func (t *table) text(s string) uint64 {
	value := make([]uint64, len(s)/8+1)
	copy(bytesOfWords(value), s)
	return t.add(tollKindText, []uint64{1, uint64(len(s))}, value)
}

// exampleFile returns entries of every kind, and an event of every hook that was counted 3 times.
// Its first word is the ref of the last entry, and its second that of the marker.
func exampleFile(marker string) []byte {
	const pc = 0x1000
	t := &table{words: make([]uint64, 2)}
	markerRef := t.text(marker)
	frame := tollFrame{t.text("main.work"), t.text("/src/main.go"), 7}
	t.add(tollKindPlace, []uint64{pc}, append([]uint64{600}, wordsOf(frame)...))
	tally := func(owner uint64, value []uint64) { t.add(tollKindTally, []uint64{owner, tollOutside, 0}, value) }

	site := t.add(tollKindSite, wordsOf([2]tollFrame{frame, frame}), wordsOf(tollSite{gauge: 1 << tollGaugeShift}, pc))
	tally(site, wordsOf(tollSiteTally{created: 2}))
	pool := t.add(tollKindPool, wordsOf(tollPoolKey{variable: 8, newFunc: pc}), wordsOf(tollPool{}, pc))
	tally(pool, wordsOf(tollPoolTally{puts: [42]uint64{5: 1}}))
	tally(0, wordsOf(tollTotals{cycles: 1}))
	for i, kind := range model.EventKinds() {
		if kind.Hook == "" {
			continue
		}
		event := t.add(tollKindEvent, wordsOf(tollEventKey{uint64(i), site, 1, 2}, pc), []uint64{0})
		tally(event, wordsOf(tollEventTally{count: 3, freed: 3}))
		if kind.Hook == model.HookMove {
			t.add(tollKindMove, []uint64{tollOutside, 1}, wordsOf(tollMove{event: event}))
		}
	}
	t.add(tollKindBench, []uint64{tollOutside}, wordsOf(tollBench{iterations: 1, nameLength: 1}, 'B'))
	t.words[0], t.words[1] = uint64(t.last), markerRef
	return bytesOfWords(t.words)
}

func fullMarker() string {
	var active []string
	for _, p := range model.Probes() {
		active = append(active, string(p))
	}
	return marker(active, nil)
}

// decodeFile does with a file of exampleFile's shape all that package process does with a snapshot.
func decodeFile(file []byte) (*model.Capture, error) {
	words := make([]uint64, max(len(file)/8, 2))
	copy(bytesOfWords(words), file)
	s, err := newSnapshot(&tollFixed{marker: tollRef(words[1]), swept: 1, logLimit: 10}, []tollRef{tollRef(words[0])}, words)
	if err != nil {
		return nil, err
	}
	d := s.Decoder(origin.New(origin.Workspace{}, s.Binary()), func() *Symbols { return new(Symbols) })
	for _, b := range s.Benchmarks() {
		d.Benchmark(b)
	}
	d.Measured()
	return d.Process(), nil
}

func TestEveryHooksEventsReachTheirList(t *testing.T) {
	c, err := decodeFile(exampleFile(fullMarker()))
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range model.EventKinds() {
		list := kind.List(c)
		if kind.Hook == "" {
			continue
		}
		if list.Len() != 1 {
			t.Fatalf("%s has %d rows", kind.Name, list.Len())
		}
		row := list.Row(0)
		if at := row.Sample(); *row.Values[0].At != 3 && kind.Hook != model.HookWait || at.Stack[0].Function != "main.work" || at.Go != c.Goroutines[0].ID {
			t.Errorf("%s has %d events at %+v", kind.Name, *row.Values[0].At, at)
		}
	}
	if len(c.Pools) != 1 || len(c.StackLog) != 1 || c.FrameBytes["main.work"] != 608 {
		t.Errorf("pools %v, log %v, frames %v", c.Pools, c.StackLog, c.FrameBytes)
	}
}

func TestCountersOfAnotherVersionAreRefused(t *testing.T) {
	if _, err := decodeFile(exampleFile(markerSign() + "000000000000 cpu")); !errors.Is(err, ErrOtherLayout) {
		t.Errorf("got %v", err)
	}
}

// The file is in the program's memory, where a stray write can change anything.
func FuzzDecode(f *testing.F) {
	file := exampleFile(fullMarker())
	f.Add(file)
	f.Add(file[:len(file)/2])
	f.Fuzz(func(t *testing.T, file []byte) {
		c, err := decodeFile(file)
		if err != nil {
			return
		}
		if rows := len(c.Stacks()); rows > len(file) {
			t.Errorf("%d bytes gave %d rows", len(file), rows)
		}
	})
}
