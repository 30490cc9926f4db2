package bill

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// working returns a capture with so many seconds at each stack. A call is "package.function:line", innermost first.
func working(stacks map[string]int64) *model.Capture {
	c := model.NewCapture(model.CPUProfile, model.ProbeCPU)
	for calls, seconds := range stacks {
		var stack model.Stack
		for call := range strings.FieldsSeq(calls) {
			var f model.Frame
			fmt.Sscan(strings.Replace(call, ":", " ", 1), &f.Function, &f.Line)
			pkg, _, _ := strings.Cut(f.Function, ".")
			f.File, f.Yours = pkg+"/f.go", pkg == "main"
			stack = append(stack, f)
		}
		c.CPU = append(c.CPU, model.Timed{Sample: model.Sample{Stack: stack}, Count: seconds, Nanos: seconds * 1e9})
	}
	return c
}

func TestFunctions(t *testing.T) {
	s := Subject(working(map[string]int64{
		"regexp.step:1 regexp.Match:2 main.lex:10 main.main:30 runtime.main:1": 16,
		"regexp.step:1 regexp.Match:2 main.main:31 runtime.main:1":             1,
		"main.lex:11 main.lex:12 main.main:30 runtime.main:1":                  8, // recursion counts once
		"runtime.hash:1 runtime.mapaccess1:2 main.lex:13 main.main:30":         4,
		"main.less:20 sort.Slice:3 main.main:32":                               2,  // called back
		"runtime.mallocgc:1 main.lex:14 main.main:30":                          33, // toll, and no own work
	}))
	var got []string
	for _, f := range s.SitesOf(report.FunctionSite) {
		text := fmt.Sprintf("%s at %d for %d: %v, %v below", f.Name, f.At.Line, f.Yours.Line,
			f.Values[metric.OwnCPU], f.Values[metric.OwnCPUBelow])
		for _, call := range f.Calls {
			text += fmt.Sprintf("; %v in %s at %d", call.CPU, call.Callee, call.At.Line)
		}
		got = append(got, text)
		if f.Basis[metric.OwnCPU] != metric.Sampled {
			t.Errorf("%s has the basis %q", f.Name, f.Basis[metric.OwnCPU])
		}
	}
	want := []string{
		"regexp.step at 1 for 10: 17, 17 below",
		"main.lex at 10 for 10: 8, 28 below; 16 in regexp.Match at 10; 4 in runtime.mapaccess1 at 13",
		"runtime.mapaccess1 at 2 for 13: 4, 4 below",
		"main.less at 20 for 20: 2, 2 below",
		"main.main at 31 for 31: 0, 31 below; 1 in regexp.Match at 31",
		"regexp.Match at 2 for 10: 0, 17 below",
		"sort.Slice at 3 for 32: 0, 2 below",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyTheMostExpensiveFunctionsHaveSites(t *testing.T) {
	stacks := map[string]int64{}
	for i := range int64(1000) {
		stacks[fmt.Sprintf("lib.f%d:1", i)] = i + 1
	}
	sites := Subject(working(stacks)).SitesOf(report.FunctionSite)
	if len(sites) != mostFunctions || sites[0].Name != "lib.f999" || sites[0].Yours != nil {
		t.Errorf("there are %d, and the first is %+v", len(sites), sites[0])
	}
}
