package debuginfo

import (
	"debug/dwarf"
	"encoding/binary"
	"path"
	"slices"
	"strings"
)

// A Local is a function's variable, as far as it is in memory at some point of the code.
type Local struct {
	Name   string
	Type   *Type
	Pieces []Piece
	// Inlined is the function that declares it, if that is not the frame's own.
	Inlined string
}

// A Piece is some bytes of a variable, at an offset from the top of its frame.
type Piece struct {
	Offset, Size uint64 // in the variable
	InFrame      int64
}

// Locals returns the variables of a call that is stopped at pc.
func (p *Program) Locals(entry, pc uint64) []Local {
	if known, ok := p.locals[pc]; ok {
		return known
	}
	var locals []Local
	inlined := map[dwarf.Offset]string{} // by variable; the innermost call comes last
	for _, e := range p.descendants(p.functions[entry-p.bias]) {
		if e.Tag == dwarf.TagInlinedSubroutine {
			function, _ := p.declared(e)
			for _, inner := range p.descendants(e.Offset) {
				inlined[inner.Offset] = function
			}
		}
		if e.Tag != dwarf.TagVariable && e.Tag != dwarf.TagFormalParameter {
			continue
		}
		place, _ := e.Val(dwarf.AttrLocation).([]byte)
		if list, ok := e.Val(dwarf.AttrLocation).(int64); ok {
			place = p.locations.at(list, pc-1-entry) // pc is just after the call
		}
		l := Local{Inlined: inlined[e.Offset]}
		l.Name, l.Type = p.declared(e)
		if l.Type == nil || strings.HasPrefix(l.Name, "~") || strings.HasPrefix(l.Name, ".") { // the compiler's own
			continue
		}
		l.Pieces = pieces(place, l.Type.Size)
		locals = append(locals, l)
	}
	p.locals[pc] = slices.DeleteFunc(joinWords(locals), func(l Local) bool { return l.Pieces == nil })
	return p.locals[pc]
}

// wordOffsets has the names by which the compiler lists the words of a string, a slice or an interface.
var wordOffsets = map[string]uint64{".ptr": 0, ".len": 8, ".cap": 16, ".itab": 0, ".type": 0, ".data": 8}

// joinWords puts together the variables that Go 1.27 lists word by word, such as table.ptr and table.len.
func joinWords(all []Local) []Local {
	wholes := slices.DeleteFunc(slices.Clone(all), func(l Local) bool { return strings.Contains(l.Name, ".") })
	for _, part := range all {
		outermost, _, isPart := strings.Cut(part.Name, ".")
		named := func(name string) int {
			return slices.IndexFunc(wholes, func(l Local) bool { return l.Name == name && l.Inlined == part.Inlined })
		}
		word := path.Ext(part.Name)
		offset, isWord := wordOffsets[word]
		name := strings.TrimSuffix(part.Name, word)
		i, outer := named(name), named(outermost)
		switch {
		case !isPart || len(part.Pieces) != 1:
		case isWord && i >= 0 && wholes[i].Type.Kind != Struct:
			wholes[i].Pieces = append(wholes[i].Pieces, Piece{offset, wordSize, part.Pieces[0].InFrame})
		case outer >= 0 && wholes[outer].Pieces != nil: // the whole says where the part is
		case word == ".ptr" && part.Type.Elem != nil:
			part.Name, part.Type = name, &Type{Kind: Slice, Size: wordSize, Elem: part.Type.Elem}
			wholes = append(wholes, part)
		case word == ".data" && part.Type.Elem == nil:
			part.Name = name
			fallthrough
		default:
			wholes = append(wholes, part)
		}
	}
	return wholes
}

// locationLists are the sections that say where variables are, in DWARF 4 and in DWARF 5. Go writes one of them.
type locationLists struct{ old, current []byte }

// at returns the expression in a list that holds at an offset from the function's entry, or nil.
// Go starts each list by making that entry its base.
func (l locationLists) at(list int64, pc uint64) []byte {
	const (
		baseByIndex, offsetPair, baseByAddress = 0x01, 0x04, 0x06
		selectsBase                            = 1<<64 - 1
	)
	if l.old != nil {
		for in := (input{l.old[min(list, int64(len(l.old))):]}); ; {
			from, to := in.fixed(8), in.fixed(8)
			if from == selectsBase {
				continue
			}
			if from == 0 && to == 0 {
				return nil
			}
			if place := in.take(in.fixed(2)); from <= pc && pc < to {
				return place
			}
		}
	}
	for in := (input{l.current[min(list, int64(len(l.current))):]}); ; {
		switch in.fixed(1) {
		case baseByIndex:
			in.unsigned()
		case baseByAddress:
			in.take(8)
		case offsetPair:
			from, to := in.unsigned(), in.unsigned()
			if place := in.take(in.unsigned()); from <= pc && pc < to {
				return place
			}
		default:
			return nil
		}
	}
}

// pieces returns the parts of a variable of some size that an expression puts in the frame.
func pieces(expression []byte, size uint64) (found []Piece) {
	const opRegisterByNumber, opFrameOffset, opPiece, opFrameTop = 0x90, 0x91, 0x93, 0x9c
	next, inFrame := Piece{Size: size}, false
	for in := (input{expression}); len(in.rest) > 0; {
		switch in.fixed(1) {
		case opFrameTop:
			next.InFrame, inFrame = 0, true
		case opFrameOffset:
			next.InFrame, inFrame = in.signed(), true
		case opRegisterByNumber:
			in.unsigned()
		case opPiece:
			next.Size = in.unsigned()
			if inFrame {
				found = append(found, next)
			}
			next.Offset, inFrame = next.Offset+next.Size, false
		}
	}
	if inFrame {
		found = append(found, next)
	}
	return found
}

// An input is bytes that are read from the front. Past their end it gives zeros.
type input struct{ rest []byte }

func (in *input) take(n uint64) []byte {
	n = min(n, uint64(len(in.rest)))
	taken := in.rest[:n]
	in.rest = in.rest[n:]
	return taken
}

func (in *input) fixed(bytes uint64) uint64 {
	var word [8]byte
	copy(word[:], in.take(bytes))
	return binary.LittleEndian.Uint64(word[:])
}

func (in *input) unsigned() uint64 {
	n, size := binary.Uvarint(in.rest)
	in.take(uint64(max(size, 1)))
	return n
}

// signed reads a number in LEB128, whose top bit is its sign.
func (in *input) signed() int64 {
	before := len(in.rest)
	n := in.unsigned()
	spare := max(64-7*(before-len(in.rest)), 0)
	return int64(n<<spare) >> spare
}
