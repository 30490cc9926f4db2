package diff

import (
	"cmp"
	"math"
	"slices"

	"gotoll/internal/analyze/stats"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// A Census holds every allocation of some runs of one benchmark, by line and for each operation.
type Census struct {
	runs  int
	lines map[string]*countedLine // by position
}

type countedLine struct {
	at     report.Location
	values map[metric.Name][]float64 // by run; those after the line's last are zero
}

// CensusMetrics returns what a census counts.
func CensusMetrics() []metric.Name { return []metric.Name{metric.AllocObjects, metric.AllocBytes} }

// AddRun takes in the lines of one run.
func (c *Census) AddRun(lines []*report.Site) {
	if c.lines == nil {
		c.lines = map[string]*countedLine{}
	}
	for _, site := range lines {
		line := c.lines[site.At.Position()]
		if line == nil {
			line = &countedLine{site.At, map[metric.Name][]float64{}}
			c.lines[site.At.Position()] = line
		}
		for _, name := range CensusMetrics() {
			line.values[name] = append(padded(line.values[name], c.runs), site.Values[name])
		}
	}
	c.runs++
}

// Runs returns how many it has.
func (c *Census) Runs() int { return c.runs }

func padded(values []float64, n int) []float64 {
	return append(values, make([]float64, n-len(values))...)
}

// Sites returns the lines, with their medians.
func (c *Census) Sites() (sites []*report.Site) {
	for _, line := range c.lines {
		site := &report.Site{Kind: report.LineSite, At: line.at, Values: report.Values{}, Basis: map[metric.Name]metric.Basis{}}
		for _, name := range CensusMetrics() {
			site.Add(name, stats.Median(c.valuesAt(site, name)), metric.Counted)
		}
		sites = append(sites, site)
	}
	slices.SortFunc(sites, func(a, b *report.Site) int { return cmp.Or(cmp.Compare(a.At.File, b.At.File), a.At.Line-b.At.Line) })
	return sites
}

// valuesAt returns what each run counted at a line, which may be nil.
func (c *Census) valuesAt(site *report.Site, name metric.Name) []float64 {
	if site == nil {
		return make([]float64, c.runs)
	}
	return padded(slices.Clone(c.lines[site.At.Position()].values[name]), c.runs)
}

// leastChange is what counts as one for each operation: half an object, or a word.
var leastChange = map[metric.Name]float64{metric.AllocObjects: 0.5, metric.AllocBytes: 8}

// CompareCensuses returns what changed in a benchmark. A line counts only if its two sides lie further apart than
// each varies from run to run, so chance at one line does not hide an allocation at another. A change in a
// total must also be at least a share of it: that of effect, and for bytes a hundredth.
func CompareCensuses(before, after *Census, effect float64) *report.Comparison {
	c := &report.Comparison{Per: "operation", Changes: report.Changes{}, Lines: []report.LineChange{}}
	pairs := match(before.Sites(), after.Sites())
	lines := make([]report.LineChange, len(pairs))
	for _, name := range CensusMetrics() {
		var total, moved, doubt float64
		for i, pair := range pairs {
			old, now := before.valuesAt(pair[0], name), after.valuesAt(pair[1], name)
			was, is := stats.Median(old), stats.Median(now)
			spread := max(slices.Max(old)-slices.Min(old), slices.Max(now)-slices.Min(now))
			total += was
			if gap := max(slices.Min(now)-slices.Max(old), slices.Min(old)-slices.Max(now)); gap <= spread {
				continue
			}
			moved, doubt = moved+is-was, doubt+spread
			if math.Abs(is-was) >= leastChange[name]/10 {
				lines[i] = withChange(lines[i], pair, name, countedChange(name, was, is))
			}
		}
		share := effect
		if name == metric.AllocBytes {
			share = max(effect, 0.01)
		}
		change := countedChange(name, total, total)
		change.Verdict = report.NoDifference
		if math.Abs(moved) >= max(leastChange[name], share*total)+doubt-1e-9 {
			change = countedChange(name, total, max(total+moved, 0))
			change.Verdict = map[bool]report.ProofVerdict{true: report.Worse, false: report.Better}[moved > 0]
		}
		c.Changes[name] = change
	}
	c.Lines = append(c.Lines, slices.DeleteFunc(lines, func(l report.LineChange) bool { return l.Changes == nil || l.At().File == "" })...)
	slices.SortStableFunc(c.Lines, func(a, b report.LineChange) int { return cmp.Compare(math.Abs(b.Weight()), math.Abs(a.Weight())) })
	return c
}

func countedChange(name metric.Name, before, after float64) report.Change {
	value := func(v float64) metric.Value { return metric.Value{Value: v, Unit: name.Unit(), Basis: metric.Counted} }
	return report.NewChange(value(before), value(after))
}

func withChange(line report.LineChange, pair [2]*report.Site, name metric.Name, change report.Change) report.LineChange {
	if line.Changes == nil {
		line.Changes = report.Changes{}
	}
	if pair[0] != nil {
		line.Before = &pair[0].At
	}
	if pair[1] != nil {
		line.After = &pair[1].At
	}
	line.Changes[name] = change
	return line
}
