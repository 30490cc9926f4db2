package rewrite

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Diff returns a unified diff that `git apply` takes in the directory root.
func Diff(root string, changes []Change) (string, error) {
	var out strings.Builder
	for _, c := range changes {
		rel, err := filepath.Rel(root, c.Path)
		if err != nil || !filepath.IsLocal(rel) {
			return "", fmt.Errorf("%s is outside %s", c.Path, root)
		}
		name := filepath.ToSlash(rel)
		if strings.Contains(name, " ") {
			name += "\t" // ends the name, for patch
		}
		out.WriteString(udiff.Unified("a/"+name, "b/"+name, string(c.Before), string(c.After)))
	}
	return out.String(), nil
}
