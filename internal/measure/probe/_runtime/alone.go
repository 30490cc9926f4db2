package runtime

// Counting alone: under GOTOLL=1, with no gotoll beside the process. Its counters are in a file that has no
// name, which `gotoll attach --pid` opens through /proc.
//
// Between windows it counts only what says how things stand: totals, go statements, pools and sampled
// allocations. What a window counts goes in the upper half of the file, which the next attach empties.

import (
	"internal/stringslite"
	"unsafe"
)

var tollAlone bool

// tollUnwatched reports whether the process is alone and no window is open.
func tollUnwatched() bool { return tollAlone && toll.window == tollOutside }

// tollIgnores reports whether a kind of event is not counted just now.
func tollIgnores(event uint64) bool { return event != tollEventAlloc && tollUnwatched() }

// tollIsPassing reports whether an entry belongs to a window of a process that is alone.
func tollIsPassing(kind uint16, key []uint64) bool {
	switch kind {
	case tollKindEvent:
		return key[0] != tollEventAlloc
	case tollKindTally:
		return uint64(key[0])*8 >= tollCapacity || key[0] != 0 && key[1] != tollOutside
	}
	return kind == tollKindBand || kind == tollKindStep || kind == tollKindSlowest
}

var tollModuleRules [1024]byte

// tollOwnModule returns what tollModulesVar would hold for the main module that the build's information names.
func tollOwnModule() string {
	_, module, _ := stringslite.Cut(modinfo, "\nmod\t")
	module, _, _ = stringslite.Cut(module, "\t")
	n := copy(tollModuleRules[:], "+main.")
	if module != "" && len(module) < len(tollModuleRules)/5 {
		n += copy(tollModuleRules[n:], " +")
		n += copy(tollModuleRules[n:], module)
		n += copy(tollModuleRules[n:], "/ +")
		for i := range len(module) {
			// The linker escapes the dots in the last element of a package's path.
			if module[i] == '.' && stringslite.IndexByte(module[i:], '/') < 0 {
				n += copy(tollModuleRules[n:], "%2e")
			} else {
				n += copy(tollModuleRules[n:], module[i:i+1])
			}
		}
		n += copy(tollModuleRules[n:], ".")
	}
	return unsafe.String(&tollModuleRules[0], n)
}
