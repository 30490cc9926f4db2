package model

import (
	"path"
	"regexp"
	"strings"
)

var majorVersion = regexp.MustCompile(`^v\d+\.`)

// ShortName drops the folders from a function's import path, and a major version: http.Get, chroma.Coalesce.
func ShortName(function string) string {
	beforeTypeArguments, _, _ := strings.Cut(function, "[")
	dir, _ := path.Split(beforeTypeArguments)
	name := function[len(dir):]
	if version := majorVersion.FindString(name); version != "" && dir != "" {
		return path.Base(dir) + "." + name[len(version):]
	}
	return name
}

var versionFolder = regexp.MustCompile(`^v\d+$`)

// ShortPosition drops all but the last folder from a library's line, or the last two if that is a major version: yaml/v2/decode.go:12.
func ShortPosition(position string) string {
	parts, keep := strings.Split(position, "/"), 2
	if len(parts) > keep && versionFolder.MatchString(parts[len(parts)-keep]) {
		keep++
	}
	return strings.Join(parts[max(len(parts)-keep, 0):], "/")
}

// TypeName returns what was allocated, as the code that holds it would spell it: *syntax.Lit, []int,
// string, or syntax.Pos for a value that is put in an interface. It is empty if that is not known, and
// for what has no type in the source, such as a closure or a channel's buffer.
func (a Alloc) TypeName() string {
	// The outermost of the runtime's functions is the one that the compiler called.
	var entry string
	for _, f := range a.Stack {
		if !f.InRuntime() {
			break
		}
		entry = f.Function
	}
	is := func(prefixes ...string) bool {
		for _, prefix := range prefixes {
			if strings.HasPrefix(entry, prefix) {
				return true
			}
		}
		return false
	}
	name := strings.ReplaceAll(strings.ReplaceAll(a.Type, "go.shape.", ""), "interface {}", "any")
	switch {
	case is("runtime.slicebytetostring", "runtime.slicerunetostring", "runtime.concatstring", "runtime.intstring"):
		return "string"
	case is("runtime.stringtoslicebyte", "runtime.concatbyte", "internal/bytealg.MakeNoZero"):
		return "[]byte"
	case is("runtime.stringtoslicerune"):
		return "[]rune"
	case strings.HasPrefix(name, "map.group["):
		return "map" + strings.TrimPrefix(name, "map.group")
	case name == "" || strings.HasPrefix(name, "struct { F uintptr") || strings.HasPrefix(name, "maps."):
		return ""
	case is("runtime.makeslice", "runtime.growslice", "reflect.unsafe_NewArray", "reflect.growslice"):
		return "[]" + byteForUint8(name)
	case is("runtime.convTslice", "runtime.convTstring", "runtime.convT16", "runtime.convT32", "runtime.convT64"):
		return "" // these allocate a stand-in of the same shape
	case is("runtime.convT"):
		return name
	case is("runtime.newobject", "runtime.malloc", "reflect.unsafe_New"):
		// A literal such as []T{x} allocates an array.
		if length, element, _ := strings.Cut(name, "]"); strings.HasPrefix(length, "[") && length != "[" {
			return "[]" + byteForUint8(element)
		}
		return "*" + name
	}
	return ""
}

func byteForUint8(name string) string {
	if name == "uint8" {
		return "byte"
	}
	return name
}
