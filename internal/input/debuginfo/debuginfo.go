// Package debuginfo reads what a Go executable says of its variables, types and lines, so that
// package holders can name the parts of a heap. A stripped executable tells only its lines.
package debuginfo

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"debug/gosym"
	"encoding/binary"
	"slices"
	"strings"
)

// The attributes that Go adds to DWARF; see cmd/internal/dwarf.
const (
	attrKind          dwarf.Attr = 0x2900
	attrElem          dwarf.Attr = 0x2902
	attrRuntimeType   dwarf.Attr = 0x2904
	attrClosureOffset dwarf.Attr = 0x2907
)

// A Program is an executable, as one process had loaded it. Its methods take and give that process's addresses.
type Program struct {
	// Variables are those of packages, by address.
	Variables []Variable

	bias      uint64 // to add to an address in the file
	typesAt   uint64 // where the runtime's descriptions of types were loaded
	lines     *gosym.Table
	dwarf     *dwarf.Data // nil if stripped
	locations locationLists

	functions    map[uint64]dwarf.Offset // by their entry in the file
	runtimeTypes map[uint64]dwarf.Offset // by their offset from typesAt
	types        map[dwarf.Offset]*Type
	closures     map[uint64]*Type
	locals       map[uint64][]Local // by PC
}

// A Variable is a package's.
type Variable struct {
	Name          string // with the import path
	Address, Size uint64
	typ           dwarf.Offset // zero if it is not known
}

// Open reads an ELF executable whose code was loaded at text, and its descriptions of types at types.
func Open(path string, text, types uint64) (*Program, error) {
	f, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	p := &Program{
		typesAt: types, functions: map[uint64]dwarf.Offset{}, runtimeTypes: map[uint64]dwarf.Offset{},
		types: map[dwarf.Offset]*Type{}, closures: map[uint64]*Type{}, locals: map[uint64][]Local{},
	}
	symbols, _ := f.Symbols() // there are none if it is stripped
	var linked uint64
	if i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "runtime.text" }); i >= 0 {
		linked = symbols[i].Value
	} else if code := f.Section(".text"); code != nil {
		linked = code.Addr
	}
	p.bias = text - linked
	p.lines, err = gosym.NewTable(nil, gosym.NewLineTable(section(f, ".gopclntab", ".data.rel.ro.gopclntab"), linked))
	if err != nil {
		return nil, err
	}
	typed := map[uint64]dwarf.Offset{}
	if p.dwarf, err = f.DWARF(); err == nil {
		p.locations = locationLists{section(f, ".debug_loc"), section(f, ".debug_loclists")}
		p.index(typed)
	}
	for _, s := range symbols {
		// The compiler's own symbols hold the values of composite literals, which are named by what points to them.
		if elf.ST_TYPE(s.Info) == elf.STT_OBJECT && s.Size > 0 && !strings.Contains(s.Name, "..") && !strings.Contains(s.Name, ":") {
			p.Variables = append(p.Variables, Variable{s.Name, s.Value + p.bias, s.Size, typed[s.Value]})
		}
	}
	slices.SortFunc(p.Variables, func(a, b Variable) int { return cmp.Compare(a.Address, b.Address) })
	return p, nil
}

// section returns the content of the first of some sections that a file has, or nil.
func section(f *elf.File, names ...string) []byte {
	for _, name := range names {
		if s := f.Section(name); s != nil {
			data, _ := s.Data()
			return data
		}
	}
	return nil
}

// index notes where each function and type is described, and the type of the variable at each address.
func (p *Program) index(variables map[uint64]dwarf.Offset) {
	const opAddress = 0x03
	r := p.dwarf.Reader()
	for e, _ := r.Next(); e != nil; e, _ = r.Next() {
		if entry, ok := e.Val(dwarf.AttrLowpc).(uint64); ok && e.Tag == dwarf.TagSubprogram {
			p.functions[entry] = e.Offset
		}
		if place, _ := e.Val(dwarf.AttrLocation).([]byte); len(place) == 9 && place[0] == opAddress {
			variables[binary.LittleEndian.Uint64(place[1:])], _ = e.Val(dwarf.AttrType).(dwarf.Offset)
		}
		if offset, _ := e.Val(attrRuntimeType).(uint64); offset != 0 {
			p.runtimeTypes[offset] = e.Offset
		}
		if e.Tag != dwarf.TagCompileUnit {
			r.SkipChildren()
		}
	}
}

// HasTypes reports whether the executable describes its variables and their fields.
func (p *Program) HasTypes() bool { return len(p.runtimeTypes) > 0 }

// TypeOf returns the type of a variable, or nil.
func (p *Program) TypeOf(v Variable) *Type { return p.typeAt(v.typ) }

// RuntimeType returns the type that the runtime describes at an address, or nil.
func (p *Program) RuntimeType(address uint64) *Type {
	if address == 0 {
		return nil
	}
	return p.typeAt(p.runtimeTypes[address-p.typesAt])
}

// Line returns the place of the code at an address. All are zero if there is none.
func (p *Program) Line(pc uint64) (function, file string, line int) {
	file, line, fn := p.lines.PCToLine(pc - p.bias)
	if fn == nil {
		return "", "", 0
	}
	return fn.Name, file, line
}

// Packages returns the entry of one function of each package, by its import path as symbols spell that.
func (p *Program) Packages() map[string]uint64 {
	entries := map[string]uint64{}
	for _, fn := range p.lines.Funcs {
		if pkg := fn.PackageName(); entries[pkg] == 0 {
			if file, _, _ := p.lines.PCToLine(fn.Entry); strings.HasSuffix(file, ".go") {
				entries[pkg] = fn.Entry + p.bias
			}
		}
	}
	return entries
}

// entry returns the description at an offset, and a reader at its children. It is nil if there is none.
func (p *Program) entry(offset dwarf.Offset) (*dwarf.Entry, *dwarf.Reader) {
	if offset == 0 {
		return nil, nil
	}
	r := p.dwarf.Reader()
	r.Seek(offset)
	e, _ := r.Next()
	return e, r
}

// descendants returns all that is described below an entry.
func (p *Program) descendants(offset dwarf.Offset) (all []*dwarf.Entry) {
	e, r := p.entry(offset)
	for depth := 1; e != nil && (e.Children || e.Offset != offset) && depth > 0; {
		e, _ = r.Next()
		switch {
		case e == nil:
		case e.Tag == 0:
			depth--
		case e.Children:
			depth++
			fallthrough
		default:
			all = append(all, e)
		}
	}
	return all
}
