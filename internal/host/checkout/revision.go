package checkout

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Head returns the commit that the work tree around dir is at, or "" outside a repository.
func Head(ctx context.Context, dir string) string {
	if commit, err := (git{dir: dir}).run(ctx, "rev-parse", "--verify", "HEAD"); err == nil {
		return commit
	}
	return ""
}

// Top returns the top of the repository around dir, or dir if there is none.
func Top(ctx context.Context, dir string) string {
	if top, err := (git{dir: dir}).run(ctx, "rev-parse", "--show-toplevel"); err == nil {
		return top
	}
	return dir
}

// mostDigests keeps the digests of a tree short enough for one argument of a command.
const mostDigests = 8000

// Digests returns a short digest of each package below root, and one of each package's tests. They tell
// whether another tree has the same source, with or without git, even if it has other packages too.
func Digests(root string) (digests []string) {
	filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case len(digests) >= mostDigests:
			return fs.SkipAll
		case err != nil || !entry.IsDir():
			return nil
		case path != root && (isIgnored(entry.Name()) || slices.Contains([]string{"testdata", "vendor", "node_modules"}, entry.Name())):
			return fs.SkipDir
		}
		for _, tests := range []bool{false, true} {
			if digest := Digest(path, tests); digest != "" {
				digests = append(digests, digest)
			}
		}
		return nil
	})
	return digests
}

func isIgnored(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

// Digest returns that of the Go files in a folder that are tests, or of the others. It is "" if there are none.
func Digest(dir string, tests bool) string {
	entries, _ := os.ReadDir(dir)
	sum, found := sha256.New(), false
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasSuffix(name, ".go") || isIgnored(name) || strings.HasSuffix(name, "_test.go") != tests {
			continue
		}
		if text, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			fmt.Fprintf(sum, "%s\x00%s\x00", name, bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
			found = true
		}
	}
	if !found {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(sum.Sum(nil)[:6])
}
