package model

// The types of event. Each has its Row here and, if a hook counts it, the meaning of its Tally.

import (
	"math"

	"gotoll/internal/core/metric"
)

// A Sample is where events happened.
type Sample struct {
	Stack Stack
	Go    int64 // ID of the goroutine's GoSite; zero if none or unknown
}

func (s *Sample) rowOf(labels []Column, values ...Column) Row {
	return Row{Stack: &s.Stack, Go: &s.Go, Labels: labels, Values: values}
}

// Timed counts events and the time that they took.
type Timed struct {
	Sample
	Count, Nanos int64
}

// timed returns a list whose two numbers are in the given columns.
func timed(items *[]Timed, events, time Column) EventList {
	return listOf(items,
		func(t *Timed) Row { return t.rowOf(nil, events.at(&t.Count), time.at(&t.Nanos)) },
		func(t Tally) Timed { return Timed{t.Sample, t.Count, t.Nanos} })
}

// An Alloc estimates the allocations at a stack from Samples sampled objects.
type Alloc struct {
	Sample
	Samples                int64
	Objects, Bytes         int64
	LiveObjects, LiveBytes int64
	LiveBefore             int64 // LiveBytes in an earlier profile; see Info.HasLiveBefore
	Pointers               int64 // 1 if the objects are known to hold pointers, which the GC must follow
	// Type is that of the objects, or of their elements if they are arrays behind slices, as the runtime
	// spells it: syntax.Lit. Only the probes know it, and not for strings or for appends without pointers.
	Type string
	// ShortLived counts the samples that were freed within two GC cycles, and LongLived those that
	// outlived two. The fate of the others is not known.
	ShortLived, LongLived int64
}

func (a *Alloc) row() Row {
	r := a.rowOf([]Column{count("pointers").at(&a.Pointers)},
		count("samples").at(&a.Samples),
		count("short_lived_samples").at(&a.ShortLived), count("long_lived_samples").at(&a.LongLived),
		size("inuse_space_before").at(&a.LiveBefore),
		count("inuse_objects").at(&a.LiveObjects).as(metric.AllocLiveObjects),
		size("inuse_space").at(&a.LiveBytes).as(metric.AllocLiveBytes),
		count("alloc_objects").at(&a.Objects).as(metric.AllocObjects),
		size("alloc_space").at(&a.Bytes).as(metric.AllocBytes))
	r.Name = &a.Type
	return r
}

// AllocOf estimates the allocations that a tally of samples stands for. A is the objects' size. The low
// half of B is twice the sampling rate, plus one if they hold pointers; the high half is the text of their
// type. The runtime samples at exponentially spaced bytes (see its nextSample), so it picks an object
// with probability 1 - exp(-size/rate).
func AllocOf(t Tally) Alloc {
	size, rate := float64(t.A), float64(uint32(t.B)>>1)
	objects := float64(t.Count)
	if rate > 1 && size > 0 {
		objects /= -math.Expm1(-size / rate)
	}
	a := Alloc{
		Sample: t.Sample, Samples: t.Count, Pointers: t.B & 1, ShortLived: t.ShortLived, LongLived: t.LongLived,
		Objects: int64(math.Round(objects)), Bytes: int64(math.Round(objects * size)),
	}
	if text := t.B >> 32; text != 0 {
		a.Type = t.Text(text)
	}
	return a
}

// Variance returns that of Bytes. Each sample stands for Bytes/Samples, and was picked with chance Samples/Objects.
func (a Alloc) Variance() float64 {
	if a.Samples <= 0 || a.Objects <= a.Samples {
		return 0
	}
	return float64(a.Bytes) * float64(a.Bytes) / float64(a.Samples) * (1 - float64(a.Samples)/float64(a.Objects))
}

// A Move counts copies of stacks from one size to another, in bytes. A shrink has no Stack.
type Move struct {
	Sample
	From, To      int64
	Count, Copied int64
}

func (m *Move) row() Row {
	moves, copied := count("moves").at(&m.Count), size("copied").at(&m.Copied)
	if m.To > m.From {
		moves, copied = moves.as(metric.StackGrowths), copied.as(metric.StackCopied)
	}
	return m.rowOf([]Column{size("from").at(&m.From), size("to").at(&m.To)}, moves, copied)
}

func moveOf(t Tally) Move {
	return Move{Sample: t.Sample, From: t.A, To: t.B, Count: t.Count, Copied: t.Bytes}
}

// Owners of goroutines, other than the program's go statements.
const (
	OwnerMain    = "main"
	OwnerRuntime = "runtime"
)

// A GoSite is a go statement, reached from one line of the user's. Its stack
// starts at the statement.
type GoSite struct {
	Stack              Stack
	ID                 int64
	Owner              string
	Created, Switches  int64
	Peak, Alive, Bytes int64
	StartMin, StartMax int64 // bytes of stack

	Unplaced int64 // zero, EntryOnly or StartUnknown
	// Entry is the function that its goroutines start in. It serves to match the sites of
	// several inputs, and is not recorded.
	Entry string
}

func (g *GoSite) row() Row {
	created := count("created").at(&g.Created)
	if g.Owner != OwnerRuntime {
		created = created.as(metric.GoroutineCreated)
	}
	return Row{
		Stack: &g.Stack, Go: &g.ID, Name: &g.Owner,
		Labels: []Column{
			size("start_min").at(&g.StartMin), size("start_max").at(&g.StartMax), count("unplaced").at(&g.Unplaced),
		},
		Values: []Column{
			count("switches").at(&g.Switches), count("peak").at(&g.Peak), count("alive").at(&g.Alive),
			size("peak_space").at(&g.Bytes), created,
		},
	}
}

// A Sighting counts goroutines that a dump or a profile found in one state, with one stack.
type Sighting struct {
	Sample
	State          string // as the runtime words it; a profile gives none
	Count          int64
	Locked, Leaked int64 // how many were locked to a thread, and how many can never wake
	Minutes        int64 // the longest wait, as a lower bound; zero if not told
}

func (s *Sighting) row() Row {
	r := s.rowOf([]Column{{Name: "waited", Unit: "minutes", At: &s.Minutes}},
		count("locked").at(&s.Locked), count("leaked").at(&s.Leaked), count("goroutines").at(&s.Count))
	r.Name = &s.State
	return r
}

// A Pool is a sync.Pool. Its stack is its New function, if it has one, and
// then the stack of its first use.
type Pool struct {
	Stack                                   Stack
	ID                                      int64
	Name                                    string
	Private, Shared, Stolen, Victim, Misses int64 // the Gets, by where they found an item
	Puts, Dropped, ItemMax                  int64
}

// Gets returns the calls of Get.
func (p Pool) Gets() int64 { return p.Private + p.Shared + p.Stolen + p.Victim + p.Misses }

func (p *Pool) row() Row {
	return Row{
		Stack: &p.Stack, Name: &p.Name,
		Labels: []Column{count("pool").at(&p.ID), size("item_max").at(&p.ItemMax)},
		Values: []Column{
			count("private").at(&p.Private), count("shared").at(&p.Shared), count("stolen").at(&p.Stolen),
			count("victim").at(&p.Victim), count("puts").at(&p.Puts), count("dropped").at(&p.Dropped),
			count("misses").at(&p.Misses),
		},
	}
}

// A PoolCall counts calls on a pool. Size is a power of two that the items do
// not exceed and are over half of, or zero if there is none to tell.
type PoolCall struct {
	Sample
	Pool, Size, Count int64
}

// poolCalls returns a list whose count is in the given column.
func poolCalls(items *[]PoolCall, calls Column) EventList {
	row := func(p *PoolCall) Row {
		return p.rowOf([]Column{count("pool").at(&p.Pool), size("size").at(&p.Size)}, calls.at(&p.Count))
	}
	return listOf(items, row, func(t Tally) PoolCall {
		return PoolCall{Sample: Sample{t.Stack.OutsidePool(), t.Go}, Pool: t.A, Size: t.B, Count: t.Count}
	})
}
