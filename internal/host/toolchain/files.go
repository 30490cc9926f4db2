package toolchain

import (
	"path/filepath"
	"slices"
	"strings"
)

const (
	moduleFiles      = "go.mod go.sum go.work go.work.sum modules.txt"
	headerExtensions = ".h .hh .hpp .hxx"
	sourceExtensions = ".go .s .S .sx .c .cc .cpp .cxx .m .f .F .for .f90 .swig .swigcxx .syso"
)

// IsBuildInput reports whether the go command itself reads files of this name.
func IsBuildInput(path string) bool {
	return IsHeader(path) || isListed(filepath.Base(path), moduleFiles) || isListed(filepath.Ext(path), sourceExtensions)
}

// IsHeader reports whether a file is named as a header of C or C++ is.
func IsHeader(path string) bool { return isListed(filepath.Ext(path), headerExtensions) }

func isListed(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
