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

// fewTestFiles are taken to run in less time than a proof.
const fewTestFiles = 10

// failWithIt starts a failure of the tests that an edit is to blame for.
const failWithIt = "the tests fail with it"

// test returns why an edit cannot be trusted, or "" if the tests that it could
// break pass with it. If they are in more than so many files, it runs none.
func (f *fixer) test(ctx context.Context, step string, edited prove.Side, mostFiles int) (failure string, err error) {
	if f.SkipTests {
		return "", nil
	}
	packages, files, err := f.affected(ctx, edited.Overlay)
	if err != nil || len(packages) == 0 || files > mostFiles {
		return "", err
	}
	if files > fewTestFiles {
		fmt.Fprintf(f.Notes, "gotoll: running the tests of %s. If that takes too long, give --test-flags -short, or --skip-tests.\n", unit.Counted(float64(len(packages)), "package"))
	}
	f.Progress(step + ": running the tests")
	test := func(overlay toolchain.Overlay) (string, error) {
		_, err := f.goCommand(ctx, overlay, "test", slices.Concat([]string{"-vet=off"}, packages, f.TestFlags)...)
		if failed, ok := errors.AsType[*toolchain.Failure](err); ok {
			lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(failed.Output), "\n"), func(line string) bool { return strings.HasPrefix(line, "ok ") })
			return ":\n" + strings.Join(lines[:min(len(lines), 8)], "\n"), nil
		}
		return "", err
	}
	with, err := test(edited.Overlay)
	if with == "" || err != nil {
		return "", err
	}
	if without, err := test(nil); without != "" || err != nil {
		return "the tests fail even without it; mend them, or leave them out with --test-flags or --skip-tests" + without, err
	}
	return failWithIt + with, nil
}

// passing returns those of some proved edits with which, each alone, all of the tests pass.
func (f *fixer) passing(ctx context.Context, edits []*edit) (passed []*edit, err error) {
	for _, e := range edits {
		edited, err := f.side(e.Description, e)
		if err != nil {
			return nil, err
		}
		switch failure, err := f.test(ctx, "each proved edit alone", edited, math.MaxInt); {
		case err != nil:
			return nil, err
		case failure != "":
			e.Reason += ", but " + failure
		default:
			passed = append(passed, e)
		}
	}
	return passed, nil
}

// affected returns the user's packages whose tests are built from an edited file, and their number of test files.
func (f *fixer) affected(ctx context.Context, edited toolchain.Overlay) (packages []string, files int, err error) {
	args := []string{"-e", "-test", "-f", "{{.ImportPath}}\t{{.Dir}}\t{{join .Deps \"\\t\"}}"}
	modules := origin.FindWorkspace(f.workload.Dir).Modules
	for _, m := range modules {
		args = append(args, filepath.Join(m.Dir, "..."))
	}
	if len(modules) == 0 {
		return nil, 0, nil
	}
	out, err := f.goCommand(ctx, nil, "list", args...)
	var changed []string
	var rows [][]string
	for line := range strings.Lines(string(out)) {
		row := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for file := range edited {
			if filepath.Dir(file) == row[1] {
				changed = append(changed, row[0])
			}
		}
		rows = append(rows, row)
	}
	for _, row := range rows {
		if pkg, isTest := strings.CutSuffix(row[0], ".test"); isTest && slices.ContainsFunc(row[2:], func(dep string) bool { return slices.Contains(changed, dep) }) {
			entries, _ := os.ReadDir(row[1])
			packages = append(packages, pkg)
			files += len(slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !strings.HasSuffix(e.Name(), "_test.go") }))
		}
	}
	return packages, files, err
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
