package model

import (
	"reflect"
	"testing"
)

// oneOfEach returns a capture with one row of each kind, all of the go statement with ID 1.
func oneOfEach() *Capture {
	c := new(Capture)
	for _, kind := range EventKinds() {
		list := kind.List(c)
		list.Reset(1)
		*list.Row(0).Stack = Stack{{Function: kind.Name}}
		if id := list.Row(0).Go; id != nil {
			*id = 1
		}
	}
	return c
}

func TestEveryListOfStacksHasOneKind(t *testing.T) {
	c, lists := oneOfEach(), 0
	for field, value := range reflect.ValueOf(*c).Fields() {
		if field.Type.Kind() != reflect.Slice {
			continue
		}
		if _, hasStack := field.Type.Elem().FieldByName("Stack"); hasStack {
			lists++
			if value.Len() == 0 {
				t.Errorf("Capture.%s has no row in EventKinds", field.Name)
			}
		}
	}
	if lists != len(EventKinds()) || lists != len(c.Stacks()) {
		t.Errorf("%d lists, %d kinds and %d stacks", lists, len(EventKinds()), len(c.Stacks()))
	}
}

func TestAppendedEventsKeepTheirGoStatement(t *testing.T) {
	c := oneOfEach()
	c.AppendEvents(oneOfEach())
	for _, kind := range EventKinds() {
		list := kind.List(c)
		if list.Len() != 2 {
			t.Fatalf("%s has %d rows", kind.Name, list.Len())
		}
		if a, b := list.Row(0).Go, list.Row(1).Go; a != nil && (*a != 1 || *b != 2) {
			t.Errorf("%s names go statements %d and %d", kind.Name, *a, *b)
		}
	}
}
