package layout

import (
	"cmp"
	"math"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// A tradeoff is the GC's cost against memory, over the settings of a tuning.
type tradeoff struct {
	*report.Tuning
	cost     metric.Name
	settings []report.Setting // those that have both figures, the least memory first
}

func (t tradeoff) x(s report.Setting) float64 { return s.Metrics.Of(metric.ProcessPeakRSS) }
func (t tradeoff) y(s report.Setting) float64 { return s.Metrics.Of(t.cost) }

// curve draws the GC's cost against memory, if the settings differ in them.
func curve(tuning *report.Tuning, settings []report.Setting) []Block {
	t, title := tradeoff{Tuning: tuning, cost: metric.GCCPU}, "GC CPU"
	if !t.Current.Metrics.Has(t.cost) {
		t.cost, title = metric.GCCycles, "cycles"
	}
	if !slices.ContainsFunc(settings, t.Knee.Same) {
		settings = append([]report.Setting{t.Knee}, settings...)
	}
	t.settings = where(settings, func(s report.Setting) bool {
		return s.Metrics.Has(t.cost) && s.Metrics.Has(metric.ProcessPeakRSS)
	})
	slices.SortStableFunc(t.settings, func(a, b report.Setting) int { return cmp.Compare(t.x(a), t.x(b)) })

	// The sketch has no room for settings with a limit, but for the two that it marks.
	left, right, greatest := math.Inf(1), 0.0, 0.0
	for _, s := range append(where(t.settings, hasNoLimit), t.Current, t.Knee) {
		left, right = min(left, t.x(s)), max(right, t.x(s))
		greatest = max(greatest, t.y(s))
	}
	if right <= left || greatest <= 0 {
		return nil
	}
	at := func(s report.Setting, label string) Point {
		return Point{X: (t.x(s) - left) / (right - left), Y: t.y(s) / greatest, Label: label}
	}
	c := Curve{
		Plots: t.plots(Capital(title)), XTitle: "peak RSS", YTitle: title,
		Left: unit.Bytes(left), Right: unit.Bytes(right), Top: unit.Format(greatest, t.cost.Unit()),
		Marked: []Point{at(t.Current, "now"), at(t.Knee, "knee, "+t.Knee.Words())},
	}
	if t.Knee.Same(t.Current) {
		c.Marked[1] = at(t.Current, "which is the knee")
	}
	for _, s := range t.frontier() {
		c.Line = append(c.Line, at(s, ""))
	}
	return []Block{c}
}

func hasNoLimit(s report.Setting) bool { return s.GOMEMLIMIT == "off" }

// frontier returns the settings that the line goes through: those without a limit, less any that costs
// more than one with less memory, as happens to a growing heap.
func (t tradeoff) frontier() (line []report.Setting) {
	for _, s := range where(t.settings, hasNoLimit) {
		if len(line) == 0 || t.y(s) <= t.y(line[len(line)-1]) {
			line = append(line, s)
		}
	}
	return line
}

// plots draws every setting, and the budget.
func (t tradeoff) plots(title string) Plots {
	var sizes, costs []float64
	for _, s := range t.settings {
		sizes, costs = append(sizes, t.x(s)), append(costs, t.y(s))
	}
	x, y := wideAxis(sizes, metric.Bytes), linearAxis(costs, t.cost.Unit())
	p := Plot{Title: title + " against memory, as modelled", XTitle: "peak RSS", X: x.ticks, Y: y.ticks}
	key := []Segment{
		{Label: "now", Colour: "before"}, {Label: "recommended", Colour: "good"},
		{Label: "another setting", Colour: "after"},
	}
	if at := x.at(float64(t.Budget)); t.Budget > 0 && at <= 1 {
		p.Strokes = []Stroke{{at, 0, at, 1, "budget"}}
		key = append(key, Segment{Label: "the budget", Colour: "budget"})
	}
	line := t.frontier()
	for i := 1; i < len(line); i++ {
		from, to := line[i-1], line[i]
		p.Strokes = append(p.Strokes, Stroke{x.at(t.x(from)), y.at(t.y(from)), x.at(t.x(to)), y.at(t.y(to)), "after"})
	}
	for _, s := range t.settings {
		hint := s.Words() + ": " + figureCell(s.Metrics, t.cost).Text + ", " +
			figureCell(s.Metrics, metric.ProcessPeakRSS).Text
		point := Point{X: x.at(t.x(s)), Y: y.at(t.y(s)), Colour: "after", Hint: hint}
		switch {
		case t.Recommended != nil && s.Same(*t.Recommended):
			point.Colour, point.Label = "good", "GOGC="+s.GOGC
		case s.Same(t.Current):
			point.Colour, point.Label = "before", "GOGC="+s.GOGC
		}
		p.Points = append(p.Points, point)
	}
	return Plots{[]Plot{p}, key}
}
