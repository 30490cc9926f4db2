package repeat

import (
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"slices"

	"gotoll/internal/measure/process"
)

// SameCode reports whether two trials are known to have the same executables, but for their build IDs.
func (t *Trial) SameCode(other *Trial) bool {
	return slices.EqualFunc(t.programs, other.programs, func(a, b process.Program) bool {
		id := contentID(a.Path)
		return id != "" && id == contentID(b.Path)
	})
}

// buildID matches an executable's build ID. The first three parts depend on the inputs of the build,
// even on those that had no effect. The last is a hash of the executable without its IDs.
var buildID = regexp.MustCompile(`(?:[\w-]{20}/){3}([\w-]{20})`)

// contentID returns what identifies an executable's code and data, or "" if it cannot be read.
func contentID(path string) string {
	const head = 32 << 10 // as far as the go command looks for the ID
	data, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	if id := buildID.FindSubmatch(data[:min(len(data), head)]); id != nil {
		return string(id[1])
	}
	return fmt.Sprintf("%x", sha256.Sum256(data)) // it was linked with -buildid=
}

// rewrite replaces an executable by a new copy. One that the linker has just written takes the system more
// CPU to start than the same one from the build cache, by some 5% of a run of 3 ms. Copies start alike.
func rewrite(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := os.Remove(path); err != nil { // it may be a link to the build cache's file
		return err
	}
	return os.WriteFile(path, data, 0o700)
}
