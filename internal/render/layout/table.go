package layout

import (
	"fmt"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/unit"
)

// A Table has a cell in each row for each column. Its first column says what each row is about.
type Table struct {
	Caption string
	Columns []Column
	Rows    [][]Cell
	More    int  // rows that were left out
	Whole   bool // its last rows matter as much as its first
	// Listing says that its rows are lines of source, each quoted in the Note of its first cell.
	Listing bool
	Key     []Segment
}

// Rest says how many rows were left out, or is "" if none were.
func (t Table) Rest() string {
	if t.More == 0 {
		return ""
	}
	return "and " + unit.Count(float64(t.More)) + " more"
}

// A Column heads a table, and says what its cells hold.
type Column struct {
	// Title is in lower case but for names. A newline in it says where to break it if room is short.
	Title, Hint string
	Named       bool // Title is a name, whose case matters
	Obvious     bool // Title goes without saying
	Extra       bool // the column is an Extra

	Numeric bool
	Wraps   bool // its cells are sentences; it is the last column
	Dashed  bool // an empty cell means that a figure is not known
	Clip    int  // if not zero, how many characters of a cell are enough where room is short
	// Usual is set on a second column that is needed to tell the rows apart. It is the value that goes without saying.
	Usual string

	Picture bool // its cells have bars or marks
	Ticks   []Tick
}

// Heading returns the title on one line, with a capital.
func (c Column) Heading() string {
	if c.Named {
		return c.Title
	}
	return Capital(strings.ReplaceAll(c.Title, "\n", " "))
}

// A Cell is text, or a picture.
type Cell struct {
	Text string
	Note string // an extra, but in a Listing
	// Code and CodeNote say that Text and Note are source or names.
	Code, CodeNote bool
	Tone           Tone
	Link           string   // the ID of a section
	Order          *float64 // what a numeric column sorts by
	// Details say more about the whole row. Only its first cell has any.
	Details []string

	Bar   []Segment
	Marks []Mark
}

func (c Cell) isEmpty() bool { return c.Text == "" && len(c.Bar) == 0 && len(c.Marks) == 0 }

// A Mark is an estimate on a column's axis, with its interval and the measurements behind it. All are from 0 to 1.
type Mark struct {
	Colour        string
	At, Low, High float64
	Dots          []float64
}

// A field is a column with the way to fill it from an item.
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
	return field[T]{Column{Title: title, Picture: true, Extra: true, Ticks: ticks}, cell}
}

// metricField is a column of one metric, which may be absent.
func metricField[T any](title string, name metric.Name, cell func(T, metric.Name) Cell) field[T] {
	definition, _ := metric.Lookup(name)
	column := Column{Title: title, Hint: definition.Meaning, Numeric: true, Dashed: true}
	return field[T]{column, func(item T) Cell { return cell(item, name) }}
}

func (f field[T]) extra() field[T] {
	f.Extra = true
	return f
}

func (f field[T]) obvious() field[T] {
	f.Obvious = true
	return f
}

func (f field[T]) named() field[T] {
	f.Named = true
	return f
}

func (f field[T]) wrapped() field[T] {
	f.Wraps = true
	return f
}

func (f field[T]) clipped(characters int) field[T] {
	f.Clip = characters
	return f
}

// unlessZero empties a column if none of some items has a value of at least least in it.
func (f field[T]) unlessZero(items []T, least float64) field[T] {
	matters := func(item T) bool {
		value := f.cell(item).Order
		return value != nil && *value > 0 && *value >= least
	}
	if !slices.ContainsFunc(items, matters) {
		f.cell = func(T) Cell { return Cell{} }
	}
	return f
}

// tabulate gives a row to each of the first limit items. It leaves out the columns that would be empty.
func tabulate[T any](items []T, limit int, fields ...field[T]) Table {
	shown := items[:min(limit, len(items))]
	t := Table{Rows: make([][]Cell, len(shown)), More: len(items) - len(shown)}
	for _, f := range fields {
		cells := make([]Cell, len(shown))
		for i, item := range shown {
			cells[i] = f.cell(item)
		}
		if !slices.ContainsFunc(cells, func(c Cell) bool { return !c.isEmpty() }) {
			continue
		}
		t.Columns = append(t.Columns, f.Column)
		for i, c := range cells {
			t.Rows[i] = append(t.Rows[i], c)
		}
	}
	return t
}

// blocks returns the table as a block, or none if it has no rows.
func (t Table) blocks() []Block {
	if len(t.Rows) == 0 {
		return nil
	}
	return []Block{t}
}

func (t Table) titled(caption string) Table {
	t.Caption = caption
	return t
}

// counted says in the caption, and not in a last row, that rows were left out.
func (t Table) counted() Table {
	if t.More > 0 {
		t.Caption += fmt.Sprintf(" (%d of %s)", len(t.Rows), unit.Count(float64(len(t.Rows)+t.More)))
		t.More = 0
	}
	return t
}

func (t Table) whole() Table {
	t.Whole = true
	return t
}

func (t Table) listing() Table {
	t.Listing = true
	return t
}

// keyed gives a table the labels and colours of its bars.
func (t Table) keyed() Table {
	for _, cell := range slices.Concat(t.Rows...) {
		for _, s := range cell.Bar {
			entry := Segment{Label: s.Label, Colour: s.Colour}
			if !slices.Contains(t.Key, entry) {
				t.Key = append(t.Key, entry)
			}
		}
	}
	return t
}

func textCell(text string) Cell { return Cell{Text: text} }
func codeCell(text string) Cell { return Cell{Text: text, Code: true} }

func numberCell(text string, order float64) Cell {
	if text == "" {
		return Cell{}
	}
	return Cell{Text: text, Order: &order}
}

// atLeast marks a lower bound in a table.
const atLeast = "≥"

// valueCell is empty for the zero Value, which is that of an absent metric.
func valueCell(v metric.Value) Cell {
	if v.Basis == "" {
		return Cell{}
	}
	return numberCell(when(v.AtLeast, atLeast)+unit.Figure(v.Value, v.Unit, v.Basis), v.Value)
}

func countCell(n int64) Cell { return numberCell(unit.Count(float64(n)), float64(n)) }
func bytesCell(n int64) Cell { return numberCell(unit.Bytes(float64(n)), float64(n)) }
func nanosCell(n int64) Cell { return numberCell(unit.Seconds(float64(n)/1e9), float64(n)) }
