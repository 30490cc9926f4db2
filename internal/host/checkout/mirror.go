package checkout

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// mirrorParents surrounds the copy with links to whatever surrounds the
// repository, at every level, so that a relative path out of it still works.
// Removing the temporary directory removes the links and not what they lead to.
func (t *Tree) mirrorParents() {
	// Go would take a linked repository for the copy's own, and run its tools there.
	repositories := []string{".git", ".hg", ".svn", ".bzr", ".fslckout", "_FOSSIL_"}

	var failure error
	for real, mirror := t.source, t.Root; real != filepath.Dir(real); {
		child := filepath.Base(real)
		real, mirror = filepath.Dir(real), filepath.Dir(mirror)
		entries, _ := os.ReadDir(real) // what cannot be listed is left out
		for _, entry := range entries {
			if name := entry.Name(); name != child && !slices.Contains(repositories, name) {
				failure = cmp.Or(failure, os.Symlink(filepath.Join(real, name), filepath.Join(mirror, name)))
			}
		}
	}
	if failure != nil {
		t.Caveats = append(t.Caveats, fmt.Sprintf("Relative paths that leave the repository may not resolve in the base: %v.", failure))
	}
}

// Twin returns the user's work tree, by way of a link whose path is as long as the copy's.
func (t *Tree) Twin() (*Tree, error) {
	twin := &Tree{source: t.source, Root: filepath.Join(t.own, "twin", t.source[len(filepath.VolumeName(t.source)):])}
	twin.Dir = twin.Root + t.Dir[len(t.Root):]
	if err := errors.Join(os.MkdirAll(filepath.Dir(twin.Root), 0o777), os.Symlink(t.source, twin.Root)); err != nil {
		return nil, err
	}
	twin.mirrorParents()
	return twin, nil
}
