package charts

import (
	"cmp"
	"slices"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// A node is a call while its tree grows.
type node struct {
	step
	value   float64
	callees []*node
}

// A step tells a call from its caller's other callees.
type step struct {
	frame model.Frame
	part  metric.Name
}

type edge struct {
	caller *node
	step
}

// flames builds a tree of at most limit calls for each kind of cost that has charges.
func flames(charges []report.Charge, limit int) map[metric.Name]*report.Flame {
	cpu := append(metric.Parts(), metric.OwnCPU, metric.ProbeCPU)
	all := map[metric.Name]*report.Flame{}
	for _, kind := range []struct {
		name, part metric.Name
		basis      metric.Basis
	}{
		{metric.ProcessCPU, "", metric.Sampled},
		{metric.AllocBytes, metric.TollAlloc, metric.Sampled},
		{metric.AllocLiveBytes, metric.TollGCMark, metric.Sampled},
		{metric.StackGrowths, metric.TollStack, metric.Counted},
		{metric.PoolMisses, metric.TollPool, metric.Counted},
	} {
		t := tree{nodes: map[edge]*node{}}
		for _, c := range charges {
			switch {
			case c.Metric == kind.name:
				// Such a stack may end at the call that the runtime served, which then shows the part.
				t.add(c, kind.part, max(bill.RuntimeDepth(c.Stack), 1))
			case kind.name != metric.ProcessCPU || !slices.Contains(cpu, c.Metric):
			case c.Metric == metric.OwnCPU:
				t.add(c, "", 0)
			default:
				t.add(c, c.Metric, max(bill.RuntimeDepth(c.Stack), 1))
			}
		}
		if t.root.value > 0 {
			all[kind.name] = t.flame(kind.basis, limit)
		}
	}
	return all
}

type tree struct {
	root  node
	nodes map[edge]*node
}

// add charges a stack, whose innermost depth frames belong to a part of the toll. A function that
// works for two parts gets a node for each, so that a colour's width is that part's cost.
func (t *tree) add(c report.Charge, part metric.Name, depth int) {
	at := &t.root
	at.value += c.Value
	for i, f := range slices.Backward(c.Stack) {
		if i > 0 && (f.Function == "runtime.goexit" || f.Function == "runtime.main") {
			continue // every goroutine has them
		}
		e := edge{at, step{frame: f}}
		if !f.Yours {
			e.frame.Line = 0
		}
		if i < depth && !f.Yours {
			e.part = part
		}
		next := t.nodes[e]
		if next == nil {
			next = &node{step: e.step}
			t.nodes[e], at.callees = next, append(at.callees, next)
		}
		at = next
		at.value += c.Value
	}
}

// flame lists the widest calls. None is wider than its caller, so they make a tree.
func (t *tree) flame(basis metric.Basis, limit int) *report.Flame {
	f := &report.Flame{Basis: basis}
	ties := len(t.nodes) // how many calls of just the least value there is room for
	if len(t.nodes) > limit {
		values := make([]float64, 0, len(t.nodes))
		for _, n := range t.nodes {
			values = append(values, n.value)
		}
		slices.SortFunc(values, func(a, b float64) int { return cmp.Compare(b, a) })
		f.Least = values[limit-1]
		ties = limit - slices.Index(values, f.Least)
	}
	var list func(n *node, depth int)
	list = func(n *node, depth int) {
		f.Calls = append(f.Calls, report.Call{Frame: n.frame, Depth: depth, Value: n.value, Part: n.part})
		slices.SortStableFunc(n.callees, func(a, b *node) int { return cmp.Compare(b.value, a.value) })
		for _, callee := range n.callees {
			if callee.value == f.Least {
				ties--
			}
			if callee.value > f.Least || callee.value == f.Least && ties >= 0 {
				list(callee, depth+1)
			}
		}
	}
	list(&t.root, 0)
	return f
}
