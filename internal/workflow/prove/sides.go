package prove

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/internal/host/checkout"
	"gotoll/internal/measure/workload"
)

// A Side is one variant of a workload.
type Side struct {
	Name string
	workload.Workload

	hint    string // to add if it fails
	caveats []string
}

// WorkTree returns the workload as it stands.
func WorkTree(w workload.Workload) Side { return Side{Name: "the work tree", Workload: w} }

// WithEnv returns the workload with more settings in its environment, each NAME=VALUE.
func WithEnv(w workload.Workload, env ...string) Side {
	w.Env = slices.Clone(w.Env)
	debug := os.Getenv("GODEBUG")
	for _, setting := range env {
		// It is a list, in which the last value of a name holds. An empty one clears it.
		if more, ok := strings.CutPrefix(setting, "GODEBUG="); ok && more != "" {
			debug = strings.TrimPrefix(debug+","+more, ",")
			setting = "GODEBUG=" + debug
		}
		w.Env = append(w.Env, setting)
	}
	return Side{Name: strings.Join(env, " "), Workload: w}
}

var errBuilt = errors.New("an executable has no source to change; give its package, or use --env")

// WithPatch returns the workload as a patch would make it. Its files go in the scratch folder dir.
func WithPatch(ctx context.Context, w workload.Workload, file, dir string) (Side, error) {
	if w.Executable {
		return Side{}, errBuilt
	}
	patched, err := checkout.WithPatch(ctx, w.Dir, file, dir)
	if err != nil {
		return Side{}, err
	}
	w.Overlay = patched.Replace
	s := Side{Name: "with " + filepath.Base(file), Workload: w}
	if len(patched.NotCompiled) > 0 {
		s.caveats = []string{fmt.Sprintf("The patch also changes %s, which the program sees unpatched unless it embeds it.", strings.Join(patched.NotCompiled, ", "))}
	}
	return s, nil
}

// AtRef returns the workload in a copy, in the scratch folder dir, of the tree at a git ref.
func AtRef(ctx context.Context, w workload.Workload, ref, dir string) (Side, error) {
	if w.Executable {
		return Side{}, errBuilt
	}
	tree, err := checkout.AtRef(ctx, w.Dir, ref, dir)
	if err != nil {
		return Side{}, err
	}
	w.Dir, w.Target = tree.Dir, slices.Clone(w.Target)
	for i, target := range w.Target {
		if filepath.IsAbs(target) {
			w.Target[i] = tree.Path(target)
		}
	}
	if work := os.Getenv("GOWORK"); filepath.IsAbs(work) {
		w.Env = append(slices.Clip(w.Env), "GOWORK="+tree.Path(work))
	}
	return Side{Name: fmt.Sprintf("%s (%.7s)", ref, tree.Commit), Workload: w, hint: tree.Hint(), caveats: tree.Caveats}, nil
}
