package layout

import (
	"math"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/unit"
)

// A Tick is a label on an axis. A Major one gets a stronger line.
type Tick struct {
	At    float64 // 0 to 1
	Label string
	Major bool
}

// Plots is a block of small charts that stand side by side and share a key. They need no script.
type Plots struct {
	Plots []Plot
	Key   []Segment
}

// A Plot is one such chart: points and strokes on two axes. Places are from 0 to 1, rightwards and upwards.
type Plot struct {
	Title, XTitle string
	X, Y          []Tick
	Strokes       []Stroke
	Points        []Point
}

// A Stroke is a straight line in a Plot.
type Stroke struct {
	X1, Y1, X2, Y2 float64
	Colour         string
}

// A Point is a dot in a Plot, with a label beside it and a hint under the pointer.
type Point struct {
	X, Y                float64
	Colour, Label, Hint string
}

// An axis maps the values from low to high onto places from 0 to 1.
type axis struct {
	low, high float64
	log       bool
	ticks     []Tick
}

// at returns the place of a value.
func (a *axis) at(v float64) float64 {
	if a.log {
		return math.Log(max(v, a.low)/a.low) / math.Log(a.high/a.low)
	}
	return (v - a.low) / (a.high - a.low)
}

func (a *axis) tick(v float64, label string) {
	a.ticks = append(a.ticks, Tick{At: a.at(v), Label: label})
}

// roundStep returns a round number that divides a span into about four.
func roundStep(span float64, u metric.Unit) float64 {
	if u == metric.Bytes {
		return math.Exp2(math.Ceil(math.Log2(span / 5)))
	}
	power := math.Pow(10, math.Floor(math.Log10(span/5)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= span/5 {
			return factor * power
		}
	}
	return 10 * power
}

// linearAxis returns an axis with round ends, between which lie zero and all the values.
func linearAxis(values []float64, u metric.Unit) *axis {
	values = append(slices.Clip(values), 0)
	low, high := slices.Min(values), slices.Max(values)
	if high == low {
		high = 1
	}
	step := roundStep(high-low, u)
	first, last := math.Floor(low/step), math.Ceil(high/step)
	a := &axis{low: first * step, high: last * step}
	for n := first; n <= last; n++ {
		a.tick(n*step, unit.Format(n*step, u))
	}
	return a
}

// wideAxis is linearAxis, or a logarithmic one for values that are above zero and far apart.
func wideAxis(values []float64, u metric.Unit) *axis {
	if len(values) == 0 || slices.Min(values) <= 0 || slices.Max(values) < 20*slices.Min(values) {
		return linearAxis(values, u)
	}
	base := 10.0
	if u == metric.Bytes {
		base = 2
	}
	first := math.Floor(math.Log(slices.Min(values)) / math.Log(base))
	last := math.Ceil(math.Log(slices.Max(values)) / math.Log(base))
	a := &axis{low: math.Pow(base, first), high: math.Pow(base, last), log: true}
	for n := first; n <= last; n += math.Ceil((last - first) / 4) {
		a.tick(math.Pow(base, n), unit.Format(math.Pow(base, n), u))
	}
	return a
}

// changeAxis returns an axis for ratios of after to before, with a major tick at no change.
// It ends at a tripling, so that one large ratio does not flatten the rest.
func changeAxis(ratios []float64) *axis {
	changes := []float64{-0.05, 0.05}
	for _, r := range ratios {
		changes = append(changes, min(r-1, 2))
	}
	a := linearAxis(changes, metric.Ratio)
	a.low, a.high = a.low+1, a.high+1
	for i, t := range a.ticks {
		ratio := a.low + t.At*(a.high-a.low)
		a.ticks[i] = Tick{At: t.At, Label: unit.Change(ratio), Major: math.Abs(ratio-1) < 1e-9}
	}
	if slices.ContainsFunc(ratios, func(r float64) bool { return r > a.high }) {
		a.ticks[len(a.ticks)-1].Label += " or more"
	}
	return a
}

// mark places an estimate, with its bounds unless they are nil. What lies beyond the axis is put at its end.
func (a *axis) mark(colour string, value float64, low, high *float64, dots []float64) Mark {
	place := func(v float64) float64 { return min(max(a.at(v), 0), 1) }
	m := Mark{Colour: colour, At: place(value), Low: place(value), High: place(value)}
	if low != nil && high != nil {
		m.Low, m.High = place(*low), place(*high)
	}
	for _, d := range dots {
		m.Dots = append(m.Dots, place(d))
	}
	return m
}
