package lab

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/tools/txtar"

	"gotoll/internal/core/origin"
	"gotoll/internal/host/toolchain"
	"gotoll/internal/measure/process"
	"gotoll/internal/measure/workload"
)

// A flavour is a way to build an experiment's program.
type flavour struct {
	probed bool
	narrow bool // for 32 bits, whatever the target's size
	tags   string
}

// stackLogLength is more than the moves of any variant whose log is shown.
const stackLogLength = 200

// An unable error says why a toolchain or this machine cannot do a variant.
// It is no failure.
type unable string

func (u unable) Error() string { return string(u) }

// A workshop builds the programs for one target.
type workshop struct {
	*target
	dir   string // the module
	built map[buildKey]build
}

type buildKey struct {
	experiment string
	flavour
}

type build struct {
	program process.Program
	err     error
}

func newWorkshop(t *target, sources fs.FS, experiments []Experiment, parent string) (*workshop, error) {
	module, err := moduleOf(sources, experiments, t.release)
	if err != nil {
		return nil, err
	}
	files, err := txtar.FS(module)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "programs")
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the experiments' source (%w); free some space or set TMPDIR", err)
	}
	return &workshop{t, dir, map[buildKey]build{}}, nil
}

// program returns an experiment's executable, which it builds only once.
func (w *workshop) program(ctx context.Context, experiment string, f flavour) (process.Program, error) {
	key := buildKey{experiment, f}
	b, ok := w.built[key]
	if !ok {
		b.program, b.err = w.build(ctx, key)
		w.built[key] = b
	}
	return b.program, b.err
}

func (w *workshop) build(ctx context.Context, key buildKey) (process.Program, error) {
	arch := w.archOf(key.flavour)
	p := process.Program{
		Path: filepath.Join(w.dir, fmt.Sprintf("%s-%d.exe", key.experiment, len(w.built))),
		Dir:  w.dir, Env: w.env(arch), Workspace: origin.FindWorkspace(w.dir), StackLog: stackLogLength,
	}
	builder, err := workload.NewBuilder(ctx, workload.Workload{
		Verb: workload.Build, Dir: w.dir, Go: goCommand(w.root), Env: p.Env,
		Flags: toolchain.Flags{"-o=" + p.Path, "-tags=" + key.tags}, Target: []string{"./" + key.experiment},
	}, key.probed, w.dir, io.Discard)
	if err != nil {
		return p, err
	}
	if err = builder.Build(ctx, io.Discard, io.Discard); builder.Unprobed != "" {
		return p, unable(builder.Unprobed)
	}
	return p, err
}

func (t *target) archOf(f flavour) string {
	if f.narrow {
		return narrowArch()
	}
	return t.arch
}
