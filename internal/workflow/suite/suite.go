// Package suite runs the tests that a change to the source could break, and holds against
// the change only those that pass without it.
package suite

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
	"gotoll/internal/host/toolchain"
	"gotoll/internal/measure/workload"
)

// A Suite is the tests of a workload's modules.
type Suite struct {
	Workload workload.Workload
	Dir      string          // a scratch folder
	Flags    toolchain.Flags // for go test
	Args     []string        // to follow the packages
	Progress func(status string)

	failsAnyway map[testID]bool // whether a test fails without any change, where that is known
}

// A testID names a test. Without Test it stands for a package that fails outside any test, or does not build.
type testID struct{ Package, Test string }

func (id testID) String() string { return strings.TrimSpace(id.Package + " " + id.Test) }

// Failures are what the tests that failed have printed.
type Failures map[testID]string

func (fs Failures) sorted() []testID {
	return slices.SortedFunc(maps.Keys(fs), func(a, b testID) int { return strings.Compare(a.String(), b.String()) })
}

// Packages returns those of the tests.
func (fs Failures) Packages() (packages []string) {
	for _, id := range fs.sorted() {
		packages = append(packages, id.Package)
	}
	return slices.Compact(packages)
}

// Printed returns what the tests printed.
func (fs Failures) Printed() (text string) {
	for _, id := range fs.sorted() {
		text += fs[id]
	}
	return text
}

// FailingAnyway names, for a message, the first few tests that are known to fail without any change. It is "" if there are none.
func (s *Suite) FailingAnyway() string {
	const most = 5
	var names []string
	for id, fails := range s.failsAnyway {
		if fails && !strings.Contains(id.Test, "/") {
			names = append(names, id.String())
		}
	}
	slices.Sort(names)
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(names, ", ")
}

// Broken returns the tests of some packages that fail with a change, and not on the code as it was.
func (s *Suite) Broken(ctx context.Context, step string, change toolchain.Overlay, packages []string) (Failures, error) {
	s.Progress(step)
	failed, err := s.goTest(ctx, change, packages)
	// To run only those is quick. But a test may fail only after others, so then their packages run whole.
	passes := []bool{false, true}
	if len(s.Flags.Values("run")) > 0 { // a second -run would bring back the subtests that it leaves out
		passes = passes[1:]
	}
	for _, whole := range passes {
		unknown := maps.Clone(failed)
		maps.DeleteFunc(unknown, func(id testID, _ string) bool {
			_, known := s.failsAnyway[id]
			return known
		})
		if len(unknown) == 0 || err != nil {
			break
		}
		s.Progress(step + ": running those that fail without the change")
		err = s.testBase(ctx, unknown, whole)
	}
	maps.DeleteFunc(failed, func(id testID, _ string) bool { return s.failsAnyway[id] })
	return failed, err
}

// testBase learns which of some tests fail on the code as it was, by running them or their whole packages.
func (s *Suite) testBase(ctx context.Context, tests Failures, whole bool) error {
	var names, args []string
	for _, id := range tests.sorted() {
		top, _, _ := strings.Cut(id.Test, "/")
		names = append(names, regexp.QuoteMeta(top))
	}
	if !whole {
		args = []string{"-run=^(" + strings.Join(slices.Compact(names), "|") + ")$"}
	}
	failed, err := s.goTest(ctx, nil, append(tests.Packages(), args...))
	if s.failsAnyway == nil {
		s.failsAnyway = map[testID]bool{}
	}
	for id := range tests {
		_, fails := failed[id]
		if fails || whole {
			s.failsAnyway[id] = fails
		}
	}
	return err
}

// goTest runs go test with a change. args start with the packages.
func (s *Suite) goTest(ctx context.Context, change toolchain.Overlay, args []string) (Failures, error) {
	flags := append(toolchain.Flags{"-vet=off"}, s.Flags...)
	_, err := s.Go(ctx, "test", change, flags, slices.Concat([]string{"-json"}, args, s.Args))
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
func readFailures(output string) Failures {
	found, built := Failures{}, ""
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

// Affected returns the user's packages whose tests are built from an edited file.
func (s *Suite) Affected(ctx context.Context, edited toolchain.Overlay) (packages []string, err error) {
	all, err := s.listPackages(ctx)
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
func (s *Suite) listPackages(ctx context.Context) (all []listedPackage, err error) {
	modules := origin.FindWorkspace(s.Workload.Dir).Modules
	if len(modules) == 0 {
		return nil, nil
	}
	args := []string{"-e", "-test", "-f", "{{.ImportPath}}\t{{.Dir}}\t{{join .Deps \"\\t\"}}"}
	for _, m := range modules {
		args = append(args, filepath.Join(m.Dir, "..."))
	}
	out, err := s.Go(ctx, "list", nil, s.Flags.ForBuild(), args)
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		all = append(all, listedPackage{path: fields[0], dir: fields[1], deps: fields[2:]})
	}
	return all, err
}

// Go runs a go command with a change, which may be nil, with the workload's build flags and some more. All go through
// a Builder, so that neither coverage nor an -overlay of the user's can hide the edits from it.
func (s *Suite) Go(ctx context.Context, verb string, change toolchain.Overlay, more, args []string) ([]byte, error) {
	w := s.Workload
	w.Overlay = toolchain.Overlay{}
	maps.Copy(w.Overlay, s.Workload.Overlay)
	maps.Copy(w.Overlay, change)
	w.Flags = slices.Concat(w.Flags.ForBuild(), more)
	b, err := workload.NewBuilder(ctx, w, false, s.Dir, io.Discard)
	if err != nil {
		return nil, err
	}
	flags, err := b.GoFlags()
	if err != nil {
		return nil, err
	}
	return b.Toolchain.Output(ctx, slices.Concat([]string{verb}, flags, toolchain.Flags(more).Only("exec"), args)...)
}
