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

// test returns some edits as a candidate for the judge, or an objection if they cannot be applied
// or the tests fail. If the tests that they could break are in more than so many files, it runs none.
func (f *fixer) test(ctx context.Context, step string, mostFiles int, edits ...*edit) (prove.Candidate, *objection, error) {
	candidate := prove.Candidate{Name: edits[0].Description, Overlay: toolchain.Overlay{}}
	changes, err := f.apply(edits...)
	if err != nil {
		return candidate, cannotApply(err), nil
	}
	for _, c := range changes {
		if err := candidate.Overlay.Add(f.Dir, c.Path, c.After); err != nil {
			return candidate, nil, err
		}
	}
	against, err := f.runTests(ctx, step, mostFiles, candidate.Overlay)
	return candidate, against, err
}

func (f *fixer) runTests(ctx context.Context, step string, mostFiles int, edited toolchain.Overlay) (*objection, error) {
	if f.SkipTests {
		return nil, nil
	}
	packages, files, err := f.affected(ctx, edited)
	if err != nil || len(packages) == 0 || files > mostFiles {
		return nil, err
	}
	if files > fewTestFiles {
		fmt.Fprintf(f.Notes, "gotoll: running the tests of %s. "+
			"If that takes too long, give --test-flags -short, or --skip-tests.\n", unit.Counted(float64(len(packages)), "package"))
	}
	f.Progress(step + ": running the tests")
	with, err := f.goTest(ctx, edited, packages)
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
	flags := append(toolchain.Flags{"-vet=off"}, f.testFlags...)
	_, err := f.goCommand(ctx, "test", overlay, flags, slices.Concat(packages, f.testArgs))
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
		_, e.objection, err = f.test(ctx, "each proved edit alone", allTestFiles, e)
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
	out, err := f.goCommand(ctx, "list", nil, f.testFlags.ForBuild(), args)
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		all = append(all, listedPackage{path: fields[0], dir: fields[1], deps: fields[2:]})
	}
	return all, err
}

// goCommand runs one with the workload's build flags, some more, and an overlay. All go through
// a Builder, so that neither coverage nor an -overlay of the user's can hide the edits from it.
func (f *fixer) goCommand(ctx context.Context, verb string, overlay toolchain.Overlay, more, args []string) ([]byte, error) {
	w := f.workload
	w.Overlay, w.NoCoverage = overlay, true
	w.Flags = slices.Concat(w.Flags.ForBuild(), more)
	b, err := workload.NewBuilder(ctx, w, false, f.Dir, io.Discard)
	if err != nil {
		return nil, err
	}
	flags, err := b.GoFlags()
	if err != nil {
		return nil, err
	}
	return b.Toolchain.Output(ctx, slices.Concat([]string{verb}, flags, toolchain.Flags(more).Only("exec"), args)...)
}
