package model

import (
	"iter"

	"gotoll/internal/core/metric"
)

// An EventKind describes one of a capture's lists of events, for the code that treats them all alike.
type EventKind struct {
	// Name is that of the list's profile in a recording, without ".pb.gz".
	Name string
	// List returns a capture's events of this kind.
	List func(*Capture) EventList
	// Hook is empty unless the probes count these events by call stack.
	Hook Hook
	// BilledWith, if set, has the bill add each column that has a Metric to the subject's total and
	// to the user's line, in captures that have this probe. Other kinds have code of their own there.
	BilledWith Probe
	// Views are the columns, by their Metric, that are shown by call stack.
	Views []View
	// UnderGo shows the go statement as the outermost call, since that is the line to change.
	UnderGo bool
	// HasIDs says that each row is a thing in the program, which the rows of other kinds name by its ID.
	HasIDs bool
}

// Metrics returns what the columns of a kind's rows add to.
func (k EventKind) Metrics() []metric.Name {
	list := k.List(new(Capture))
	list.Reset(1)
	var names []metric.Name
	for _, column := range list.Row(0).Values {
		if column.Metric != "" {
			names = append(names, column.Metric)
		}
	}
	return names
}

// A Hook names a kind of event in the probed runtime, which counts it with the constant tollEvent<Hook>.
type Hook string

// The hooks whose events the probes' decoder does more with than to list them.
const (
	HookCPU   Hook = "CPU"
	HookAlloc Hook = "Alloc"
	HookMove  Hook = "Move"
	HookWait  Hook = "Wait"
)

// A View is a metric that pprof output gives by call stack. The fields after Metric are for its flame graph.
type View struct {
	Metric metric.Name
	Flame  string // the graph's title; empty if it has none
	Basis  metric.Basis
	Part   metric.Name // of the toll, whose colour the runtime's frames get
	Needs  string      // tells the user how to get the data, when a capture lacks it
}

// A Tally is what a hook counted at one call stack. Each type of event has a function that reads one.
type Tally struct {
	Sample
	Count, Bytes, Nanos int64
	// ShortLived and LongLived count those of an allocation's samples whose fate is known: see Alloc.
	ShortLived, LongLived int64
	// A and B are the two numbers by which the hook tells events at one stack apart.
	A, B int64
	// Text returns the string that A or B stands for, if the hook got that number from tollText.
	Text func(int64) string
}

// An EventList is a capture's list of one kind of event, whatever the type of its items.
type EventList interface {
	Len() int
	// Row returns pointers into the ith item, so that one description serves reading and writing.
	Row(i int) Row
	// Reset replaces the items by n empty ones.
	Reset(n int)
	// Append adds the items of another list of the same kind.
	Append(other EventList)
	// AddTally adds an item for what a hook counted. The kind must have a Hook.
	AddTally(Tally)
}

// A Row is an item of an EventList, in the shape of a pprof sample.
type Row struct {
	Stack *Stack
	Go    *int64  // the ID of its go statement; nil if the kind has none
	Name  *string // nil if the kind has none
	// Values add up over rows. Labels tell apart the rows that have one stack.
	Values, Labels []Column
}

// Sample returns where a row's events happened.
func (r Row) Sample() Sample {
	if r.Go == nil {
		return Sample{Stack: *r.Stack}
	}
	return Sample{*r.Stack, *r.Go}
}

// A Column is one number of a Row.
type Column struct {
	Name, Unit string // as pprof spells them
	At         *int64
	// Metric is what the number adds to, or empty.
	Metric metric.Name
}

// Amount returns the number in the unit of its metric.
func (c Column) Amount() float64 {
	if c.Unit == nanoseconds {
		return float64(*c.At) / 1e9
	}
	return float64(*c.At)
}

const nanoseconds = "nanoseconds"

func count(name string) Column { return Column{Name: name, Unit: "count"} }
func size(name string) Column  { return Column{Name: name, Unit: "bytes"} }
func nanos(name string) Column { return Column{Name: name, Unit: nanoseconds} }

func (c Column) at(number *int64) Column {
	c.At = number
	return c
}

func (c Column) as(name metric.Name) Column {
	c.Metric = name
	return c
}

// Rows yields the rows of a list in order.
func Rows(list EventList) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for i := range list.Len() {
			if !yield(list.Row(i)) {
				return
			}
		}
	}
}

// A typedList is the EventList of a slice.
type typedList[T any] struct {
	items   *[]T
	row     func(*T) Row
	ofTally func(Tally) T // nil for a kind without a Hook
}

func listOf[T any](items *[]T, row func(*T) Row, ofTally func(Tally) T) EventList {
	return typedList[T]{items, row, ofTally}
}

func (l typedList[T]) Len() int         { return len(*l.items) }
func (l typedList[T]) Row(i int) Row    { return l.row(&(*l.items)[i]) }
func (l typedList[T]) Reset(n int)      { *l.items = make([]T, n) }
func (l typedList[T]) AddTally(t Tally) { *l.items = append(*l.items, l.ofTally(t)) }

func (l typedList[T]) Append(other EventList) {
	*l.items = append(*l.items, *other.(typedList[T]).items...)
}
