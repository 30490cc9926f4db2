package text

import (
	"math"
	"slices"
	"strings"

	"gotoll/internal/render/layout"
)

// The size of a curve's sketch at the most, and of the labels to its left, in characters.
const curveRows, curveColumns, curveLabels = 7, 56, 9

// curve sketches a curve, with a key to its marked points beside it or else under it.
func (p *page) curve(c layout.Curve) {
	columns := min(curveColumns, p.width()-curveLabels-2)
	var cells [curveRows][]rune
	for i := range cells {
		cells[i] = slices.Repeat([]rune{' '}, columns)
	}
	set := func(x, y float64, symbol rune) {
		cells[curveRows-1-int(math.Round(y*(curveRows-1)))][int(math.Round(x*float64(columns-1)))] = symbol
	}
	for i := 1; i < len(c.Line); i++ {
		from, to := c.Line[i-1], c.Line[i]
		for step := range curveColumns {
			share := float64(step) / curveColumns
			set(from.X+(to.X-from.X)*share, from.Y+(to.Y-from.Y)*share, '·')
		}
	}
	var key [curveRows]string
	keyWidth := 0
	for i, point := range slices.Backward(c.Marked) {
		symbol := []rune("●◆")[i]
		set(point.X, point.Y, symbol)
		if i > 0 && point.X == c.Marked[0].X && point.Y == c.Marked[0].Y {
			symbol = ' ' // the first covers it
		}
		key[i] = string(symbol) + " " + point.Label
		keyWidth = max(keyWidth, length(key[i]))
	}

	isBeside := p.fits(curveLabels + 2 + columns + 2 + keyWidth)
	labels := [curveRows]string{0: c.Top, curveRows / 2: c.YTitle, curveRows - 1: "0"}
	for i, row := range cells {
		line := padLeft(labels[i], curveLabels) + " │" + string(row)
		if isBeside {
			line += "  " + key[i]
		}
		p.line(line)
	}
	margin := padLeft("", curveLabels)
	p.line(margin + " └" + strings.Repeat("─", columns))
	scale := padRight(c.Left, (columns-length(c.XTitle))/2) + c.XTitle
	p.line(margin + "  " + padRight(scale, columns-length(c.Right)) + c.Right)
	if !isBeside {
		p.line("  " + key[0] + "  " + strings.TrimSpace(key[1]))
	}
}
