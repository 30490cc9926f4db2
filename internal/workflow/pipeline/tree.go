package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/host/checkout"
	"gotoll/internal/measure/workload"
)

// FromTree returns the source for a recording that was made without any, if the workspace has its program at the
// revision that was measured. If it has another revision, the recording gets a note on that. dir is a scratch folder.
func FromTree(ctx context.Context, rec *model.Recording, ws origin.Workspace, dir string) Source {
	if !LacksSource(rec, ws) {
		return Source{}
	}
	source := Source{Files: map[string]string{}}
	tree := treeDigests{ws.Dir, map[filesOf]string{}}
	for _, c := range rec.Captures {
		files := ownFiles(c)
		if why := tree.mismatch(c.Revision, files); why != "" {
			c.Limit("Its lines are not quoted from this tree, as %s.", why)
			return Source{}
		}
		for _, name := range files {
			source.Files[name] = filepath.Join(ws.Dir, name)
		}
	}
	// Without a go command, the lines still get their text.
	if build, err := workload.NewBuilder(ctx, workload.Workload{Verb: workload.Test, Dir: ws.Dir}, false, dir, io.Discard); err == nil {
		source.Build, source.Inspect = build, true
	}
	return source
}

// LacksSource reports whether a recording is of a run of one of a workspace's programs, and has none of its lines.
func LacksSource(rec *model.Recording, ws origin.Workspace) bool {
	isElsewhere := func(c *model.Capture) bool {
		return len(c.Inputs) > 0 || !slices.ContainsFunc(ws.Modules, func(m origin.Module) bool {
			return strings.HasPrefix(c.Package+"/", m.Path+"/")
		})
	}
	return len(rec.Sources) == 0 && len(rec.Captures) > 0 && !slices.ContainsFunc(rec.Captures, isElsewhere) &&
		slices.ContainsFunc(rec.Captures, func(c *model.Capture) bool { return c.Revision.Digests != nil || !c.Built })
}

// ownFiles returns the user's Go files that a capture's stacks pass through, in order.
func ownFiles(c *model.Capture) []string {
	files := map[string]bool{}
	for _, stack := range c.Stacks() {
		for _, f := range *stack {
			if f.Yours && filepath.IsLocal(f.File) && strings.HasSuffix(f.File, ".go") { // a recording may name anything
				files[f.File] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(files))
}

// filesOf stands for the files of a package, or of its tests.
type filesOf struct {
	dir   string
	tests bool
}

// treeDigests remembers the digests of the packages below a root.
type treeDigests struct {
	root  string
	known map[filesOf]string
}

// mismatch says why some files of the tree cannot be trusted to be those of a revision, or returns "".
func (t treeDigests) mismatch(r model.Revision, files []string) string {
	if r.Digests == nil {
		return "it does not tell which source it was built from; build it with `gotoll build`"
	}
	for _, name := range files {
		pkg := filesOf{filepath.Join(t.root, filepath.Dir(name)), strings.HasSuffix(name, "_test.go")}
		if _, known := t.known[pkg]; !known {
			t.known[pkg] = checkout.Digest(pkg.dir, pkg.tests)
		}
		if !slices.Contains(r.Digests, t.known[pkg]) {
			return fmt.Sprintf("it was built from another revision of the package of %s; check out %s", name,
				cmp.Or(fmt.Sprintf("%.12s", r.Commit), "the one that was built"))
		}
	}
	return ""
}
