package charts

import (
	"slices"
	"sort"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// flames builds a tree of at most limit calls for each of model.Flames that has charges.
func flames(charges []report.Charge, limit int) map[metric.Name]*report.Flame {
	cpu := append(metric.Parts(), metric.OwnCPU, metric.ProbeCPU)
	all := map[metric.Name]*report.Flame{}
	for _, view := range model.Flames() {
		root := new(node)
		for i := range charges {
			switch c := &charges[i]; {
			case c.Metric == view.Metric:
				root.add(newPath(c, view.Part))
			case view.Metric == metric.ProcessCPU && c.Metric == metric.OwnCPU:
				root.add(newPath(c, ""))
			case view.Metric == metric.ProcessCPU && slices.Contains(cpu, c.Metric):
				root.add(newPath(c, c.Metric))
			}
		}
		if root.value > 0 {
			flame := &report.Flame{Basis: view.Basis, Least: root.grow(limit)}
			flame.Calls = root.list(nil, 0)
			all[view.Metric] = flame
		}
	}
	return all
}

// A step tells a call from its caller's other callees. A function that works for two
// parts of the toll is two steps, so that a colour's width is that part's cost.
type step struct {
	frame model.Frame
	part  metric.Name
}

// A path is a charge on its way down the tree, from its outermost call to its innermost.
type path struct {
	*report.Charge
	left    int         // the frames that it has yet to pass
	part    metric.Name // of the toll
	runtime int         // how many of the innermost frames work for that part
}

func newPath(c *report.Charge, part metric.Name) *path {
	// A stack may end at the call that the runtime served, which then shows the part.
	return &path{c, len(c.Stack), part, max(bill.RuntimeDepth(c.Stack), 1)}
}

// next passes a call, and returns false if none is left.
func (p *path) next() (step, bool) {
	for p.left > 0 {
		p.left--
		s := step{frame: p.Stack[p.left]}
		if p.left > 0 && (s.frame.Function == "runtime.goexit" || s.frame.Function == "runtime.main") {
			continue // every goroutine has them
		}
		if !s.frame.Yours {
			s.frame.Line = 0
			if p.left < p.runtime {
				s.part = p.part
			}
		}
		return s, true
	}
	return step{}, false
}

// A node is a call in a tree that is being built.
type node struct {
	step
	value   float64
	paths   []*path // those through it, until they are divided among its callees
	caller  *node
	callees []*node // widest first
}

func (n *node) add(p *path) {
	n.value += p.Value
	n.paths = append(n.paths, p)
}

// grow gives a root its limit widest descendants. Taking the widest first means that no time
// or memory goes to the rest. It returns the value under which calls were left out, or zero.
func (n *node) grow(limit int) (least float64) {
	var waiting []*node // the calls whose callers are in the tree, widest first
	for room := limit; ; room-- {
		waiting = n.divide(waiting, room+1)
		if len(waiting) == 0 {
			return 0
		}
		if room == 0 {
			return n.value
		}
		n, waiting = waiting[0], waiting[1:]
		n.caller.callees = append(n.caller.callees, n)
	}
}

// divide passes a node's paths on to its callees. It adds those to a sorted list, of which it keeps the widest few.
func (n *node) divide(waiting []*node, keep int) []*node {
	callees := map[step]*node{}
	var found []*node
	for _, p := range n.paths {
		if s, ok := p.next(); ok {
			if callees[s] == nil {
				callees[s] = &node{step: s, caller: n}
				found = append(found, callees[s])
			}
			callees[s].add(p)
		}
	}
	n.paths = nil
	for _, callee := range found {
		at := sort.Search(len(waiting), func(i int) bool { return waiting[i].value < callee.value })
		waiting = slices.Insert(waiting, at, callee)
		waiting = waiting[:min(len(waiting), keep)]
	}
	return waiting
}

// list appends a node and its descendants in preorder.
func (n *node) list(calls []report.Call, depth int) []report.Call {
	calls = append(calls, report.Call{Frame: n.frame, Depth: depth, Value: n.value, Part: n.part})
	for _, callee := range n.callees {
		calls = callee.list(calls, depth+1)
	}
	return calls
}
