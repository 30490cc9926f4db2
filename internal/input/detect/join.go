package detect

import (
	"cmp"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/core/unit"
)

// precedence orders inputs by whose figure stands when several give one metric.
var precedence = []model.InputKind{
	model.Dump, model.GoroutineProfile, model.LeakProfile, model.Log, model.BenchOutput, model.Trace, model.HeapProfile, model.CPUProfile,
}

func kindOf(c *model.Capture) model.InputKind { return c.Inputs[0].Kind }

// Join makes one capture of several that tell of one process, and names its frames. It uses them up.
func Join(parts []*model.Capture, ws origin.Workspace) (*model.Capture, Files) {
	var name string
	for _, p := range parts {
		name = cmp.Or(name, executableName(p))
	}
	for _, p := range parts {
		name = cmp.Or(name, p.Name)
	}
	name = cmp.Or(name, parts[0].Inputs[0].Name)

	parts, unused := choose(parts)
	slices.SortStableFunc(parts, func(a, b *model.Capture) int {
		return slices.Index(precedence, kindOf(a)) - slices.Index(precedence, kindOf(b))
	})
	c := &model.Capture{Info: model.Info{Kind: model.Process, Probes: []model.Probe{}, Totals: metric.Set{}}, End: &model.End{}}
	if i := slices.IndexFunc(parts, func(p *model.Capture) bool { return p.From(model.Log, model.BenchOutput) }); i >= 0 {
		c = parts[i] // with all that only a log has
		parts = slices.Delete(parts, i, i+1)
	}
	for _, p := range parts {
		add(c, p)
	}
	c.Name, c.Group = name, name
	if len(unused) > 0 {
		c.Limit("Not used, as another file is a later or fuller snapshot of the same: %s.", strings.Join(unused, ", "))
	}
	settleWall(c)
	settleGoroutines(c)
	return c, nameFrames(c, ws)
}

// choose keeps the last snapshot of each kind, as snapshots do not add up. It returns the names of the rest.
func choose(parts []*model.Capture) (kept []*model.Capture, unused []string) {
	for i, p := range parts {
		outdoes := func(j int, other *model.Capture) bool {
			switch kind, a, b := kindOf(p), p.Inputs[0], other.Inputs[0]; {
			case kindOf(other) == model.Dump && kind == model.GoroutineProfile:
				return true
			case kindOf(other) == model.Dump && kind == model.LeakProfile:
				return other.Totals.Has(metric.GoroutineLeaked)
			case kindOf(other) != kind:
				return false
			case kind == model.CPUProfile:
				return a.Taken != 0 && a.Taken == b.Taken && j > i // a copy
			case a.Taken != 0 && b.Taken != 0 && a.Taken != b.Taken:
				return b.Taken > a.Taken
			}
			return j > i
		}
		outdone := false
		for j, other := range parts {
			outdone = outdone || outdoes(j, other)
		}
		if outdone {
			unused = append(unused, p.Inputs[0].Name)
		} else {
			kept = append(kept, p)
		}
	}
	return kept, unused
}

// add puts a part's data into a capture that has those of higher precedence.
func add(c, p *model.Capture) {
	addGoroutines(c, p)
	for name, value := range p.Totals {
		// The sites' bytes are the heap profile's, so their total must be too.
		if !c.Totals.Has(name) || p.From(model.HeapProfile) && strings.HasPrefix(string(name), "alloc.") {
			c.Totals[name] = value
		}
	}
	if c.Cycles == nil && p.Cycles != nil {
		c.Cycles, c.Lanes, c.End = p.Cycles, p.Lanes, p.End
	}
	for _, probe := range p.Probes {
		if !c.Has(probe) {
			c.Probes = append(c.Probes, probe)
		}
	}
	for _, limit := range p.Limits {
		if !slices.Contains(c.Limits, limit) {
			c.Limits = append(c.Limits, limit)
		}
	}
	c.Inputs, c.Unseen = append(c.Inputs, p.Inputs...), append(c.Unseen, p.Unseen...)
	c.GOMAXPROCS, c.HasLive = cmp.Or(c.GOMAXPROCS, p.GOMAXPROCS), c.HasLive || p.HasLive
	c.CPU, c.Allocs, c.Resumes = append(c.CPU, p.CPU...), append(c.Allocs, p.Allocs...), append(c.Resumes, p.Resumes...)
	c.Assists, c.AssistWaits = append(c.Assists, p.Assists...), append(c.AssistWaits, p.AssistWaits...)
	c.ForcedGCs = append(c.ForcedGCs, p.ForcedGCs...)
}

// settleWall keeps process.wall only if it holds for every figure, as people and rules divide by it.
func settleWall(c *model.Capture) {
	spans := map[model.InputKind]float64{} // CPU profiles add up
	for _, in := range c.Inputs {
		if in.Seconds > 0 {
			spans[in.Kind] += in.Seconds
		}
	}
	if covered := c.Totals.Of(metric.LogCovered); covered > 0 {
		spans[model.Log] = covered
	}
	if len(spans) == 0 {
		return
	}
	least, most := spans[model.CPUProfile], spans[model.CPUProfile]
	if least > 0 {
		c.Totals.Put(metric.ProcessWall, least, metric.Counted)
	}
	for _, seconds := range spans {
		least, most = min(cmp.Or(least, seconds), seconds), max(most, seconds)
	}
	// Profiles that are asked for together still start and stop some tenths of a second apart.
	if most > 1.25*least+min(least, 1)/2 {
		delete(c.Totals, metric.ProcessWall)
		c.Limit("The inputs cover different times, from %s to %s. Each figure is for its own input's, so do not divide one by another.", unit.Seconds(least), unit.Seconds(most))
	}
	if c.From(model.HeapProfile) && spans[model.HeapProfile] == 0 {
		c.Limit("The heap profile counts allocations since the process began, which may be longer than the other inputs cover.")
	}
}
