package inspect_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotoll/internal/code/inspect"
)

// A comment "leak MARK CAUSE [cold]" says where the line's value finally leaks:
// at the line with the comment "mark MARK". "leak none" says that no such line is named.
func TestEscapesAreTracedToTheLineAtFault(t *testing.T) {
	t.Parallel()
	dir, _ := filepath.Abs(filepath.Join("testdata", "leaks"))
	marks, want := map[inspect.Line]string{}, map[inspect.Line]string{}
	var lines []inspect.Line
	for _, name := range []string{"leaks.go", filepath.Join("lib", "lib.go")} {
		src, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		for i, text := range strings.Split(string(src), "\n") {
			line := inspect.Line{File: filepath.Join(dir, name), Line: i + 1}
			_, marks[line], _ = strings.Cut(text, "// mark ")
			if _, leak, ok := strings.Cut(text, "// leak "); ok {
				want[line], lines = leak, append(lines, line)
			}
		}
	}
	facts, _, err := inspect.Facts(t.Context(), inspect.Config{Go: goIn(t, dir)}, lines)
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines {
		escapes := facts[line].Escapes
		if len(escapes) != 1 {
			t.Errorf("line %d has the escapes %v, want one", line.Line, escapes)
			continue
		}
		leak, got := escapes[0].Leak, "none"
		if leak.At.Line != 0 {
			got = fmt.Sprint(marks[inspect.Line{File: leak.At.File, Line: leak.At.Line}], " ", leak.Cause)
		}
		if leak.Cold {
			got += " cold"
		}
		if got != want[line] {
			t.Errorf("line %d: got %q (%+v), want %q", line.Line, got, leak, want[line])
		}
	}
}
