package checkout

// The go command knows only the headers in a package's own folder. The C compiler
// and the assembler read any other from disk, past the overlay and the build cache.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"

	"gotoll/internal/host/toolchain"
)

var includeLine = regexp.MustCompile(`(?m)^[\s/*]*#\s*include\s*["<]([^">\n]+)[">]`)

// checkIncludes refuses a patch that a build would take in only in part: one to
// a file that is included from another folder under top, or may be by way of its neighbours.
func (p patch) checkIncludes(o *Overlay, top string) error {
	var includers map[string][]string
	for changed := range o.Replace {
		if filepath.Ext(changed) == ".go" {
			continue
		}
		if includers == nil {
			includers = findIncludes(top)
		}
		if !toolchain.IsHeader(changed) && includers[filepath.Base(changed)] == nil {
			continue
		}
		neighbours, _ := os.ReadDir(filepath.Dir(changed))
		for _, neighbour := range neighbours {
			for _, includer := range includers[neighbour.Name()] {
				// An includer with a file of that name beside it means its own.
				if dir := filepath.Dir(includer); !exists(filepath.Join(dir, neighbour.Name())) {
					return fmt.Errorf("%s changes %s, but %s includes from that folder, and go build would read the unpatched file: apply the patch and use --base HEAD",
						p.file, changed, includer)
				}
			}
		}
	}
	return nil
}

// findIncludes returns the source files under top that include a file, by the base name of that file.
func findIncludes(top string) map[string][]string {
	includers := map[string][]string{}
	filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // the build cannot read it either
		}
		if entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() || !toolchain.IsBuildInput(file) {
			return nil
		}
		text, _ := os.ReadFile(file)
		for _, match := range includeLine.FindAllSubmatch(text, -1) {
			name := path.Base(string(match[1]))
			includers[name] = append(includers[name], file)
		}
		return nil
	})
	return includers
}

// sumChangedHeaders returns a checksum of the work tree's headers that differ from the copy's, or "" if none does.
func (t *Tree) sumChangedHeaders(ctx context.Context) (string, error) {
	listed, err := git{dir: t.source}.run(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	var changed []byte
	for _, name := range records(listed) {
		current := filepath.Join(t.source, name)
		if toolchain.IsHeader(name) && !sameContent(current, filepath.Join(t.Root, name)) {
			text, _ := os.ReadFile(current) // one that was deleted counts as empty
			changed = fmt.Appendf(changed, "%s %x\n", name, sha256.Sum256(text))
		}
	}
	if changed == nil {
		return "", nil
	}
	return fmt.Sprintf("%.4x", sha256.Sum256(changed)), nil
}
