package checkout

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A Tree is a whole repository as it was at one commit.
type Tree struct {
	Commit string // in full
	Root   string // the top of the copy
	Dir    string // the copy's counterpart of the user's directory

	// Files that git does not track, relative to Root with forward slashes. A
	// directory ends in a slash.
	Borrowed []string // copied from the work tree
	Absent   []string // in the work tree only

	Caveats []string // sentences on how the copy may differ from the commit

	// Headers is a checksum of the work tree's C headers that differ from the copy's, or "" if none
	// does. Go's build cache does not notice a change to a header outside its package's folder.
	Headers string

	source     string   // the top of the user's work tree
	own        string   // the folder that the copy is in
	submodules []string // the paths of those that were filled in
}

// AtRef copies the repository that holds dir, as it was at ref, into tmp.
//
// The files are those of a checkout, not of an archive: export-ignore and
// export-subst do nothing, and submodules are filled in. The directories around
// the copy mirror those around the repository, so "replace ../lib" and a
// go.work higher up still resolve.
func AtRef(ctx context.Context, dir, ref, tmp string) (*Tree, error) {
	user := git{dir: dir}
	source, err := user.run(ctx, "rev-parse", "--show-toplevel")
	if _, inRepository := findUp(dir, ".git"); isRefusal(err) && !inRepository {
		return nil, fmt.Errorf("%s is not in a git repository, so there is no %q to compare with: use --patch FILE or --env K=V", dir, ref)
	}
	if err != nil {
		return nil, fmt.Errorf("finding the repository of %s: %w", dir, err)
	}
	commit, err := resolve(ctx, user, ref)
	if err != nil {
		return nil, err
	}
	prefix, err := user.run(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return nil, err
	}
	gitDir, err := user.run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}

	own, err := ownDirectory(tmp, "ref")
	if err != nil {
		return nil, err
	}
	t := &Tree{Commit: commit, source: filepath.Clean(source), own: own}
	t.Root = filepath.Join(own, "tree", t.source[len(filepath.VolumeName(t.source)):])
	t.Dir = filepath.Join(t.Root, prefix)
	if err := t.extract(ctx, gitDir, commit, ".", filepath.Join(own, "index")); err != nil {
		return nil, fmt.Errorf("copying the files at %s: %w", ref, err)
	}
	if info, err := os.Lstat(t.Dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the directory %s does not exist at %s: choose a later ref, or run from a directory that both sides have", prefix, ref)
	}
	if err := t.borrowIgnored(ctx, own); err != nil {
		return nil, fmt.Errorf("copying the files that git ignores: %w", err)
	}
	t.Headers, err = t.sumChangedHeaders(ctx)
	if err != nil {
		return nil, err
	}
	t.mirrorParents()
	t.checkAbsolutePaths()
	return t, nil
}

func resolve(ctx context.Context, user git, ref string) (commit string, err error) {
	unknown := fmt.Errorf("git knows no commit %q: name a branch, tag or commit, such as HEAD or main, and fetch it first if the clone is shallow", ref)
	if ref == "" || strings.HasPrefix(ref, "-") || strings.HasPrefix(ref, "^") {
		return "", unknown
	}
	// Two steps, as a suffix would become part of a search such as ":/fix".
	object, err := user.run(ctx, "rev-parse", "--verify", "--quiet", ref)
	if err == nil {
		commit, err = user.run(ctx, "rev-parse", "--verify", "--quiet", object+"^{commit}")
	}
	if isRefusal(err) {
		return "", unknown
	}
	return commit, err
}

// ownDirectory makes a new directory in tmp, so that one tmp serves many calls.
func ownDirectory(tmp, name string) (string, error) {
	dir, err := os.MkdirTemp(tmp, name)
	if err != nil {
		return "", fmt.Errorf("making a temporary directory: %w", err)
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// extract writes a commit's files at path under Root, and then its submodules'.
// Git is given an index of its own, so the repository is only read.
func (t *Tree) extract(ctx context.Context, gitDir, commit, path, index string) error {
	dest := filepath.Join(t.Root, path)
	if err := os.MkdirAll(dest, 0o777); err != nil {
		return err
	}
	repo := git{dir: dest, env: []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + dest, "GIT_INDEX_FILE=" + index}}
	if _, err := repo.run(ctx, "-c", "core.sparseCheckout=false", "read-tree", "--reset", "-u", "--no-recurse-submodules", commit); err != nil {
		return err
	}
	if err := os.Remove(index); err != nil {
		return err
	}
	return t.extractSubmodules(ctx, repo, commit, path, index)
}

// Path returns the copy's counterpart of an absolute path in the user's
// repository, such as $GOWORK or a target. Any other path comes back as it is.
func (t *Tree) Path(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		real = path
	}
	if rel, ok := within(t.source, real); ok {
		return filepath.Join(t.Root, rel)
	}
	return path
}

// within returns path relative to dir, if it is dir or under it.
func within(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// checkAbsolutePaths warns of module files that lead back to the work tree,
// which would quietly put today's code on both sides of the proof.
func (t *Tree) checkAbsolutePaths() {
	for _, name := range []string{"go.mod", "go.work"} {
		dir, found := findUp(t.Dir, name)
		if !found {
			continue
		}
		text, _ := os.ReadFile(filepath.Join(dir, name)) // the build reports an unreadable one
		for word := range bytes.FieldsSeq(text) {
			path := strings.Trim(string(word), `"`)
			if t.Path(path) != path {
				t.Caveats = append(t.Caveats, fmt.Sprintf("%s names %s, so both sides use the work tree's copy of it: make the path relative.", name, path))
			}
		}
	}
}

// findUp returns the nearest directory, from dir upwards, that holds name.
func findUp(dir, name string) (holder string, found bool) {
	for !exists(filepath.Join(dir, name)) {
		if dir == filepath.Dir(dir) {
			return "", false
		}
		dir = filepath.Dir(dir)
	}
	return dir, true
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
