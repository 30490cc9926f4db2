package fix

import (
	"context"
	"fmt"

	"gotoll/internal/core/unit"
)

// test runs the tests that the chain could break. If it breaks any, it returns the first edit that does.
func (f *fixer) test(ctx context.Context) (culprit int, against *objection, err error) {
	if f.SkipTests {
		return 0, nil, nil
	}
	f.result.Tested, err = f.suite.Affected(ctx, f.head().overlay)
	if len(f.result.Tested) == 0 || err != nil {
		return 0, nil, err
	}
	fmt.Fprintf(f.Notes, "gotoll: running the tests of %s. If that takes too long, give --test-flags -short, "+
		"or --skip-tests.\n", unit.Counted(float64(len(f.result.Tested)), "package"))
	broken, err := f.suite.Broken(ctx, "running the tests", f.head().overlay, f.result.Tested)
	if len(broken) == 0 || err != nil {
		return 0, nil, err
	}
	culprit, err = f.bisect(func(step string, v *version) (bool, error) {
		found, err := f.suite.Broken(ctx, step, v.overlay, broken.Packages())
		if len(found) > 0 {
			broken = found
		}
		return len(found) > 0, err
	})
	return culprit, &objection{kind: testsFail, detail: firstLines(broken.Printed())}, err
}

// noteFailingTests names the tests that say nothing of the edits.
func (f *fixer) noteFailingTests() {
	if names := f.suite.FailingAnyway(); names != "" {
		f.say("These tests fail without the edits too, and were not held against them: %s. If one crashes, "+
			"those after it do not run; leave it out with `--test-flags '-skip NAME'`.", names)
	}
}
