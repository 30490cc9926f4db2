package layout

import (
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/unit"
)

// maxRows is the length of a table, unless every row is asked for.
const maxRows = 200

// A Table has a cell in each row for each column.
type Table struct {
	Caption string
	Columns []Column
	Rows    [][]Cell
	More    int  // rows that were left out
	Whole   bool // its last rows matter as much as its first
	Key     []Segment
}

// A Column heads a table. One that is a Picture is left out of a format without any.
type Column struct {
	Title, Hint      string
	Numeric, Picture bool
	Ticks            []Tick
}

// A Cell is text, or a picture.
type Cell struct {
	Text, Note string
	// Code and CodeNote say that Text and Note are source or names.
	Code, CodeNote bool
	Tone           Tone
	Link           string   // the ID of a section
	Order          *float64 // what a numeric column sorts by

	Bar   []Segment
	Marks []Mark
}

// A Mark is an estimate on a column's axis, with its interval and the measurements behind it. All are from 0 to 1.
type Mark struct {
	Colour        string
	At, Low, High float64
	Dots          []float64
}

// A field is a column with the way to fill it.
type field[T any] struct {
	Column
	cell func(T) Cell
}

func words[T any](title string, cell func(T) Cell) field[T] {
	return field[T]{Column{Title: title}, cell}
}

func numbers[T any](title string, cell func(T) Cell) field[T] {
	return field[T]{Column{Title: title, Numeric: true}, cell}
}

func pictures[T any](title string, ticks []Tick, cell func(T) Cell) field[T] {
	return field[T]{Column{Title: title, Picture: true, Ticks: ticks}, cell}
}

// metricField is a column of one metric, which may be absent.
func metricField[T any](title string, name metric.Name, of func(T) metric.Set) field[T] {
	f := numbers(title, func(item T) Cell { return valueCell(of(item)[name]) })
	f.Hint = meaning(name)
	return f
}

func meaning(name metric.Name) string {
	d, _ := metric.Lookup(name)
	return d.Meaning
}

// tabulate gives each item a row. It leaves out the columns that would be empty.
func tabulate[T any](items []T, all bool, fields ...field[T]) Table {
	var t Table
	if !all && len(items) > maxRows {
		items, t.More = items[:maxRows], len(items)-maxRows
	}
	t.Rows = make([][]Cell, len(items))
	for _, f := range fields {
		cells := make([]Cell, len(items))
		for i, item := range items {
			cells[i] = f.cell(item)
		}
		if !slices.ContainsFunc(cells, func(c Cell) bool { return c.Text != "" || len(c.Bar)+len(c.Marks) > 0 }) {
			continue
		}
		t.Columns = append(t.Columns, f.Column)
		for i, c := range cells {
			t.Rows[i] = append(t.Rows[i], c)
		}
	}
	return t
}

func (t Table) titled(caption string) Table {
	t.Caption = caption
	return t
}

func (t Table) whole() Table {
	t.Whole = true
	return t
}

func numberCell(text string, order float64) Cell {
	if text == "" {
		return Cell{}
	}
	return Cell{Text: text, Order: &order}
}

// valueCell is empty for the zero Value, which is that of an absent metric.
func valueCell(v metric.Value) Cell {
	if v.Basis == "" {
		return Cell{}
	}
	return numberCell(unit.Figure(v.Value, v.Unit, v.Basis), v.Value)
}

func countCell(n int64) Cell { return numberCell(unit.Count(float64(n)), float64(n)) }
func bytesCell(n int64) Cell { return numberCell(unit.Bytes(float64(n)), float64(n)) }
