package prove

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/internal/host/checkout"
	"gotoll/internal/host/toolchain"
	"gotoll/internal/measure/workload"
)

// A Candidate is a change to a workload that may be worth making: a patch, one of
// fix's edits, or one of tune's settings. The zero value changes nothing.
type Candidate struct {
	Name    string            // for people
	Overlay toolchain.Overlay // the source files that it replaces
	Env     []string          // NAME=VALUE, for both the build and the program
	Flags   toolchain.Flags   // for the go command
	// ChangedTests are the files of tests and their data that a patch changes.
	ChangedTests []string

	caveats []string
}

// A Side is one of the two variants of a workload that a proof compares.
type Side struct {
	Name string
	workload.Workload

	command      []string // as the user gave it, if the workload has been moved since
	hint         string   // to add if it fails
	changedTests []string
	caveats      []string
}

// hintLine returns the hint as a line to follow a message, or "".
func (s Side) hintLine() string { return strings.TrimSuffix("\n"+s.hint, "\n") }

// Apply returns a workload with the candidate's change.
func (c Candidate) Apply(w workload.Workload) Side {
	overlay := toolchain.Overlay{}
	maps.Copy(overlay, w.Overlay)
	maps.Copy(overlay, c.Overlay)
	w.Overlay = overlay
	w.Env = slices.Concat(w.Env, c.Env)
	w.Flags = slices.Concat(w.Flags, c.Flags)
	return Side{Name: c.Name, Workload: w, caveats: c.caveats, changedTests: c.ChangedTests}
}

// WorkTree returns the workload as it stands.
func WorkTree(w workload.Workload) Side { return Side{Name: "the work tree", Workload: w} }

// Env returns the candidate that adds settings to the environment, each NAME=VALUE.
func Env(settings ...string) Candidate {
	c := Candidate{Name: strings.Join(settings, " ")}
	debug := os.Getenv("GODEBUG")
	for _, setting := range settings {
		// GODEBUG is a list, in which the last value of a name holds. An empty one clears it.
		if more, ok := strings.CutPrefix(setting, "GODEBUG="); ok && more != "" {
			debug = strings.TrimPrefix(debug+","+more, ",")
			setting = "GODEBUG=" + debug
		}
		c.Env = append(c.Env, setting)
	}
	return c
}

var errBuilt = errors.New("an executable has no source to change; give its package, or use --env")

// Patch returns the candidate that applies the patch in a file. The patched copies go in the scratch folder dir.
func Patch(ctx context.Context, w workload.Workload, file, dir string) (Candidate, error) {
	if w.Executable {
		return Candidate{}, errBuilt
	}
	patched, err := checkout.WithPatch(ctx, w.Dir, file, dir)
	if err != nil {
		return Candidate{}, err
	}
	c := Candidate{Name: "with " + filepath.Base(file), Overlay: patched.Replace}
	for _, path := range slices.Sorted(maps.Keys(patched.Replace)) {
		name, _ := filepath.Rel(w.Dir, path)
		if name = filepath.ToSlash(name); strings.HasSuffix(name, "_test.go") || strings.Contains("/"+name, "/testdata/") {
			c.ChangedTests = append(c.ChangedTests, name)
		}
	}
	if len(patched.NotCompiled) > 0 {
		c.caveats = []string{fmt.Sprintf("The patch also changes %s, which the program sees unpatched unless it embeds it.",
			strings.Join(patched.NotCompiled, ", "))}
	}
	return c, nil
}

// SinceRef returns the workload at a git ref, in a copy of the tree in the proof's scratch folder, and as it stands.
func SinceRef(ctx context.Context, w workload.Workload, ref string, o Options) (then, now Side, err error) {
	if w.Executable {
		return then, now, errBuilt
	}
	tree, err := checkout.AtRef(ctx, w.Dir, ref, o.Dir)
	if err != nil {
		return then, now, err
	}
	if tree.Headers != "" { // a new flag makes the go command compile the C code again
		flags := strings.TrimSpace(os.Getenv("CGO_CPPFLAGS") + " -DGOTOLL_HEADERS=0x" + tree.Headers)
		w.Env = append(slices.Clip(w.Env), "CGO_CPPFLAGS="+flags)
	}
	then = Side{Name: fmt.Sprintf("%s (%.7s)", ref, tree.Commit), Workload: movedTo(tree, w), hint: tree.Hint(), caveats: tree.Caveats}
	now = WorkTree(w)
	if o.OnlyCounts { // a logger that names its caller's file allocates more for a longer path
		if twin, err := tree.Twin(); err == nil {
			now.Workload, now.command = movedTo(twin, w), w.Command()
		}
	}
	return then, now, nil
}

func movedTo(tree *checkout.Tree, w workload.Workload) workload.Workload {
	w.Dir, w.Target = tree.Dir, slices.Clone(w.Target)
	for i, target := range w.Target {
		w.Target[i] = tree.Path(target)
	}
	if work := os.Getenv("GOWORK"); filepath.IsAbs(work) {
		w.Env = append(slices.Clip(w.Env), "GOWORK="+tree.Path(work))
	}
	return w
}
