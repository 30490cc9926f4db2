package toolchain

import (
	"fmt"
	"slices"
	"strings"
)

// Flags are flags of the go command, each one word: -name or -name=value.
type Flags []string

// A flagKind says how the go command takes one of its flags.
type flagKind struct {
	build  bool // every command that builds has it, and not only go test
	valued bool // it is followed by a value
}

func kindOf(name string) (kind flagKind, known bool) {
	in := func(list string) bool { return isListed(name, list) }
	switch {
	case in("a n race msan asan cover v work x buildvcs json linkshared modcacherw trimpath"):
		return flagKind{build: true}, true
	case in("C p covermode coverpkg asmflags buildmode compiler gccgoflags gcflags installsuffix ldflags mod modfile overlay pgo pkgdir tags toolexec exec o"):
		return flagKind{build: true, valued: true}, true
	}
	name = strings.TrimPrefix(name, "test.")
	switch {
	case in("c artifacts benchmem failfast fullpath short v"):
		return flagKind{}, true
	case in("bench benchtime blockprofile blockprofilerate count coverprofile cpu cpuprofile fuzz fuzzminimizetime fuzztime list " +
		"memprofile memprofilerate mutexprofile mutexprofilefraction outputdir parallel run shuffle skip timeout trace vet"):
		return flagKind{valued: true}, true
	}
	return flagKind{}, false
}

// IsFlag reports whether the go command has a flag, for builds or also for tests, and whether it takes a value.
func IsFlag(name string, test bool) (known, valued bool) {
	kind, known := kindOf(name)
	return known && (kind.build || test), kind.valued
}

// CutFlag splits -name=value or --name=value.
func CutFlag(word string) (name, value string, hasValue bool) {
	return strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "-"), "-"), "=")
}

// Effective returns the flags that a go command acts on: those of GOFLAGS, which the given ones overrule.
func (t *Toolchain) Effective(flags Flags) Flags { return slices.Concat(t.Flags, flags) }

// Values returns each value given for a flag, in order. A bare flag has the value "true".
func (f Flags) Values(name string) []string {
	var values []string
	for _, word := range f.Only(name) {
		_, value, hasValue := CutFlag(word)
		if !hasValue {
			value = "true"
		}
		values = append(values, value)
	}
	return values
}

// Value returns the value in force for a flag, which is the last one given.
func (f Flags) Value(name string) (value string, given bool) {
	values := f.Values(name)
	if len(values) == 0 {
		return "", false
	}
	return values[len(values)-1], true
}

// WithoutCoverage returns flags that compile the source as it is, whatever they or GOFLAGS
// said of coverage. The cover tool reads each file on disk, and so ignores an overlay.
func (f Flags) WithoutCoverage() Flags {
	return append(f.Without(coverageFlags()...), "-cover=false")
}

// AskForCoverage reports whether any of the flags is about coverage.
func (f Flags) AskForCoverage() bool { return len(f.Only(coverageFlags()...)) > 0 }

func coverageFlags() []string { return []string{"cover", "covermode", "coverpkg", "coverprofile"} }

// Without returns the flags less the named ones.
func (f Flags) Without(names ...string) Flags {
	return f.keep(func(name string) bool { return !slices.Contains(names, name) })
}

// ForBuild returns the flags that say what to compile and how, which every go command that builds takes.
func (f Flags) ForBuild() Flags {
	return f.Without("a", "n", "v", "x", "work", "json", "exec", "o").keep(func(name string) bool {
		kind, _ := kindOf(name)
		return kind.build
	})
}

// Only returns the named flags.
func (f Flags) Only(names ...string) Flags {
	return f.keep(func(name string) bool { return slices.Contains(names, name) })
}

func (f Flags) keep(wanted func(name string) bool) Flags {
	return slices.DeleteFunc(slices.Clone(f), func(word string) bool {
		name, _, _ := CutFlag(word)
		return !wanted(name)
	})
}

// KeepSymbols returns flags that stop go run and go test from stripping the
// symbol table, unless the user's own -s says to.
func (t *Toolchain) KeepSymbols(flags Flags) Flags { return t.byDefault(flags, "ldflags", "-s=false ") }

// SetString returns flags that have the linker give a variable a value, which has no space or quote.
func (t *Toolchain) SetString(flags Flags, variable, value string) Flags {
	return t.byDefault(flags, "ldflags", "-X="+variable+"="+value+" ")
}

// KeepTypes is KeepSymbols for DWARF, which describes the program's variables and types.
// It keeps the symbol table in any case, as that has their names.
func (t *Toolchain) KeepTypes(flags Flags) Flags {
	flags = t.byDefault(t.byDefault(flags, "gcflags", "-dwarf=true "), "ldflags", "-w=false ")
	for i, flag := range flags {
		if strings.HasPrefix(flag, "-ldflags=") {
			flags[i] += " -s=false"
		}
	}
	return flags
}

// byDefault passes some words to a tool, ahead of the user's own. The last flag
// that matches a package wins, so each of the user's is repeated with the addition.
func (t *Toolchain) byDefault(flags Flags, name, words string) Flags {
	result := append(flags.Without(name), "-"+name+"="+words)
	for _, value := range t.Effective(flags).Values(name) {
		pattern := ""
		value = strings.TrimSpace(value)
		if value != "" && !strings.HasPrefix(value, "-") {
			pattern, value, _ = strings.Cut(value, "=")
			pattern += "="
		}
		result = append(result, "-"+name+"="+pattern+words+value)
	}
	return result
}

// SplitWords splits at spaces as the go command does for GOFLAGS and -exec: a
// word may be wrapped in quotes of either kind, and nothing is escaped.
func SplitWords(s string) (words []string) {
	for s = strings.TrimSpace(s); s != ""; s = strings.TrimSpace(s) {
		var word string
		if quote := s[:1]; quote == `"` || quote == "'" {
			word, s, _ = strings.Cut(s[1:], quote)
		} else if end := strings.IndexAny(s, " \t\r\n"); end >= 0 {
			word, s = s[:end], s[end:]
		} else {
			word, s = s, ""
		}
		words = append(words, word)
	}
	return words
}

// JoinWords is the reverse of SplitWords.
func JoinWords(words ...string) (string, error) {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case !strings.Contains(word, `"`):
			quoted[i] = `"` + word + `"`
		case !strings.Contains(word, "'"):
			quoted[i] = "'" + word + "'"
		default:
			return "", fmt.Errorf("the go command cannot take the path %s, which has both kinds of quote; move it", word)
		}
	}
	return strings.Join(quoted, " "), nil
}
