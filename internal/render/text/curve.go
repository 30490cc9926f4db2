package text

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

const curveRows, curveColumns = 7, 56 // at the most

// A plot is a grid of characters, with the origin at its bottom left.
type plot struct {
	cells                 [curveRows][curveColumns]rune
	columns               int
	left, right, greatest float64
}

func (g *plot) set(x, y float64, r rune) {
	column := int(math.Round((x - g.left) / (g.right - g.left) * float64(g.columns-1)))
	g.cells[curveRows-1-int(math.Round(y/g.greatest*(curveRows-1)))][column] = r
}

// curve draws the GC's cost against memory, through the settings without a limit.
func (p *page) curve(t *report.Tuning) {
	cost, title := metric.GCCPU, "GC CPU"
	if !t.Current.Metrics.Has(cost) {
		cost, title = metric.GCCycles, "cycles"
	}
	x := func(s report.Setting) float64 { return s.Metrics.Of(metric.ProcessPeakRSS) }
	y := func(s report.Setting) float64 { return s.Metrics.Of(cost) }
	byMemory := func(a, b report.Setting) int { return cmp.Compare(x(a), x(b)) }
	points := slices.DeleteFunc(append([]report.Setting{t.Current, t.Knee}, t.Settings...), func(s report.Setting) bool {
		return s.GOMEMLIMIT != "off" || !s.Metrics.Has(cost)
	})
	slices.SortStableFunc(points, byMemory)
	all := append([]report.Setting{t.Current, t.Knee}, points...)
	// The line leaves out a setting that costs more than one with less memory, as happens to a growing heap.
	least := math.Inf(1)
	points = slices.DeleteFunc(points, func(s report.Setting) bool {
		least = min(least, y(s))
		return y(s) > least
	})
	g := plot{columns: min(curveColumns, p.width()-11), left: x(slices.MinFunc(all, byMemory)), right: x(slices.MaxFunc(all, byMemory))}
	for _, s := range all {
		g.greatest = max(g.greatest, y(s))
	}
	if !(g.right > g.left && g.greatest > 0) {
		return
	}
	for i := 1; i < len(points); i++ {
		a, b := points[i-1], points[i]
		for step := range curveColumns {
			share := float64(step) / curveColumns
			g.set(x(a)+(x(b)-x(a))*share, y(a)+(y(b)-y(a))*share, '·')
		}
	}
	g.set(x(t.Knee), y(t.Knee), '◆')
	g.set(x(t.Current), y(t.Current), '●')

	key := "◆ knee, " + t.Knee.Words()
	if t.Knee.Same(t.Current) {
		key = "  which is the knee"
	}
	left := [curveRows]string{0: unit.Format(g.greatest, cost.Unit()), curveRows / 2: title, curveRows - 1: "0"}
	right := [curveRows]string{0: "● now", 1: key}
	beside := p.fits(13 + g.columns + length(key))
	for i, row := range g.cells {
		p.line("%9s │%s  %s", left[i], strings.ReplaceAll(string(row[:g.columns]), "\x00", " "), map[bool]string{true: right[i]}[beside])
	}
	p.line("%9s └%s", "", strings.Repeat("─", g.columns))
	p.line("%10s %-*s%-*s%s", "", g.columns/2-4, unit.Bytes(g.left), g.columns/2+4-length(unit.Bytes(g.right)), "peak RSS", unit.Bytes(g.right))
	if !beside {
		p.line("  %s  %s", right[0], strings.TrimSpace(key))
	}
}
