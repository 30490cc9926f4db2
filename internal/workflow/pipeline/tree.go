package pipeline

import (
	"context"
	"fmt"
	"io"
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
	for _, c := range rec.Captures {
		if why := whyNotInTree(ctx, c, ws); why != "" {
			c.Limit("Its lines are not quoted from this tree, as %s.", why)
			return Source{}
		}
	}
	source := Source{Files: map[string]string{}}
	for _, c := range rec.Captures {
		for _, stack := range c.Stacks() {
			for _, f := range *stack {
				if f.Yours && filepath.IsLocal(f.File) && strings.HasSuffix(f.File, ".go") { // a recording may name anything
					source.Files[f.File] = filepath.Join(ws.Dir, f.File)
				}
			}
		}
	}
	// Without a go command, the lines still get their text.
	tree := workload.Workload{Verb: workload.Test, Dir: ws.Dir}
	if build, err := workload.NewBuilder(ctx, tree, false, dir, io.Discard); err == nil {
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
		slices.ContainsFunc(rec.Captures, func(c *model.Capture) bool { return c.Revision != nil || !c.Built })
}

// whyNotInTree says why a workspace cannot be trusted to hold what a capture's program was built from, or returns "".
func whyNotInTree(ctx context.Context, c *model.Capture, ws origin.Workspace) string {
	switch {
	case c.Revision == nil:
		return "the executable does not name its revision; build it in a git checkout, without -buildvcs=false"
	case c.Revision.Modified:
		return fmt.Sprintf("it was built from %.12s with changes that were not committed; build it from a clean tree", c.Revision.Commit)
	}
	changed, err := checkout.ChangedSince(ctx, ws.Dir, c.Revision.Commit)
	switch {
	case err != nil:
		return fmt.Sprintf("it was built at revision %.12s, which git does not find here; fetch that, and check it out", c.Revision.Commit)
	case len(changed) > 0:
		return fmt.Sprintf("it was built at revision %.12s, and %s has changed since; check that revision out", c.Revision.Commit, changed[0])
	}
	return ""
}
