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

// A buildMode is a way to build an experiment's program.
type buildMode struct {
	probed bool
	narrow bool // for 32 bits, whatever the target's size
	tags   string
}

// stackLogLength is more than the moves of any variant whose log is shown.
const stackLogLength = 200

// A skipReason is an error that says why a toolchain or this machine cannot do a variant.
// It is no failure.
type skipReason string

func (u skipReason) Error() string { return string(u) }

// A programSet is the experiments' programs for one target: their source, and the executables built so far.
type programSet struct {
	*target
	dir   string // of the module
	built map[buildKey]build
}

// A buildKey tells one executable of a programSet from the others.
type buildKey struct {
	experiment string
	buildMode
}

// A build is an executable, or why there is none.
type build struct {
	program process.Program
	err     error
}

func newProgramSet(t *target, sources fs.FS, experiments []Experiment, parent string) (*programSet, error) {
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
	return &programSet{t, dir, map[buildKey]build{}}, nil
}

// program returns an experiment's executable, which it builds only once.
func (s *programSet) program(ctx context.Context, experiment string, mode buildMode) (process.Program, error) {
	key := buildKey{experiment, mode}
	b, ok := s.built[key]
	if !ok {
		b.program, b.err = s.build(ctx, key)
		s.built[key] = b
	}
	return b.program, b.err
}

func (s *programSet) build(ctx context.Context, key buildKey) (process.Program, error) {
	arch := s.archOf(key.buildMode)
	p := process.Program{
		Path: filepath.Join(s.dir, fmt.Sprintf("%s-%d.exe", key.experiment, len(s.built))),
		Dir:  s.dir, Env: s.env(arch), Workspace: origin.FindWorkspace(s.dir), StackLog: stackLogLength,
	}
	builder, err := workload.NewBuilder(ctx, workload.Workload{
		Verb: workload.Build, Dir: s.dir, Go: goCommand(s.root), Env: p.Env,
		Flags: toolchain.Flags{"-o=" + p.Path, "-tags=" + key.tags}, Target: []string{"./" + key.experiment},
	}, key.probed, s.dir, io.Discard)
	if err != nil {
		return p, err
	}
	err = builder.Build(ctx, io.Discard, io.Discard)
	if builder.Unprobed != "" {
		return p, skipReason(builder.Unprobed)
	}
	return p, err
}

func (t *target) archOf(mode buildMode) string {
	if mode.narrow {
		return narrowArch()
	}
	return t.arch
}
