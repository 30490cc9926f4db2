package rule_test

import (
	"testing"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/model"
)

// The stack probe can fit a Go release that the goroutine probe does not, and no move then has a go statement.
func TestStackGrowthWithoutGoStatements(t *testing.T) {
	stack := model.Stack{{Function: "runtime.copystack", File: "runtime/stack.go"}, {Function: "main.work", File: "main.go", Line: 7, Yours: true}}
	c := &model.Capture{Info: model.Info{Probes: []model.Probe{model.ProbeCPU, model.ProbeStack}}}
	c.CPU = []model.Timed{{Sample: model.Sample{Stack: stack}, Count: 250, Nanos: 1e9}}
	if f := only(t, advised(recordingOf(c)), rule.StackGrowth); f.At.Line != 7 {
		t.Errorf("it is at %+v", f.At)
	}
}
