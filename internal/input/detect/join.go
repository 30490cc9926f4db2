package detect

import (
	"cmp"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/core/unit"
	"gotoll/internal/input/profile"
)

// precedence orders inputs by whose figure stands when several give one metric.
var precedence = []model.InputKind{
	model.Dump, model.GoroutineProfile, model.LeakProfile,
	model.Log, model.BenchOutput, model.Trace, model.Scrape, model.MemStats, model.HeapProfile, model.CPUProfile,
	model.BlockProfile, model.MutexProfile,
}

func kindOf(c *model.Capture) model.InputKind { return c.Inputs[0].Kind }

// Join makes one capture of several that tell of one process, and names its frames. It uses them up.
func Join(parts []*model.Capture, ws origin.Workspace) (*model.Capture, Files) {
	parts = compareHeaps(parts)
	var name string
	for _, p := range parts {
		name = cmp.Or(name, executableName(p))
	}
	for _, p := range parts {
		name = cmp.Or(name, p.Name)
	}
	name = cmp.Or(name, parts[0].Inputs[0].Name)

	var crash *model.Crash
	for _, p := range parts {
		crash = cmp.Or(p.Crash, crash)
	}
	if rest := slices.DeleteFunc(slices.Clone(parts), isLoneStack); len(rest) > 0 {
		parts = rest // a lone stack tells only of its crash
	}

	parts, unused := chooseSnapshots(parts)
	slices.SortStableFunc(parts, func(a, b *model.Capture) int {
		return slices.Index(precedence, kindOf(a)) - slices.Index(precedence, kindOf(b))
	})
	c := &model.Capture{Info: model.Info{Kind: model.Process, Probes: []model.Probe{}, Totals: metric.Set{}}, End: &model.End{}}
	isLog := func(p *model.Capture) bool { return p.From(model.Log, model.BenchOutput) }
	if i := slices.IndexFunc(parts, isLog); i >= 0 {
		c = parts[i] // with all that only a log has
		parts = slices.Delete(parts, i, i+1)
	}
	for _, p := range parts {
		add(c, p)
	}
	c.Name, c.Group, c.Crash = name, name, crash
	if len(unused) > 0 {
		c.Limit("Not used, as another file is a later or fuller snapshot of the same: %s.", listSome(unused, 20))
	}
	checkWall(c)
	placeGoroutines(c)
	return c, nameFrames(c, ws)
}

// compareHeaps gives the last of several heap profiles what was live in the first, which it then leaves out.
func compareHeaps(parts []*model.Capture) []*model.Capture {
	heaps := slices.DeleteFunc(slices.Clone(parts), func(p *model.Capture) bool { return kindOf(p) != model.HeapProfile || !p.HasLive })
	if len(heaps) < 2 {
		return parts
	}
	// What a process has allocated only rises, so that orders the profiles that have no date.
	isDated := !slices.ContainsFunc(heaps, func(p *model.Capture) bool { return p.Inputs[0].Taken == 0 })
	age := func(p *model.Capture) float64 {
		if isDated {
			return float64(p.Inputs[0].Taken)
		}
		return p.Totals.Of(metric.AllocBytes)
	}
	slices.SortStableFunc(heaps, func(a, b *model.Capture) int { return cmp.Compare(age(a), age(b)) })
	first, last := heaps[0], heaps[len(heaps)-1]
	if age(first) == age(last) {
		return parts
	}
	profile.AddEarlier(last, first)
	last.Inputs = append(last.Inputs, first.Inputs...)
	// Of those that are left, the last stands.
	return append(slices.DeleteFunc(slices.Clone(parts), func(p *model.Capture) bool { return p == first || p == last }), last)
}

// chooseSnapshots keeps the last snapshot of each kind, as snapshots do not add
// up, and each CPU profile once. It returns the names of the rest.
func chooseSnapshots(parts []*model.Capture) (kept []*model.Capture, unused []string) {
	// A slot has room for one part. CPU profiles share one only if they are copies.
	type slot struct {
		kind  model.InputKind
		taken int64
	}
	slotOf := func(p *model.Capture) slot {
		if p.From(model.BlockProfile, model.MutexProfile) && len(p.Waits) == 0 { // nothing in it says which it is
			return slot{taken: p.Inputs[0].Taken}
		}
		if kindOf(p) == model.CPUProfile {
			return slot{model.CPUProfile, p.Inputs[0].Taken}
		}
		return slot{kind: kindOf(p)}
	}
	latest := map[slot]*model.Capture{}
	for _, p := range parts {
		taken, other := p.Inputs[0].Taken, latest[slotOf(p)]
		if other == nil || taken == 0 || taken >= other.Inputs[0].Taken {
			latest[slotOf(p)] = p
		}
	}
	if dump := latest[slot{kind: model.Dump}]; dump != nil {
		delete(latest, slot{kind: model.GoroutineProfile})
		if dump.Totals.Has(metric.GoroutineLeaked) {
			delete(latest, slot{kind: model.LeakProfile})
		}
	}
	if latest[slot{kind: model.Trace}] != nil {
		delete(latest, slot{kind: model.BlockProfile})
		delete(latest, slot{kind: model.MutexProfile})
	}
	for _, p := range parts {
		undated := slotOf(p) == slot{kind: model.CPUProfile}
		if latest[slotOf(p)] == p || undated {
			kept = append(kept, p)
		} else {
			unused = append(unused, p.Inputs[0].Name)
		}
	}
	return kept, unused
}

// listSome joins the first names of a list that may be long.
func listSome(names []string, most int) string {
	if len(names) > most {
		names = append(names[:most:most], "others")
	}
	return strings.Join(names, ", ")
}

// add puts a part's data into a capture that has those of higher precedence.
func add(c, p *model.Capture) {
	countAliveOnce(c, p)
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
	c.Inputs = append(c.Inputs, p.Inputs...)
	c.Unseen = append(c.Unseen, p.Unseen...)
	c.GOMAXPROCS = cmp.Or(c.GOMAXPROCS, p.GOMAXPROCS)
	c.GOGC, c.Memory = cmp.Or(c.GOGC, p.GOGC), cmp.Or(c.Memory, p.Memory)
	c.HasLive, c.HasLiveBefore = c.HasLive || p.HasLive, c.HasLiveBefore || p.HasLiveBefore
	c.Unread = cmp.Or(c.Unread, p.Unread)
	c.AppendEvents(p)
}

// checkWall keeps process.wall only if it holds for every figure, as people and rules divide by it.
func checkWall(c *model.Capture) {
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
		least = min(cmp.Or(least, seconds), seconds)
		most = max(most, seconds)
	}
	// Profiles that are asked for together still start and stop some tenths of a second apart.
	if most > 1.25*least+min(least, 1)/2 {
		delete(c.Totals, metric.ProcessWall)
		c.Limit("The inputs cover different times, from %s to %s. Each figure is for its own input's, so do not divide one by another.",
			unit.Seconds(least), unit.Seconds(most))
	}
	if c.From(model.HeapProfile) && spans[model.HeapProfile] == 0 {
		c.Limit("The heap profile counts allocations since the process began, which may be longer than the other inputs cover.")
	}
}
