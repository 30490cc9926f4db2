package exectrace

import (
	"gotoll/internal/core/model"
	"gotoll/internal/input/goroutines"
)

// A place is a call stack, with what happened there.
type place struct {
	stack                           model.Stack
	resumes, assists, waits, forced events
	started                         map[*place]*tally // by a go statement here, by the stack that they started with
}

// events counts things that took time, in ns.
type events struct{ count, nanos int64 }

// places gives equal stacks one place, whichever part of the trace they are in.
type places struct {
	byFrames map[string]*place
	list     []*place
}

func (ps *places) at(stack model.Stack) *place {
	key := goroutines.Key(stack)
	if ps.byFrames[key] == nil {
		ps.byFrames[key] = &place{stack: stack}
		ps.list = append(ps.list, ps.byFrames[key])
	}
	return ps.byFrames[key]
}

func (ps *places) put(c *model.Capture) {
	for _, p := range ps.list {
		add := func(list *[]model.Timed, e events) {
			if e.count > 0 {
				*list = append(*list, model.Timed{Sample: model.Sample{Stack: p.stack}, Count: e.count, Nanos: e.nanos})
			}
		}
		add(&c.Resumes, p.resumes)
		add(&c.Assists, p.assists)
		add(&c.AssistWaits, p.waits)
		add(&c.ForcedGCs, p.forced)
	}
}
