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
	Spans []Span
}

// A Span is a stretch of a column's axis, from 0 to 1.
type Span struct {
	Colour   string
	From, To float64
}

// A Mark is an estimate on a column's axis, with its interval and the measurements behind it. All are from 0 to 1.
type Mark struct {
	Colour        string
	At, Low, High float64
	Dots          []float64
}

// An entry is a cell with the column that it belongs in.
type entry struct {
	column Column
	cell   Cell
	metric metric.Name // whose meaning is the column's hint
	least  *float64    // if set, the column is left out unless a value above zero reaches it
}

// A row has the same columns for each item of a table.
type row []entry

func words(title string, c Cell) entry { return entry{column: Column{Title: title}, cell: c} }
func numbers(title string, c Cell) entry {
	return entry{column: Column{Title: title, Numeric: true}, cell: c}
}

func picture(title string, ticks []Tick, c Cell) entry {
	return entry{column: Column{Title: title, Picture: true, Extra: true, Ticks: ticks}, cell: c}
}

// measured is the entry of a metric, which may be absent.
func measured(title string, name metric.Name, c Cell) entry {
	return entry{column: Column{Title: title, Numeric: true, Dashed: true}, cell: c, metric: name}
}

func (e entry) extra() entry {
	e.column.Extra = true
	return e
}

func (e entry) obvious() entry {
	e.column.Obvious = true
	return e
}

func (e entry) named() entry {
	e.column.Named = true
	return e
}

func (e entry) wrapped() entry {
	e.column.Wraps = true
	return e
}

func (e entry) clipped(characters int) entry {
	e.column.Clip = characters
	return e
}

func (e entry) unlessBelow(least float64) entry {
	e.least = &least
	return e
}

// only empties a cell unless a condition holds.
func (e entry) only(condition bool) entry {
	if !condition {
		e.cell = Cell{}
	}
	return e
}

// matters reports whether a cell is a reason to show its column.
func (e entry) matters() bool {
	if e.least != nil {
		return e.cell.Order != nil && *e.cell.Order > 0 && *e.cell.Order >= *e.least
	}
	return e.cell.Text != "" || len(e.cell.Bar) > 0 || len(e.cell.Marks) > 0 || len(e.cell.Spans) > 0
}

// tabulate gives a row to each of the first limit items. It leaves out the columns in which no cell matters.
func tabulate[T any](items []T, limit int, rowOf func(T) row) Table {
	var rows []row
	for _, item := range items[:min(limit, len(items))] {
		rows = append(rows, rowOf(item))
	}
	t := Table{Rows: make([][]Cell, len(rows)), More: len(items) - len(rows)}
	if len(rows) == 0 {
		return t
	}
	for i, first := range rows[0] {
		if !slices.ContainsFunc(rows, func(r row) bool { return r[i].matters() }) {
			continue
		}
		definition, _ := metric.Lookup(first.metric)
		first.column.Hint = definition.Meaning
		t.Columns = append(t.Columns, first.column)
		for j, r := range rows {
			t.Rows[j] = append(t.Rows[j], r[i].cell)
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

// barCell is a bar in the colour of a part of the toll.
func barCell(part metric.Name, width float64) Cell {
	return Cell{Bar: []Segment{{Colour: Colour(part), Width: width}}}
}

func countCell(n int64) Cell { return numberCell(unit.Count(float64(n)), float64(n)) }
func bytesCell(n int64) Cell { return numberCell(unit.Bytes(float64(n)), float64(n)) }
func nanosCell(n int64) Cell { return numberCell(unit.Seconds(float64(n)/1e9), float64(n)) }
