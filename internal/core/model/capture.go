package model

import "gotoll/internal/core/metric"

// A Capture is what was observed of one process or one benchmark.
type Capture struct {
	Info
	End *End // nil if the capture was cut short

	// How the process died, if a text tells. Neither is recorded.
	Overflow *Overflow
	Crash    *Crash

	// Records in order of time.
	Cycles    []Cycle
	Series    []Point
	StackLog  []StackStep
	Latency   []Latency
	Lanes     []Lanes
	Snapshots []Snapshot

	// A server's requests.
	Bands   []Band
	Slowest []Request // the slowest first

	// Events by call stack. Each list has a row in EventKinds.
	CPU         []Timed // a row without a Count holds time that a clock measured, and no sample
	Allocs      []Alloc
	Goroutines  []GoSite
	Sightings   []Sighting
	Moves       []Move
	Handoffs    []Timed
	Resumes     []Timed // where goroutines had stopped when they were switched to, estimated from samples
	Assists     []Timed
	AssistWaits []Timed
	ForcedGCs   []Timed
	Pools       []Pool
	Misses      []PoolCall
	Puts        []PoolCall // by size, without stacks
	LargePuts   []PoolCall // where a pool's largest item so far was put
	Waits       []Wait
	Places      []Place
}

// EventKinds is the table of the kinds of event that have a call stack. The probes' decoder, the
// recording, the naming of frames, the joining of inputs, the bill, pprof output and the flame
// graph all go by it. To add a kind, give Capture its list, add a row here, name its metrics in
// package metric, and count it from a hook in package probe.
//
// The names of kinds and columns are part of the recording's format.
func EventKinds() []EventKind {
	const (
		needsCPU    = "a CPU profile, `gotoll attach URL` or a run of some length"
		needsHeap   = "a heap profile, `gotoll attach URL` or `gotoll run`"
		needsWaits  = "`gotoll run` on a package, a block profile or an execution trace, with waits that delay something"
		needsProbes = "`gotoll run` or `gotoll test` on a package"
	)
	return []EventKind{{
		Name: "cpu", Hook: HookCPU,
		List:  func(c *Capture) EventList { return timed(&c.CPU, count("samples"), nanos("cpu")) },
		Views: []View{{Metric: metric.ProcessCPU, Flame: "CPU", Basis: metric.Sampled, Needs: needsCPU}},
	}, {
		Name: "allocs", Hook: HookAlloc,
		List: func(c *Capture) EventList { return listOf(&c.Allocs, (*Alloc).row, AllocOf) },
		Views: []View{
			{Metric: metric.AllocBytes, Flame: "Allocation", Basis: metric.Sampled, Part: metric.TollAlloc, Needs: needsHeap},
			{Metric: metric.AllocObjects},
			{Metric: metric.AllocLiveBytes, Flame: "Live heap", Basis: metric.Sampled, Part: metric.TollGCMark, Needs: needsHeap},
		},
	}, {
		Name: "goroutines", HasIDs: true,
		List:  func(c *Capture) EventList { return listOf(&c.Goroutines, (*GoSite).row, nil) },
		Views: []View{{Metric: metric.GoroutineCreated}},
	}, {
		Name: "sightings",
		List: func(c *Capture) EventList { return listOf(&c.Sightings, (*Sighting).row, nil) },
	}, {
		Name: "stack-moves", Hook: HookMove, UnderGo: true,
		List: func(c *Capture) EventList { return listOf(&c.Moves, (*Move).row, moveOf) },
		Views: []View{
			{Metric: metric.StackGrowths, Flame: "Stack growth", Basis: metric.Counted, Part: metric.TollStack, Needs: needsProbes},
			{Metric: metric.StackCopied},
		},
	}, {
		Name: "pools", HasIDs: true,
		List: func(c *Capture) EventList { return listOf(&c.Pools, (*Pool).row, nil) },
	}, {
		Name: "pool-misses", Hook: "Miss",
		List: func(c *Capture) EventList { return poolCalls(&c.Misses, count("misses").as(metric.PoolMisses)) },
		Views: []View{
			{Metric: metric.PoolMisses, Flame: "Pool misses", Basis: metric.Counted, Part: metric.TollPool, Needs: needsProbes},
		},
	}, {
		Name: "pool-puts",
		List: func(c *Capture) EventList { return poolCalls(&c.Puts, count("puts")) },
	}, {
		Name: "pool-large-puts", Hook: "LargePut",
		List: func(c *Capture) EventList { return poolCalls(&c.LargePuts, count("puts")) },
	}, {
		Name: "handoffs", Hook: "Handoff", BilledWith: ProbeSched,
		List: func(c *Capture) EventList {
			return timed(&c.Handoffs, count("handoffs").as(metric.SchedHandoffs), nanos("delay").as(metric.SchedHandoffTime))
		},
		Views: []View{{Metric: metric.SchedHandoffs}},
	}, {
		Name: "resumes", Hook: "Resume",
		List: func(c *Capture) EventList { return timed(&c.Resumes, count("switches"), nanos("delay")) },
	}, {
		Name: "assists", Hook: "Assist",
		List: func(c *Capture) EventList { return timed(&c.Assists, count("assists"), nanos("time")) },
	}, {
		Name: "assist-waits", Hook: "AssistWait", BilledWith: ProbeGC,
		List: func(c *Capture) EventList {
			return timed(&c.AssistWaits, count("waits"), nanos("delay").as(metric.GCAssistWait))
		},
	}, {
		Name: "forced-gcs", Hook: "ForcedGC",
		List: func(c *Capture) EventList { return timed(&c.ForcedGCs, count("calls"), nanos("time")) },
	}, {
		Name: "waits", Hook: HookWait,
		List:  func(c *Capture) EventList { return listOf(&c.Waits, (*Wait).row, waitOf) },
		Views: []View{{Metric: metric.WaitDelay, Flame: "Waiting", Basis: metric.Sampled, Needs: needsWaits}},
	}, {
		Name: "places",
		List: func(c *Capture) EventList { return listOf(&c.Places, (*Place).row, nil) },
	}}
}

// Stacks returns the place of each call stack in a capture.
func (c *Capture) Stacks() []*Stack {
	var stacks []*Stack
	if c.Overflow != nil {
		stacks = append(stacks, &c.Overflow.Stack)
	}
	if c.Crash != nil {
		stacks = append(stacks, &c.Crash.Stack)
	}
	for _, kind := range EventKinds() {
		for row := range Rows(kind.List(c)) {
			stacks = append(stacks, row.Stack)
		}
	}
	return stacks
}

// AppendEvents adds the events of another capture of the same process. The IDs
// of the other's go statements and places are raised, to follow those that c has.
func (c *Capture) AppendEvents(other *Capture) {
	var lastID int64
	for _, g := range c.Goroutines {
		lastID = max(lastID, g.ID)
	}
	// Only the probes give requests, and they are never joined, so waits are all that refer to places.
	places := int64(len(c.Places))
	for i := range other.Places {
		other.Places[i].ID += places
	}
	for i := range other.Waits {
		if other.Waits[i].Behind != 0 {
			other.Waits[i].Behind += places
		}
	}
	for _, kind := range EventKinds() {
		list := kind.List(c)
		first := list.Len()
		list.Append(kind.List(other))
		for i := first; i < list.Len(); i++ {
			if id := list.Row(i).Go; id != nil && *id != 0 {
				*id += lastID
			}
		}
	}
}

// Flames returns the views that have a flame graph, in the order of a page.
func Flames() []View {
	var flames []View
	for _, kind := range EventKinds() {
		for _, view := range kind.Views {
			if view.Flame != "" {
				flames = append(flames, view)
			}
		}
	}
	return flames
}
