package exectrace

import (
	"golang.org/x/exp/trace"

	"gotoll/internal/core/model"
	"gotoll/internal/input/goroutines"
)

// stackEvents sums what happened at one call stack.
type stackEvents struct {
	stack       model.Stack
	resumes     eventSum // goroutines that had stopped here were switched to
	assists     eventSum
	assistWaits eventSum
	forcedGCs   eventSum
	started     map[*stackEvents]*goSite // by a go statement here, keyed by the stack that they started with
}

// An eventSum counts events and the time that they took.
type eventSum struct{ count, nanos int64 }

// A stackTable has one entry for equal stacks, whichever generation of the trace they are in.
type stackTable struct {
	byID      map[trace.Stack]*stackEvents // of the current generation
	byFrames  map[string]*stackEvents
	inOrder   []*stackEvents
	anyFrames bool // some stack was not empty

	// A busy program repeats a few stacks, and comparing these is cheaper than hashing.
	recent [8]struct {
		id    trace.Stack
		entry *stackEvents
	}
	latest int // of recent
}

// startGeneration forgets the IDs, which would hold the last generation's tables in memory.
func (t *stackTable) startGeneration() {
	clear(t.byID)
	clear(t.recent[:])
}

func (t *stackTable) lookUp(id trace.Stack) *stackEvents {
	for i := range t.recent {
		if r := &t.recent[i]; r.id == id && r.entry != nil {
			return r.entry
		}
	}
	t.latest = (t.latest + 1) % len(t.recent)
	r := &t.recent[t.latest]
	r.id = id
	r.entry = t.resolve(id)
	return r.entry
}

func (t *stackTable) resolve(id trace.Stack) *stackEvents {
	if entry := t.byID[id]; entry != nil {
		return entry
	}
	var stack model.Stack
	for f := range id.Frames() {
		stack = append(stack, model.Frame{Function: f.Func, File: f.File, Line: int(f.Line)})
		t.anyFrames = true
	}
	key := goroutines.Key(stack)
	entry := t.byFrames[key]
	if entry == nil {
		entry = &stackEvents{stack: stack}
		t.byFrames[key] = entry
		t.inOrder = append(t.inOrder, entry)
	}
	t.byID[id] = entry
	return entry
}

func (t *stackTable) put(c *model.Capture) {
	for _, entry := range t.inOrder {
		add := func(list *[]model.Timed, sum eventSum) {
			if sum.count > 0 {
				*list = append(*list, model.Timed{Sample: model.Sample{Stack: entry.stack}, Count: sum.count, Nanos: sum.nanos})
			}
		}
		add(&c.Resumes, entry.resumes)
		add(&c.Assists, entry.assists)
		add(&c.AssistWaits, entry.assistWaits)
		add(&c.ForcedGCs, entry.forcedGCs)
	}
}
