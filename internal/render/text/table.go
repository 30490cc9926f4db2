package text

import (
	"slices"
	"strings"
)

// table aligns rows. Each letter of align is l or r, for one column.
func (p *page) table(align string, rows [][]string) { p.tableWith(align, rows, func(int) {}) }

// tableWith calls under after each row. A table too wide for the screen is
// written in parts, each led by the first column.
func (p *page) tableWith(align string, rows [][]string, under func(row int)) {
	widths := make([]int, len(align))
	for _, row := range rows {
		for i := range row {
			row[i] = Clean(row[i])
			widths[i] = max(widths[i], length(row[i]))
		}
	}
	var columns []int
	for i, width := range widths {
		if i > 0 && width > 0 {
			columns = append(columns, i)
		}
	}
	room := func(columns []int) (sum int) {
		for _, i := range columns {
			sum += 2 + widths[i]
		}
		return sum
	}
	if !p.fits(widths[0] + room(columns)) {
		widths[0] = min(widths[0], max(p.columns-room(columns), p.columns*2/5))
	}
	for first := true; first || len(columns) > 0; first = false {
		n := len(columns)
		for n > 1 && !p.fits(widths[0]+room(columns[:n])) {
			n--
		}
		part := slices.Concat([]int{0}, columns[:n])
		if columns = columns[n:]; !first {
			p.gap()
		}
		for r, row := range rows {
			if p.row(row, part, align, widths); len(columns) == 0 {
				under(r)
			}
		}
	}
}

// row writes some of a row's cells. A label too long for its column gets a line of its own.
func (p *page) row(row []string, columns []int, align string, widths []int) {
	var cells []string
	for _, i := range columns {
		if i >= len(row) || widths[i] == 0 {
			continue
		}
		cell := row[i]
		if length(cell) > widths[i] {
			p.line("%s", cell)
			cell = ""
		}
		if pad := strings.Repeat(" ", widths[i]-length(cell)); align[i] == 'r' {
			cells = append(cells, pad+cell)
		} else {
			cells = append(cells, cell+pad)
		}
	}
	p.line("%s", strings.Join(cells, "  "))
}
