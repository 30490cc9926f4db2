// Package checkout makes the other side of a proof, for package prove: the tree at a git ref
// ([AtRef]), or the work tree with a patch applied ([WithPatch]).
//
// It writes only in a temporary directory that the caller gives and later
// removes. The user's files, index, stash, refs and list of work trees are
// never changed, and no git hook runs. Building is the caller's job.
package checkout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A git runs git commands in one directory.
type git struct {
	dir   string
	env   []string
	stdin []byte
}

// A refusal is what git said when it failed.
type refusal string

func (r refusal) Error() string { return string(r) }

func isRefusal(err error) bool {
	_, ok := errors.AsType[refusal](err)
	return ok
}

// run returns git's output without its last newline. The error is a refusal if
// git ran and failed.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"-c", "core.hooksPath=" + os.DevNull,
		"-c", "core.fsmonitor=false", // a hook by another name
		"-c", "core.splitIndex=false", // would write beside the user's index
	}, args...)...)
	cmd.Dir = g.dir
	cmd.Env = slices.Concat(slices.DeleteFunc(cmd.Environ(), locatesRepository), []string{"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0"}, g.env)
	cmd.Stdin = bytes.NewReader(g.stdin)
	cmd.WaitDelay = time.Second // a filter may outlive a cancelled git
	var stderr strings.Builder
	cmd.Stderr = &stderr

	out, err := cmd.Output()
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not on PATH, and --base and --patch need it: install git")
	case exited:
		return "", refusal(cmp.Or(oneLine(stderr.String()), err.Error()))
	case err != nil:
		return "", fmt.Errorf("running git: %w", err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// locatesRepository matches the variables that git sets for a hook. Inherited,
// they would point every command at the user's own index and files.
func locatesRepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}, name)
}

func oneLine(stderr string) string {
	var lines []string
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, strings.TrimPrefix(strings.TrimPrefix(line, "fatal: "), "error: "))
		}
	}
	return strings.Join(lines, "; ")
}

// records splits the output of a command given -z.
func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
