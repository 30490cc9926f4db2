package text

import (
	"cmp"
	"slices"
	"strings"

	"gotoll/internal/render/layout"
)

func (p *page) table(indent string, t layout.Table) {
	var shown []int // columns
	for i, column := range t.Columns {
		if !column.Extra {
			shown = append(shown, i)
		}
	}
	switch {
	case len(shown) == 0:
		return
	case t.Listing:
		p.listing(indent, t, shown[1:])
	default:
		p.aligned(indent, t, shown)
	}
	if t.More > 0 {
		p.line("  " + t.Rest())
	}
}

func (p *page) cell(c layout.Cell, column layout.Column) string {
	c.Text = p.located(c.Text)
	switch {
	case len(c.Bar) > 0:
		return p.bar(c.Bar[0].Width)
	case column.Dashed:
		return cmp.Or(c.Text, "-")
	case column.Clip > 0:
		return layout.Cut(c.Text, column.Clip)
	}
	return c.Text
}

// listing writes lines of source, with the figures of some columns in the margin.
func (p *page) listing(indent string, t layout.Table, figures []int) {
	margin := func(text func(column int) string) string {
		var cells []string
		for _, i := range figures {
			cells = append(cells, padLeft(text(i), len("~100%")))
		}
		return strings.Join(cells, " ")
	}
	titles := margin(func(i int) string { return t.Columns[i].Title })
	if t.Caption != "" {
		p.line(indent + layout.Join("  ", titles, t.Caption))
	}
	for _, cells := range t.Rows {
		lead := indent + margin(func(i int) string { return p.cell(cells[i], t.Columns[i]) }) + "  "
		p.source(lead+p.located(cells[0].Text)+"  ", cells[0].Note)
		for _, detail := range cells[0].Details {
			p.prose(padRight(indent+blank(titles)+"    ", len(hanging)), detail)
		}
	}
}

// aligned writes some of a table's columns. A caption takes the place of the first one's title, and the rows go under it.
func (p *page) aligned(indent string, t layout.Table, shown []int) {
	var g grid
	var over, titles []string // the two lines of the heading
	for _, i := range shown {
		column := t.Columns[i]
		first, second, isBroken := strings.Cut(column.Title, "\n")
		switch {
		case column.Obvious:
			first, second = "", ""
		case !isBroken:
			first, second = "", column.Title
		}
		over, titles = append(over, first), append(titles, second)
		g.right = append(g.right, column.Numeric)
		g.wraps = column.Wraps
	}
	inner := indent
	if t.Caption != "" {
		titles[0], inner = t.Caption, indent+"  "
	}
	if t.Caption != "" && strings.Join(titles[1:], "") == "" { // it need not fit in a column
		p.line(indent + t.Caption)
		titles = nil
	}
	for _, heading := range [][]string{over, titles} {
		if strings.Join(heading, "") != "" {
			heading[0] = indent + heading[0]
			g.rows = append(g.rows, row{cells: heading})
		}
	}
	for _, cells := range t.Rows {
		r := row{details: cells[0].Details}
		for _, i := range shown {
			r.cells = append(r.cells, p.cell(cells[i], t.Columns[i]))
		}
		r.cells[0] = inner + r.cells[0]
		g.rows = append(g.rows, r)
	}
	if len(shown) > 1 && t.Columns[shown[1]].Usual != "" && !p.fits(widest) { // each part of the grid needs both columns
		for _, r := range g.rows {
			r.cells[0] = strings.TrimSuffix(r.cells[0]+", "+r.cells[1], ", "+t.Columns[shown[1]].Usual)
			r.cells[1] = ""
		}
	}
	p.grid(g)
}

// A grid is rows of text to be set in columns.
type grid struct {
	rows  []row
	right []bool // whether each column is aligned to the right
	wraps bool   // the last column is prose
}

// A row has a cell for each column, and details to go under it.
type row struct{ cells, details []string }

// grid writes a grid. One that is too wide for the screen is written in parts, each led by the first column.
func (p *page) grid(g grid) {
	widths := make([]int, len(g.right))
	for _, r := range g.rows {
		for i, cell := range r.cells {
			r.cells[i] = layout.Clean(cell)
			widths[i] = max(widths[i], length(r.cells[i]))
		}
	}
	var columns []int // those after the first that hold anything
	for i := 1; i < len(widths); i++ {
		if widths[i] > 0 {
			columns = append(columns, i)
		}
	}
	if g.wraps {
		last := len(widths) - 1
		for _, r := range g.rows {
			p.prose(g.join(r, widths, slices.Concat([]int{0}, columns[:len(columns)-1]))+"  ", r.cells[last])
		}
		return
	}
	room := func(columns []int) (sum int) {
		for _, i := range columns {
			sum += 2 + widths[i]
		}
		return sum
	}
	if !p.fits(widths[0] + room(columns)) {
		widths[0] = min(widths[0], max(p.Columns-room(columns), p.Columns*2/5))
	}
	for {
		n := len(columns)
		for n > 1 && !p.fits(widths[0]+room(columns[:n])) {
			n--
		}
		isLast := n == len(columns)
		p.gridPart(g, widths, slices.Concat([]int{0}, columns[:n]), isLast)
		if isLast {
			return
		}
		columns = columns[n:]
		p.gap()
	}
}

// gridPart writes some columns of each row. A label too long for its column gets a line of its own.
func (p *page) gridPart(g grid, widths, columns []int, withDetails bool) {
	for _, r := range g.rows {
		if length(r.cells[0]) > widths[0] {
			p.line(r.cells[0])
			r.cells = slices.Concat([]string{""}, r.cells[1:])
		}
		p.line(g.join(r, widths, columns))
		if withDetails {
			for _, detail := range r.details {
				p.prose("    ", detail)
			}
		}
	}
}

// join pads some of a row's cells to their columns' widths.
func (g grid) join(r row, widths, columns []int) string {
	cells := make([]string, len(columns))
	for n, i := range columns {
		if g.right[i] {
			cells[n] = padLeft(r.cells[i], widths[i])
		} else {
			cells[n] = padRight(r.cells[i], widths[i])
		}
	}
	return strings.Join(cells, "  ")
}
