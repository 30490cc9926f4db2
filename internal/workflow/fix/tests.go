package fix

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/internal/core/origin"
	"gotoll/internal/core/unit"
	"gotoll/internal/host/toolchain"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/prove"
)

const (
	fewTestFiles = 10 // are taken to run in less time than a proof
	allTestFiles = math.MaxInt
)

// test runs the tests that some edits could break, and objects if they fail.
// If they are in more than so many files, it runs none.
func (f *fixer) test(ctx context.Context, step string, edited prove.Candidate, mostFiles int) (*objection, error) {
	if f.SkipTests {
		return nil, nil
	}
	packages, files, err := f.affected(ctx, edited.Overlay)
	if err != nil || len(packages) == 0 || files > mostFiles {
		return nil, err
	}
	if files > fewTestFiles {
		fmt.Fprintf(f.Notes, "gotoll: running the tests of %s. If that takes too long, give --test-flags -short, or --skip-tests.\n",
			unit.Counted(float64(len(packages)), "package"))
	}
	f.Progress(step + ": running the tests")
	with, err := f.goTest(ctx, edited.Overlay, packages)
	if with == nil || err != nil {
		return nil, err
	}
	without, err := f.goTest(ctx, nil, packages)
	switch {
	case err != nil:
		return nil, err
	case without != nil:
		return &objection{kind: testsFailAnyway, detail: firstFailures(without)}, nil
	}
	return &objection{kind: testsFail, detail: firstFailures(with)}, nil
}

// goTest runs the tests of some packages through an overlay, and returns their failure if they fail.
func (f *fixer) goTest(ctx context.Context, overlay toolchain.Overlay, packages []string) (*toolchain.Failure, error) {
	_, err := f.goCommand(ctx, overlay, "test", slices.Concat([]string{"-vet=off"}, packages, f.TestFlags)...)
	if failure, ok := errors.AsType[*toolchain.Failure](err); ok {
		return failure, nil
	}
	return nil, err
}

// firstFailures returns the start of what go test printed, less the packages that passed.
func firstFailures(failure *toolchain.Failure) string {
	lines := strings.Split(strings.TrimSpace(failure.Output), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "ok ") })
	return strings.Join(lines[:min(len(lines), 8)], "\n")
}

// passing returns those of some proved edits with which, each alone, all of the tests pass. It objects to the others.
func (f *fixer) passing(ctx context.Context, edits []*edit) (passed []*edit, err error) {
	for _, e := range edits {
		candidate, err := f.candidate(e.Description, e)
		if err != nil {
			return nil, err
		}
		e.objection, err = f.test(ctx, "each proved edit alone", candidate, allTestFiles)
		if err != nil {
			return nil, err
		}
		if e.objection == nil {
			passed = append(passed, e)
		}
	}
	return passed, nil
}

// affected returns the user's packages whose tests are built from an edited file, and their number of test files.
func (f *fixer) affected(ctx context.Context, edited toolchain.Overlay) (packages []string, files int, err error) {
	all, err := f.listPackages(ctx)
	changed := map[string]bool{}
	for _, p := range all {
		for file := range edited {
			if filepath.Dir(file) == p.dir {
				changed[p.path] = true
			}
		}
	}
	for _, p := range all {
		tested, isTest := strings.CutSuffix(p.path, ".test")
		if !isTest || !slices.ContainsFunc(p.deps, func(dep string) bool { return changed[dep] }) {
			continue
		}
		packages = append(packages, tested)
		entries, _ := os.ReadDir(p.dir)
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), "_test.go") {
				files++
			}
		}
	}
	return packages, files, err
}

// A listedPackage is a package or a test binary, as go list names it.
type listedPackage struct {
	path, dir string
	deps      []string // direct and indirect
}

// listPackages returns the packages of the user's modules, and their test binaries.
func (f *fixer) listPackages(ctx context.Context) (all []listedPackage, err error) {
	modules := origin.FindWorkspace(f.workload.Dir).Modules
	if len(modules) == 0 {
		return nil, nil
	}
	args := []string{"-e", "-test", "-f", "{{.ImportPath}}\t{{.Dir}}\t{{join .Deps \"\\t\"}}"}
	for _, m := range modules {
		args = append(args, filepath.Join(m.Dir, "..."))
	}
	out, err := f.goCommand(ctx, nil, "list", args...)
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		all = append(all, listedPackage{path: fields[0], dir: fields[1], deps: fields[2:]})
	}
	return all, err
}

// goCommand runs one with the workload's build flags and an overlay.
func (f *fixer) goCommand(ctx context.Context, overlay toolchain.Overlay, verb string, args ...string) ([]byte, error) {
	w := f.workload
	w.Overlay = overlay
	b, err := workload.NewBuilder(ctx, w, false, f.Dir, io.Discard)
	if err != nil {
		return nil, err
	}
	flags, err := b.GoFlags()
	if err != nil {
		return nil, err
	}
	return b.Toolchain.Output(ctx, slices.Concat([]string{verb}, flags.ForBuild(), args)...)
}
