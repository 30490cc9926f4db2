package exectrace

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gotoll/internal/core/metric"
)

// truth is what a generated trace holds.
type truth struct{ Created, Switches, Alive, Cycles, PauseNanos int64 }

// A simulation runs goroutines on a few threads at random, and writes what they do. Many events have one time.
type simulation struct {
	*rand.Rand
	truth
	out     []byte
	part    uint64
	now     uint64
	threads [3]struct {
		g           *simulated
		batch       []byte
		began, last uint64
	}
	idle []*simulated // runnable or waiting
}

type simulated struct {
	id, turn uint64
	state    state
}

func appendNumbers(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, n)
	}
	return b
}

func (s *simulation) batch(thread, ticks uint64, data []byte) {
	s.out = append(appendNumbers(s.out, plainBatch, s.part, thread, ticks, uint64(len(data))), data...)
}

func (s *simulation) emit(thread int, kind uint64, args ...uint64) {
	t := &s.threads[thread]
	if s.now += uint64(s.IntN(4) / 3); t.batch == nil {
		t.began, t.last = s.now, s.now
	}
	t.batch, t.last = appendNumbers(appendNumbers(t.batch, kind, s.now-t.last), args...), s.now
	if s.IntN(20) == 0 {
		s.flush(thread)
	}
}

func (s *simulation) flush(thread int) {
	if t := &s.threads[thread]; t.batch != nil {
		s.batch(uint64(thread), t.began, t.batch)
		t.batch = nil
	}
}

// The strings of each part, by number from 1. Stack 1 is a go statement and stack 2 the function that it starts.
var generatedStrings = []string{"main.main", "main.work", "/app/main.go", firstPause, secondPause, "select"}

func (s *simulation) beginPart() {
	s.part++
	for _, g := range s.idle {
		g.turn = 0
		s.emit(s.IntN(len(s.threads)), evStatus, g.id, math.MaxUint64, uint64(g.state))
	}
	for i, t := range s.threads {
		if t.g != nil {
			t.g.turn = 0
			s.emit(i, evStatus, t.g.id, uint64(i), uint64(running))
		}
	}
}

func (s *simulation) endPart(marked bool) {
	for _, i := range s.Perm(len(s.threads)) {
		s.flush(i)
	}
	s.batch(0, 0, appendNumbers(nil, clockRate, 1e6))
	s.batch(0, 0, appendNumbers(nil, stackTable, stackRow, 1, 1, 0x10, 1, 3, 7, stackRow, 2, 1, 0x20, 2, 3, 20))
	table := []byte{stringTable}
	for i, text := range generatedStrings {
		table = append(appendNumbers(table, stringRow, uint64(i+1), uint64(len(text))), text...)
	}
	if s.batch(0, 0, table); marked {
		s.out = append(s.out, endOfPart)
	}
}

func (s *simulation) step() {
	thread := s.IntN(len(s.threads))
	g, other := s.threads[thread].g, -1
	if len(s.idle) > 0 {
		other = s.IntN(len(s.idle))
	}
	switch choice := s.IntN(8); {
	case choice == 0 || other < 0:
		s.Created, s.Alive = s.Created+1, s.Alive+1
		s.idle = append(s.idle, &simulated{id: uint64(s.Created + 1), state: runnable})
		s.emit(thread, evCreate, uint64(s.Created+1), 2, 1)
	case s.idle[other].state == waiting:
		g = s.idle[other]
		g.state, g.turn = runnable, g.turn+1
		s.emit(thread, evUnblock, g.id, g.turn, 2)
	case g == nil:
		g = s.idle[other]
		s.idle = slices.Delete(s.idle, other, other+1)
		s.threads[thread].g, g.turn, s.Switches = g, g.turn+1, s.Switches+1
		s.emit(thread, evStart, g.id, g.turn)
	case choice == 1:
		s.collect(thread)
	case choice == 2:
		s.threads[thread].g, s.Alive = nil, s.Alive-1
		s.emit(thread, evEnd)
	case choice == 3:
		s.emit(thread, evSyscall, 0, 2)
		s.emit(thread, evSyscallEnd)
	case choice == 4:
		s.emit(thread, evAssist, 2)
		s.emit(thread, evAssistEnd)
	default:
		s.threads[thread].g, g.state, s.idle = nil, waiting, append(s.idle, g)
		s.emit(thread, evBlock, 6, 2)
	}
}

func (s *simulation) collect(thread int) {
	s.now, s.Cycles = s.now+10, s.Cycles+1
	s.emit(thread, evCycle, 0, 2)
	for reason := uint64(4); reason <= 5; reason++ {
		s.emit(thread, evStopWorld, reason, 2)
		stopped := s.now
		if s.now += uint64(s.IntN(500)); reason == 5 {
			s.emit(thread, evHeap, 1<<20)
			s.emit(thread, evMarked, 0)
		}
		s.emit(thread, evStartWorld)
		s.PauseNanos += int64(s.now-stopped) * 1000
	}
}

// generate returns a trace of three parts, in the format of Go 1.26 for an even seed and of 1.23 for an odd one.
func generate(seed uint64, steps int) ([]byte, truth) {
	s := &simulation{Rand: rand.New(rand.NewPCG(seed, 0)), out: []byte("go 1.26 trace\x00\x00\x00"), now: 1000}
	s.out[6] -= byte(seed % 2 * 3)
	for range 3 {
		s.beginPart()
		s.emit(0, evProcs, uint64(len(s.threads)), 0)
		for range steps / 3 {
			s.step()
		}
		s.endPart(seed%2 == 0)
	}
	return s.out, s.truth
}

func TestGeneratedTracesReadBack(t *testing.T) {
	for seed := range uint64(300) {
		data, want := generate(seed, 600)
		c := mustRead(t, data)
		got := truth{
			Alive: int64(c.Totals.Of(metric.GoroutineAlive)), Cycles: int64(c.Totals.Of(metric.GCCycles)),
			PauseNanos: int64(math.Round(c.Totals.Of(metric.GCPauseTotal) * 1e9)),
		}
		for _, g := range c.Goroutines {
			got.Created, got.Switches = got.Created+g.Created, got.Switches+g.Switches
		}
		if diff := cmp.Diff(want, got); diff != "" || len(c.Limits) > 0 || len(c.Goroutines) != 1 {
			t.Fatalf("seed %d: %q, %d sites\n%s", seed, c.Limits, len(c.Goroutines), diff)
		}
	}
}

func TestMutatorUtilisationAgreesWithTryingEveryWindow(t *testing.T) {
	const tick, length = 100_000, 3000 // ns, and ticks
	for seed := range uint64(50) {
		random, m := rand.New(rand.NewPCG(seed, 1)), newMutator()
		area := []float64{0}
		for level, i := 1.0, int64(0); i < length; i++ {
			if random.Uint64N(2+seed*4) == 0 {
				level = float64(random.IntN(5)) / 4
			}
			m.set(1+i*tick, level)
			area = append(area, area[i]+level)
		}
		got := metric.Set{}
		m.put(1+length*tick, got)
		for name, width := range map[metric.Name]int{metric.GCMMU1ms: 10, metric.GCMMU10ms: 100, metric.GCMMU100ms: 1000} {
			want := 1.0
			for i := 0; i+width <= length; i++ {
				want = min(want, (area[i+width]-area[i])/float64(width))
			}
			if !got.Has(name) || math.Abs(got.Of(name)-want) > 1e-9 {
				t.Fatalf("seed %d: %s = %v, want %v", seed, name, got.Of(name), want)
			}
		}
	}
}
