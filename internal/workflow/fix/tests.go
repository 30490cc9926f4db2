package fix

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gotoll/internal/core/origin"
	"gotoll/internal/core/unit"
	"gotoll/internal/host/toolchain"
	"gotoll/internal/measure/workload"
)

// A testID names a test. Without Test it stands for a package that fails outside any test, or does not build.
type testID struct{ Package, Test string }

func (id testID) String() string { return strings.TrimSpace(id.Package + " " + id.Test) }

// failures are what the tests that failed have printed.
type failures map[testID]string

func (fs failures) sorted() []testID {
	return slices.SortedFunc(maps.Keys(fs), func(a, b testID) int { return strings.Compare(a.String(), b.String()) })
}

func (fs failures) packages() (packages []string) {
	for _, id := range fs.sorted() {
		packages = append(packages, id.Package)
	}
	return slices.Compact(packages)
}

// test runs the tests that the chain could break. If it breaks any, it returns the first edit that does.
func (f *fixer) test(ctx context.Context) (culprit int, against *objection, err error) {
	if f.SkipTests {
		return 0, nil, nil
	}
	f.result.Tested, err = f.affected(ctx, f.head().overlay)
	if len(f.result.Tested) == 0 || err != nil {
		return 0, nil, err
	}
	fmt.Fprintf(f.Notes, "gotoll: running the tests of %s. If that takes too long, give --test-flags -short, "+
		"or --skip-tests.\n", unit.Counted(float64(len(f.result.Tested)), "package"))
	broken, err := f.broken(ctx, "running the tests", f.head(), f.result.Tested)
	if len(broken) == 0 || err != nil {
		return 0, nil, err
	}
	culprit, err = f.bisect(func(step string, v *version) (bool, error) {
		found, err := f.broken(ctx, step, v, broken.packages())
		if len(found) > 0 {
			broken = found
		}
		return len(found) > 0, err
	})
	var printed string
	for _, id := range broken.sorted() {
		printed += broken[id]
	}
	return culprit, &objection{kind: testsFail, detail: firstLines(printed)}, err
}

// broken returns the tests of some packages that fail on a version, and not on the code as it was.
func (f *fixer) broken(ctx context.Context, step string, v *version, packages []string) (failures, error) {
	f.Progress(step)
	failed, err := f.goTest(ctx, v, packages)
	// To run only those is quick. But a test may fail only after others, so then their packages run whole.
	passes := []bool{false, true}
	if len(f.testFlags.Values("run")) > 0 { // a second -run would bring back the subtests that it leaves out
		passes = passes[1:]
	}
	for _, whole := range passes {
		unknown := maps.Clone(failed)
		maps.DeleteFunc(unknown, func(id testID, _ string) bool {
			_, known := f.failsAnyway[id]
			return known
		})
		if len(unknown) == 0 || err != nil {
			break
		}
		f.Progress(step + ": running those that fail without the edits")
		err = f.testBase(ctx, unknown, whole)
	}
	maps.DeleteFunc(failed, func(id testID, _ string) bool { return f.failsAnyway[id] })
	return failed, err
}

// testBase learns which of some tests fail on the code as it was, by running them or their whole packages.
func (f *fixer) testBase(ctx context.Context, tests failures, whole bool) error {
	var names, args []string
	for _, id := range tests.sorted() {
		top, _, _ := strings.Cut(id.Test, "/")
		names = append(names, regexp.QuoteMeta(top))
	}
	if !whole {
		args = []string{"-run=^(" + strings.Join(slices.Compact(names), "|") + ")$"}
	}
	failed, err := f.goTest(ctx, f.base, append(tests.packages(), args...))
	for id := range tests {
		_, fails := failed[id]
		if fails || whole {
			f.failsAnyway[id] = fails
		}
	}
	return err
}

// noteFailingTests names the tests that say nothing of the edits.
func (f *fixer) noteFailingTests() {
	const most = 5
	var names []string
	for id, fails := range f.failsAnyway {
		if fails && !strings.Contains(id.Test, "/") {
			names = append(names, id.String())
		}
	}
	slices.Sort(names)
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	if len(names) > 0 {
		f.say("These tests fail without the edits too, and were not held against them: %s. If one crashes, "+
			"those after it do not run; leave it out with `--test-flags '-skip NAME'`.", strings.Join(names, ", "))
	}
}

// goTest runs go test on a version. args start with the packages.
func (f *fixer) goTest(ctx context.Context, v *version, args []string) (failures, error) {
	flags := append(toolchain.Flags{"-vet=off"}, f.testFlags...)
	_, err := f.goCommand(ctx, "test", v, flags, slices.Concat([]string{"-json"}, args, f.testArgs))
	failure, failed := errors.AsType[*toolchain.Failure](err)
	if !failed {
		return nil, err
	}
	found := readFailures(failure.Output)
	if len(found) == 0 { // no test ran
		return nil, err
	}
	return found, nil
}

// readFailures reads the output of go test -json. A test that never ended has failed: its process died.
func readFailures(output string) failures {
	found, built := failures{}, ""
	for line := range strings.Lines(output) {
		var event struct {
			testID
			Action, Output string
		}
		if json.Unmarshal([]byte(line), &event) != nil {
			continue
		}
		switch event.Action {
		case "build-output":
			built += event.Output
		case "pass", "skip":
			delete(found, event.testID)
		case "run", "fail":
			found[event.testID] += ""
		case "output":
			_, running := found[event.testID]
			if (running || event.Test == "") && !strings.HasPrefix(event.Output, "=== ") {
				found[event.testID] += event.Output
			}
		}
	}
	for _, id := range found.sorted() {
		if id.Test == "" {
			found[id] = built + found[id]
		} else {
			delete(found, testID{Package: id.Package})
		}
	}
	return found
}

// affected returns the user's packages whose tests are built from an edited file.
func (f *fixer) affected(ctx context.Context, edited toolchain.Overlay) (packages []string, err error) {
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
		if isTest && slices.ContainsFunc(p.deps, func(dep string) bool { return changed[dep] }) {
			packages = append(packages, tested)
		}
	}
	return packages, err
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
	out, err := f.goCommand(ctx, "list", f.base, f.testFlags.ForBuild(), args)
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		all = append(all, listedPackage{path: fields[0], dir: fields[1], deps: fields[2:]})
	}
	return all, err
}

// goCommand runs one on a version, with the workload's build flags and some more. All go through
// a Builder, so that neither coverage nor an -overlay of the user's can hide the edits from it.
func (f *fixer) goCommand(ctx context.Context, verb string, v *version, more, args []string) ([]byte, error) {
	w := f.side(v).Workload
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
