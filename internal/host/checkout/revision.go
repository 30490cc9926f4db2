package checkout

import (
	"context"
	"fmt"
	"regexp"
	"slices"
)

// Revision returns the commit that the work tree around dir is at, and whether any file that
// the go command reads differs from it. The commit is "" outside a repository.
func Revision(ctx context.Context, dir string) (commit string, modified bool) {
	commit, err := git{dir: dir}.run(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return "", false
	}
	changed, err := ChangedSince(ctx, dir, commit)
	return commit, err != nil || len(changed) > 0
}

var commitID = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// ChangedSince returns the files below dir that the go command reads, and that are not as they were at a commit.
func ChangedSince(ctx context.Context, dir, commit string) ([]string, error) {
	if !commitID.MatchString(commit) {
		return nil, fmt.Errorf("%.80q is not a commit", commit)
	}
	g := git{dir: dir}
	changed, err := g.run(ctx, "diff", "--no-ext-diff", "--name-only", "--relative", "-z", commit, "--", ".")
	if err != nil {
		return nil, err
	}
	untracked, err := g.run(ctx, "ls-files", "--others", "--exclude-standard", "-z")
	return slices.DeleteFunc(records(changed+untracked), func(name string) bool { return !isBuildInput(name) }), err
}

// Top returns the top of the repository around dir, or dir if there is none.
func Top(ctx context.Context, dir string) string {
	if top, err := (git{dir: dir}).run(ctx, "rev-parse", "--show-toplevel"); err == nil {
		return top
	}
	return dir
}
