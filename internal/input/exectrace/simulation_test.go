package exectrace

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/exp/trace"

	"gotoll/internal/core/metric"
)

// truth is what a simulation did.
type truth struct{ Created, Switches, Alive, Cycles, PauseNanos int64 }

// A simulation starts, blocks and ends goroutines at random, and tells an analysis of it.
type simulation struct {
	*rand.Rand
	truth
	t        *testing.T
	analysis *analysis
	now      trace.Time
	states   []trace.GoState // of goroutines whose IDs often share a slot of the goroutineTable
}

var (
	goStatement = trace.MakeStack([]trace.StackFrame{{PC: 1, Func: "main.main", File: "/app/main.go", Line: 7}})
	started     = trace.MakeStack([]trace.StackFrame{{PC: 2, Func: "main.work", File: "/app/main.go", Line: 20}})
)

func emit[T trace.EventDetails](s *simulation, kind trace.EventKind, g trace.GoID, details T) {
	e, err := trace.MakeEvent(trace.EventConfig[T]{Time: s.now, Kind: kind, Goroutine: g, Stack: goStatement, Details: details})
	if err != nil {
		s.t.Fatal(err)
	}
	s.analysis.apply(&e)
}

func (s *simulation) step() {
	s.now += trace.Time(s.IntN(3))
	i := s.IntN(len(s.states) + 1)
	if i == len(s.states) {
		s.states = append(s.states, trace.GoNotExist)
	}
	id, from, to := trace.GoID(256*i+2), s.states[i], trace.GoRunnable
	switch from {
	case trace.GoNotExist:
		s.Created++
		s.Alive++
	case trace.GoRunnable:
		to = trace.GoRunning
		s.Switches++
	case trace.GoSyscall:
		to = trace.GoRunning // without a switch
	case trace.GoRunning:
		if s.IntN(4) == 0 {
			s.collect(id)
		}
		to = []trace.GoState{trace.GoRunnable, trace.GoWaiting, trace.GoSyscall, trace.GoNotExist}[s.IntN(4)]
	}
	if to == trace.GoNotExist {
		s.Alive--
	}
	transition := trace.MakeGoStateTransition(id, from, to)
	transition.Stack = started
	emit(s, trace.EventStateTransition, id, transition)
	s.states[i] = to
}

func (s *simulation) collect(g trace.GoID) {
	s.Cycles++
	emit(s, trace.EventRangeBegin, g, trace.Range{Name: markRange})
	for _, reason := range []string{firstPause, secondPause} {
		stop, length := trace.Range{Name: stopPrefix + reason + ")", Scope: trace.MakeResourceID(g)}, s.Int64N(500)
		emit(s, trace.EventRangeBegin, g, stop)
		s.now += trace.Time(length)
		s.PauseNanos += length
		if reason == secondPause {
			emit(s, trace.EventRangeEnd, g, trace.Range{Name: markRange})
		}
		emit(s, trace.EventRangeEnd, g, stop)
	}
}

func TestSimulatedEventsAreCounted(t *testing.T) {
	for seed := range uint64(20) {
		s := &simulation{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, analysis: newAnalysis(), now: 1000}
		for range 600 {
			s.step()
		}
		c := s.analysis.capture()
		got := truth{
			Created: c.Goroutines[0].Created, Switches: c.Goroutines[0].Switches,
			Alive: int64(c.Totals.Of(metric.GoroutineAlive)), Cycles: int64(c.Totals.Of(metric.GCCycles)),
			PauseNanos: int64(math.Round(c.Totals.Of(metric.GCPauseTotal) * 1e9)),
		}
		if diff := cmp.Diff(s.truth, got); diff != "" || len(c.Goroutines) != 1 {
			t.Fatalf("seed %d: %d sites\n%s", seed, len(c.Goroutines), diff)
		}
	}
}

func TestMutatorUtilisationAgreesWithTryingEveryWindow(t *testing.T) {
	const tick, length = 100_000, 3000 // ns, and ticks
	for seed := range uint64(50) {
		random, m := rand.New(rand.NewPCG(seed, 1)), newUtilisation()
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
