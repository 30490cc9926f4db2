package checkout

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	// fileHeader captures the old and the new name above a file's first hunk.
	fileHeader = regexp.MustCompile(`(?m)^--- ([^\t\n]+).*\n\+\+\+ ([^\t\n]+).*\n@@ `)
	crlfHeader = regexp.MustCompile(`(?m)^(\+\+\+ |diff --git ).*\r$`)
	gitHeader  = regexp.MustCompile(`(?m)^diff --git "?([^/\n]*)/.* "?([^/\n]*)/`)
)

// normalize undoes what editors and mail do to a patch, and makes one from
// "diff -u x.go /tmp/x.go" name the file in the tree.
func normalize(text []byte) []byte {
	if crlfHeader.Match(text) { // a patch of CRLF files has plain headers, and stays as it is
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	return fileHeader.ReplaceAllFunc(text, func(header []byte) []byte {
		names := fileHeader.FindSubmatch(header)
		before, after := string(names[1]), string(names[2])
		switch {
		case isNull(before) || isNull(after) || filepath.IsLocal(before) == filepath.IsLocal(after):
			return header
		case filepath.IsLocal(after):
			before = after
		}
		return []byte("--- " + before + "\t\n+++ " + before + "\t\n@@ ")
	})
}

func isNull(name string) bool { return name == "/dev/null" || name == os.DevNull }

func (p patch) fromGit() bool {
	return bytes.HasPrefix(p.text, []byte("diff --git ")) || bytes.Contains(p.text, []byte("\ndiff --git "))
}

// prefixed guesses whether the names start with a directory that only marks the
// side, as a/ and b/ do.
func (p patch) prefixed() bool {
	if sides := gitHeader.FindSubmatch(p.text); sides != nil {
		return !bytes.Equal(sides[1], sides[2])
	}
	names := fileHeader.FindSubmatch(p.text)
	if names == nil {
		return false
	}
	before, _, nested := strings.Cut(string(names[1]), "/")
	after, _, alsoNested := strings.Cut(string(names[2]), "/")
	if isNull(string(names[1])) || isNull(string(names[2])) {
		return before == "a" || after == "b"
	}
	return nested && alsoNested && before != after
}
