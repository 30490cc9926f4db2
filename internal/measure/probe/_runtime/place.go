package runtime

// PCs are given their names here, at first sight, so the file explains itself:
// the reader needs neither the executable nor a parser for each Go version.

import (
	"internal/abi"
	"internal/stringslite"
	"unsafe"
)

// tollModules is the value of tollModulesVar.
var tollModules string

// tollText stores a string that never moves or changes.
func tollText(s string) tollRef {
	key := [...]uint64{uint64(uintptr(unsafe.Pointer(unsafe.StringData(s)))), uint64(len(s))}
	if e := tollFind(tollKindText, key[:]); e != nil {
		return e.ref()
	}
	e := tollNew(tollKindText, key[:], uintptr(len(s)))
	if e == nil {
		return 0
	}
	copy(unsafe.Slice((*byte)(e.value()), len(s)), s)
	return e.publish().ref()
}

func tollString(text uint64) string {
	if text == 0 {
		return ""
	}
	e := tollAt(tollRef(text))
	return unsafe.String((*byte)(e.value()), e.key()[1])
}

// tollPlace returns the calls, innermost first, that a return address stands for.
func tollPlace(pc uint64) []tollFrame {
	key := [...]uint64{pc}
	e := tollFind(tollKindPlace, key[:])
	if e == nil {
		e = tollNewPlace(key[:])
	}
	if e == nil {
		return nil
	}
	return unsafe.Slice((*tollFrame)(add(e.value(), 8)), uintptr(e.values-1)*8/unsafe.Sizeof(tollFrame{}))
}

func tollNewPlace(key []uint64) *tollEntry {
	call := uintptr(key[0]&^tollLogical) - 1
	f := findfunc(call)
	if !f.valid() {
		return nil
	}
	var frames [32]tollFrame
	n := 0
	for u, at := newInlineUnwinder(f, call); at.valid() && n < len(frames); at = u.next(at) {
		if source := u.srcFunc(at); source.funcID != abi.FuncIDWrapper {
			file, line := u.fileLine(at)
			frames[n] = tollFrame{uint64(tollText(source.name())), uint64(tollText(file)), uint64(line)}
			n++
		}
		if key[0]&tollLogical != 0 {
			break
		}
	}
	e := tollNew(tollKindPlace, key, 8+uintptr(n)*unsafe.Sizeof(tollFrame{}))
	if e == nil {
		return nil
	}
	if key[0]&tollLogical == 0 && f.pcsp != 0 {
		e.words()[0] = uint64(funcMaxSPDelta(f))
	}
	copy(unsafe.Slice((*tollFrame)(add(e.value(), 8)), n), frames[:n])
	return e.publish()
}

func tollPlaces(pcs []uint64) {
	for _, pc := range pcs {
		tollPlace(pc)
	}
}

// tollYours reports whether a function is in one of the user's modules.
func tollYours(function string) bool {
	for rest := tollModules; rest != ""; {
		var rule string
		rule, rest, _ = stringslite.Cut(rest, " ")
		if rule != "" && stringslite.HasPrefix(function, rule[1:]) {
			return rule[0] == '+'
		}
	}
	return false
}
