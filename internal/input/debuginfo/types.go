package debuginfo

import (
	"cmp"
	"debug/dwarf"
	"reflect"
	"slices"
	"sort"
	"strings"
)

// A Kind says how a type holds pointers.
type Kind uint8

// The kinds. The insides of maps and channels are given as structs, with the labels that a programmer would use.
const (
	Plain     Kind = iota // no pointer, or one to something unknown
	Struct                // with Fields
	Array                 // of Elem
	Pointer               // to one Elem
	Run                   // to as many Elems as fit in their object
	Slice                 // of Elem
	String                //
	Map                   // to Elem, its header; SlotSize is that of an entry
	Directory             // a map's: to a run of Elem, or to one Small group if the word after it is zero
	Channel               // to Elem, its header
	Interface             //
	Func                  //
	Opaque                // a struct of a library's whose insides are of no interest, and have one Label
)

// A Type is what is needed to follow and name the pointers in a value.
type Type struct {
	Name        string
	Kind        Kind
	Size        uint64
	Elem, Small *Type
	SlotSize    uint64
	Fields      []Field // by offset, without those of no size
	Label       string
}

// A Field is a part of a struct.
type Field struct {
	Label  string // ".name", or "[]" for an element; empty for one that programmers do not see
	Offset uint64
	Type   *Type
}

// The labels of the elements of any container, and of the keys of a map.
const (
	Element = "[]"
	Key     = "[key]"
)

// opaque gives the labels of the Opaque types.
var opaque = map[string]string{
	"sync.Map": Element, "sync.Pool": Element, "container/list.List": Element, "container/list.Element": ".Value",
}

// FieldAt returns the field of a struct that an offset lies in, or nil.
func (t *Type) FieldAt(offset uint64) *Field {
	i := sort.Search(len(t.Fields), func(i int) bool { return t.Fields[i].Offset > offset }) - 1
	if i < 0 || offset >= t.Fields[i].Offset+t.Fields[i].Type.Size {
		return nil
	}
	return &t.Fields[i]
}

// IsDirect reports whether an interface holds a t in its own word.
func (t *Type) IsDirect() bool {
	switch t.Kind {
	case Struct:
		return t.Size == wordSize && len(t.Fields) == 1 && t.Fields[0].Type.IsDirect()
	case Array:
		return t.Size == wordSize && t.Elem.IsDirect()
	}
	return t.Kind == Pointer || t.Kind == Map || t.Kind == Channel || t.Kind == Func
}

const wordSize = 8

// typeAt returns the type that is described at an offset, or nil for zero.
func (p *Program) typeAt(offset dwarf.Offset) *Type {
	if t, known := p.types[offset]; known || offset == 0 {
		return t
	}
	e, _ := p.entry(offset)
	if e == nil {
		return nil
	}
	kind, _ := e.Val(attrKind).(int64)
	under, _ := e.Val(dwarf.AttrType).(dwarf.Offset)
	if e.Tag == dwarf.TagTypedef && kind == 0 { // a name for the next
		p.types[offset] = p.typeAt(under)
		return p.types[offset]
	}
	size, _ := e.Val(dwarf.AttrByteSize).(int64)
	t := &Type{Size: uint64(size)}
	t.Name, _ = e.Val(dwarf.AttrName).(string)
	p.types[offset] = t // before its parts, which may refer to it
	elem, _ := e.Val(attrElem).(dwarf.Offset)
	switch kind := reflect.Kind(kind); {
	case kind == reflect.String:
		t.Kind = String
	case kind == reflect.Interface:
		t.Kind, t.Size = Interface, 2*wordSize
	case kind == reflect.Func:
		t.Kind, t.Size = Func, wordSize
	case kind == reflect.Slice:
		t.Kind = Slice
		t.Elem = p.known(elem)
	case kind == reflect.Map:
		t.Kind, t.Size = Map, wordSize
		p.describeMap(t, under)
	case kind == reflect.Chan:
		t.Kind, t.Size = Channel, wordSize
		buffer, _ := p.member(p.inner(under), "buf")
		slot := &Type{Kind: Struct, Fields: []Field{{Label: Element, Type: p.known(elem)}}}
		slot.Size = slot.Fields[0].Type.Size
		t.Elem = &Type{Kind: Struct, Size: buffer + wordSize, Fields: []Field{{"", buffer, &Type{Kind: Run, Size: wordSize, Elem: slot}}}}
	case e.Tag == dwarf.TagPointerType:
		t.Kind, t.Size = Pointer, wordSize
		t.Elem = p.typeAt(under)
	case e.Tag == dwarf.TagArrayType:
		t.Kind = Array
		t.Elem = p.known(under)
	case e.Tag == dwarf.TagStructType:
		p.describeStruct(t, offset)
	}
	return t
}

// known is typeAt for a part that must not be nil.
func (p *Program) known(offset dwarf.Offset) *Type { return cmp.Or(p.typeAt(offset), &Type{}) }

func (p *Program) describeStruct(t *Type, offset dwarf.Offset) {
	switch {
	case opaque[t.Name] != "":
		t.Kind, t.Label = Opaque, opaque[t.Name]
		return
	case t.Name == "sync/atomic.Value":
		t.Kind = Interface
		return
	case strings.HasPrefix(t.Name, "sync/atomic.Pointer["): // its first field is an empty array of the pointer
		_, mark := p.member(offset, "_")
		t.Kind = Pointer
		t.Elem = p.typeAt(p.inner(p.inner(mark)))
		return
	}
	t.Kind = Struct
	for _, m := range p.descendants(offset) {
		name, _ := m.Val(dwarf.AttrName).(string)
		at, _ := m.Val(dwarf.AttrDataMemberLoc).(int64)
		of, _ := m.Val(dwarf.AttrType).(dwarf.Offset)
		t.addField("."+name, uint64(at), p.known(of))
	}
}

func (t *Type) addField(label string, offset uint64, of *Type) {
	if of.Size > 0 {
		t.Fields = append(t.Fields, Field{label, offset, of})
	}
}

func (t *Type) sortFields() {
	slices.SortStableFunc(t.Fields, func(a, b Field) int { return cmp.Compare(a.Offset, b.Offset) })
}

// inner returns what a pointer or an array is of, looking through any names for the two.
func (p *Program) inner(offset dwarf.Offset) dwarf.Offset {
	e, _ := p.entry(p.named(offset))
	if e == nil {
		return 0
	}
	under, _ := e.Val(dwarf.AttrType).(dwarf.Offset)
	return p.named(under)
}

// named returns the type that an entry is only a name for, or else the entry.
func (p *Program) named(offset dwarf.Offset) dwarf.Offset {
	if e, _ := p.entry(offset); e != nil && e.Tag == dwarf.TagTypedef && e.Val(attrKind) == nil {
		under, _ := e.Val(dwarf.AttrType).(dwarf.Offset)
		return p.named(under)
	}
	return offset
}

// member returns the place and the type of a struct's first field of some name. They are zero if it has none.
func (p *Program) member(structure dwarf.Offset, name string) (offset uint64, of dwarf.Offset) {
	for _, m := range p.descendants(p.named(structure)) {
		if m.Val(dwarf.AttrName) == name {
			at, _ := m.Val(dwarf.AttrDataMemberLoc).(int64)
			of, _ = m.Val(dwarf.AttrType).(dwarf.Offset)
			return uint64(at), of
		}
	}
	return 0, 0
}

// describeMap follows the linker's description of a Swiss table: a header, a directory of tables, and their groups of slots.
func (p *Program) describeMap(t *Type, pointer dwarf.Offset) {
	directoryAt, directory := p.member(p.inner(pointer), "dirPtr")
	groupsAt, groups := p.member(p.inner(p.inner(directory)), "groups")
	dataAt, data := p.member(groups, "data")
	if data == 0 {
		return // it is some other kind of map, whose entries then have no type
	}
	const slots = 8
	e, _ := p.entry(p.inner(data))
	size, _ := e.Val(dwarf.AttrByteSize).(int64)
	group := &Type{Kind: Struct, Size: uint64(size)}
	t.SlotSize = group.Size / slots
	run := &Type{Kind: Run, Size: wordSize, Elem: group}
	table := &Type{Kind: Struct, Size: groupsAt + dataAt + wordSize, Fields: []Field{{"", groupsAt + dataAt, run}}}
	tables := &Type{Kind: Directory, Size: wordSize, Elem: &Type{Kind: Pointer, Size: wordSize, Elem: table}, Small: group}
	t.Elem = &Type{Kind: Struct, Size: directoryAt + wordSize, Fields: []Field{{"", directoryAt, tables}}}

	// A group has an array of slots, or one of keys and one of elements.
	slotsAt, slotArray := p.member(e.Offset, "slots")
	for label, name := range map[string]string{Key: "key", Element: "elem"} {
		at, array := p.member(e.Offset, name+"s")
		of, stride := p.inner(array), p.sizeOf(p.inner(array))
		if slotArray != 0 {
			at, of = p.member(p.inner(slotArray), name)
			at, stride = at+slotsAt, p.sizeOf(p.inner(slotArray))
		}
		for i := range uint64(slots) {
			group.addField(label, at+i*stride, p.known(of))
		}
	}
	group.sortFields()
}

func (p *Program) sizeOf(offset dwarf.Offset) uint64 { return p.known(offset).Size }

// Closure returns the type of the closures whose code is at an address, or nil.
func (p *Program) Closure(code uint64) *Type {
	if t, known := p.closures[code]; known || code == 0 {
		return t
	}
	t := &Type{Kind: Struct}
	for _, e := range p.descendants(p.functions[code-p.bias]) {
		if at, ok := e.Val(attrClosureOffset).(int64); ok {
			name, of := p.declared(e)
			t.addField("."+name, uint64(at), cmp.Or(of, &Type{}))
			t.Size = max(t.Size, uint64(at)+cmp.Or(of, &Type{}).Size)
		}
	}
	t.sortFields()
	if t.Size == 0 {
		t = nil
	}
	p.closures[code] = t
	return t
}

// declared returns the name and the type of a function's variable. One that is on the heap is a pointer, under its own name.
func (p *Program) declared(e *dwarf.Entry) (string, *Type) {
	if origin, ok := e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset); ok {
		if abstract, _ := p.entry(origin); abstract != nil {
			e = abstract
		}
	}
	name, _ := e.Val(dwarf.AttrName).(string)
	of, _ := e.Val(dwarf.AttrType).(dwarf.Offset)
	return strings.TrimPrefix(name, "&"), p.typeAt(of)
}
