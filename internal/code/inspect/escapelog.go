package inspect

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A spot is a position in a package. File is a base name, or "" for a file elsewhere.
type spot struct {
	File      string `json:",omitempty"`
	Line, Col int
}

// An escape is the compiler's account of one value that goes to the heap.
type escape struct {
	Subject string
	At      spot // in an inlined body, the outermost call
	Origin  spot `json:",omitzero"` // in an inlined body, where the subject is written
	Steps   []step
	Into    string // where the last step leads: {heap}, ~r0, {storage for x}
}

// A step is one hop of a value's address on its way to the heap.
type step struct {
	Why string // the compiler's word: "call parameter", "return"
	At  spot   // in an inlined body, the outermost call
}

// Some of the compiler's words for a step, from cmd/compile/internal/escape.
const (
	whyTooLarge     = "too large for stack"
	whyVariableSize = "non-constant size"
	whyCaptured     = "captured by a closure"
	whyParameter    = "call parameter"
	whyMapKey       = "key of map put"
)

// subjectVariadic is the compiler's name for the slice that holds a call's variadic arguments.
const subjectVariadic = "... argument"

// A logLine is a line of the compiler's -json output. Only the first has File.
type logLine struct {
	File               string
	Code, Message      string
	Range              logRange
	RelatedInformation []struct {
		Message  string
		Location struct {
			URI   string
			Range logRange
		}
	}
}

// A logRange looks like the language server protocol's, but counts from 1.
type logRange struct{ Start struct{ Line, Character int } }

func (r logRange) in(file string) spot { return spot{file, r.Start.Line, r.Start.Character} }

// readEscapes reads the log that the compiler wrote below dir, which has a file for each source file.
func readEscapes(dir string, pkg *Package) (records []escape, err error) {
	err = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		records = append(records, parseEscapes(data, pkg)...)
		return err
	})
	return records, err
}

// parseEscapes reads the log of one source file, which its first line names. It ignores that of another package's.
func parseEscapes(log []byte, pkg *Package) (records []escape) {
	var file string
	for text := range bytes.Lines(log) {
		if file != "" && !bytes.Contains(text, []byte(" to heap")) {
			continue // most lines are about inlining and bounds checks, and decoding them is slow
		}
		var line logLine
		if err := json.Unmarshal(text, &line); err != nil {
			continue // a package and its test variant write the same files, so a line may be torn
		}
		if line.File != "" {
			file = pkg.baseName(line.File)
		}
		if file == "" {
			break
		}
		subject, escapes := strings.CutSuffix(line.Message, " escapes to heap")
		if escapes && strings.HasPrefix(line.Code, "escape") {
			records = append(records, line.escape(subject, file, pkg))
		}
	}
	return records
}

// escape reads the path that the compiler gives for a subject in a file.
func (line logLine) escape(subject, file string, pkg *Package) escape {
	e := escape{Subject: subject, At: line.Range.in(file)}
	for _, related := range line.RelatedInformation {
		uri, err := url.PathUnescape(related.Location.URI)
		if err != nil {
			uri = related.Location.URI
		}
		at := related.Location.Range.in(pkg.baseName(strings.TrimPrefix(uri, "file://")))
		text := strings.TrimSpace(strings.TrimPrefix(related.Message, "escflow:"))
		switch {
		// Those ahead of the flow lead to the subject, outermost call first.
		case text == "inlineLoc" && e.Into == "":
			e.Origin = at
		case strings.HasPrefix(text, "flow: "):
			e.Into, _, _ = strings.Cut(strings.TrimPrefix(text, "flow: "), " ← ")
			e.Into, _, _ = strings.Cut(e.Into, " = ")
		case strings.HasPrefix(text, "from "):
			why := strings.TrimSuffix(text[strings.LastIndex(text, "(")+1:], ")")
			e.Steps = append(e.Steps, step{Why: why, At: at})
		}
	}
	return e
}

// baseName returns the base name of one of the package's files as the
// compiler names it, which -trimpath shortens; or "" for any other file.
func (p *Package) baseName(logged string) string {
	logged = strings.TrimPrefix(filepath.ToSlash(logged), "/")
	dir, base := path.Dir(logged), path.Base(logged)
	trimmed := testedPath(p.Meta)
	if m := p.Meta.Module; m != nil && m.Version != "" {
		trimmed = m.Path + "@" + m.Version + strings.TrimPrefix(trimmed, m.Path)
	}
	if dir == "." || dir == trimmed || dir == strings.TrimPrefix(filepath.ToSlash(filepath.Dir(p.Meta.GoFiles[0])), "/") {
		return base
	}
	return ""
}
