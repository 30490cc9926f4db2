package repeat

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gotoll/internal/measure/workload"
)

// Of each stream, so many bytes are kept from its start and from its end.
const keptBytes, lastBytes = 4 << 20, 2 << 10

// An Output is what a run wrote to one stream. The zero value is empty.
type Output struct {
	kept, last []byte
	rest       uint32 // a checksum of what did not fit in kept; fast, so that the program never waits for it

	// What must differ between two builds or runs.
	paths  []string // as strings.NewReplacer takes them
	isTest bool
}

// timings matches what go test prints of speed, and the lines of benchmarks' results.
var timings = regexp.MustCompile(`(?m)^Benchmark.*$|^.*\d ns/op.*$|\(\d+\.\d+s\)`)

func (t *Trial) newOutput() *Output {
	o := &Output{isTest: t.Verb == workload.Test}
	// Each build lies in a folder of its own, and a ref in a copy of the tree.
	for _, p := range t.programs {
		o.paths = append(o.paths, filepath.Dir(p.Path), "$BIN")
	}
	if root := t.programs[0].Workspace.Dir; len(root) > 1 {
		o.paths = append(o.paths, root, "$ROOT")
	}
	return o
}

func (o *Output) Write(p []byte) (int, error) {
	fits := min(len(p), keptBytes-len(o.kept))
	o.kept = append(o.kept, p[:fits]...)
	o.rest = crc32.Update(o.rest, crc32.IEEETable, p[fits:])
	o.last = append(o.last, p[max(len(p)-lastBytes, 0):]...)
	o.last = slices.Delete(o.last, 0, max(len(o.last)-lastBytes, 0))
	return len(p), nil
}

// Text returns the start of the output, less what must differ between two builds or runs.
func (o *Output) Text() string {
	text := string(o.kept)
	if o.isTest {
		text = timings.ReplaceAllString(text, "")
	}
	return strings.NewReplacer(o.paths...).Replace(text)
}

// Digest is the same for two outputs that say the same.
func (o *Output) Digest() string {
	return fmt.Sprintf("%x %x", sha256.Sum256([]byte(o.Text())), o.rest)
}

// tail returns the last few lines, or those from the first test that failed, indented to follow a message.
func (o *Output) tail() (text string) {
	const most = 12
	lines := slices.Collect(bytes.Lines(bytes.TrimSpace(o.last)))
	lines = lines[max(len(lines)-most, 0):]
	if i := bytes.Index(o.kept, []byte("--- FAIL: ")); o.isTest && i >= 0 {
		lines = slices.Collect(bytes.Lines(bytes.TrimSpace(o.kept[i:min(i+lastBytes, len(o.kept))])))
	}
	for _, line := range lines[:min(len(lines), most)] {
		text += "\n    " + strings.TrimRight(string(line), "\r\n")
	}
	return text
}
