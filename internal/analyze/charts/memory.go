package charts

import (
	"strings"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// memory draws the parts of resident memory, in the order of metric.MemoryParts.
func memory(c *model.Capture) *report.Track {
	t, splitter := &report.Track{Basis: metric.Modelled}, bill.NewSplitter(c)
	for _, p := range c.Series {
		if p.Memory == nil || p.Memory.Resident == 0 || p.Memory.Spans == 0 {
			continue
		}
		parts := splitter.Split(*p.Memory)
		var values []float64
		for _, name := range metric.MemoryParts() {
			values = append(values, parts.Of(name))
		}
		point(t, p.At, values...)
	}
	return t
}

// icicle draws a snapshot's holders as a tree, each as wide as what was first reached through it.
func icicle(s *model.Snapshot) *report.Flame {
	flame := &report.Flame{Basis: metric.Counted, Calls: []report.Call{{Value: float64(s.Bytes)}}}
	var path []string // the names of the holders above
	for _, h := range s.Holders {
		path = append(path[:min(h.Depth, len(path))], h.Name)
		step := h.At
		step.Function = h.Name
		if len(path) > 1 {
			step.Function = strings.TrimPrefix(strings.TrimPrefix(h.Name, path[len(path)-2]), ": ")
		}
		if h.SetAt.Line > 0 && h.Depth > 0 {
			step.File, step.Line, step.Yours = h.SetAt.File, h.SetAt.Line, true
		}
		if h.Held < h.Reached/2 && h.SharedWith != "" {
			step.Function += " (shared with " + h.SharedWith + ")"
		}
		flame.Calls = append(flame.Calls, report.Call{Frame: step, Depth: len(path), Value: float64(h.Reached)})
	}
	return flame
}
