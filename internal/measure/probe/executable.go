package probe

import (
	"bytes"
	"debug/elf"
	"debug/macho"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"gotoll/internal/core/origin"
)

// Reasons why an executable cannot be measured through probes.
var (
	ErrUnprobed    = errors.New("the executable has no probes")
	ErrOtherLayout = errors.New("the executable has the probes of another version of gotoll")
)

// Check returns nil if an executable has probes that this gotoll can read.
func Check(executable string) error {
	f, err := os.Open(executable)
	if err != nil {
		return err
	}
	defer f.Close()
	sign, layout := []byte(markerSign()), []byte(layoutVersion())
	overlap := len(sign) + len(layout)
	buffer := make([]byte, 256<<10)
	for offset := int64(0); ; offset += int64(len(buffer) - overlap) {
		n, err := f.ReadAt(buffer, offset)
		// Zero bytes abound in executables, so search from the sign's first letter.
		if i := bytes.Index(buffer[:n], sign[1:]); i >= 0 && i+overlap-1 <= n {
			if bytes.HasPrefix(buffer[i+len(sign)-1:], layout) {
				return nil
			}
			return ErrOtherLayout
		}
		if err == io.EOF {
			return ErrUnprobed
		} else if err != nil {
			return err
		}
	}
}

// A symbol is a named range of an executable's addresses.
type symbol struct {
	name          string
	address, size uint64
}

// Symbols names an executable's variables. The zero value knows none.
type Symbols struct {
	variables     []symbol // by address
	text, textEnd uint64
}

// ReadSymbols reads an executable's symbol table, which is empty if it was stripped.
func ReadSymbols(executable string) *Symbols {
	s := new(Symbols)
	for _, sym := range readSymbolTable(executable) {
		switch {
		case sym.name == "runtime.text":
			s.text = sym.address
		case sym.name == "runtime.etext":
			s.textEnd = sym.address
		case sym.size > 0 && !strings.Contains(sym.name, "..stmp_"):
			s.variables = append(s.variables, sym)
		}
	}
	slices.SortFunc(s.variables, func(a, b symbol) int { return int(a.address - b.address) })
	return s
}

func readSymbolTable(executable string) (all []symbol) {
	if f, err := elf.Open(executable); err == nil {
		defer f.Close()
		symbols, _ := f.Symbols()
		for _, s := range symbols {
			if elf.ST_TYPE(s.Info) == elf.STT_OBJECT || strings.HasSuffix(s.Name, "text") {
				all = append(all, symbol{s.Name, s.Value, s.Size})
			}
		}
	} else if f, err := macho.Open(executable); err == nil {
		defer f.Close()
		if f.Symtab != nil {
			for _, s := range f.Symtab.Syms {
				// Mach-O has no sizes, so only a variable's first byte gets its name.
				all = append(all, symbol{strings.TrimPrefix(s.Name, "_"), s.Value, 1})
			}
		}
	}
	return all
}

// variable names the global at an address of a process whose code was loaded at text.
func (s *Symbols) variable(address, text uint64) string {
	if address == 0 {
		return ""
	}
	address += s.text - text
	i, exact := slices.BinarySearchFunc(s.variables, address, func(v symbol, a uint64) int { return int(v.address - a) })
	switch {
	case exact:
		return origin.Spell(s.variables[i].name)
	case i > 0 && address-s.variables[i-1].address < s.variables[i-1].size:
		return fmt.Sprintf("%s+%d", origin.Spell(s.variables[i-1].name), address-s.variables[i-1].address)
	}
	return ""
}
