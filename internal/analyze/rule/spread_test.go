package rule_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// thinLines describes some lines that each spend the same on allocating.
type thinLines struct {
	n       int
	percent int64  // of the CPU, for each
	calls   string // the stack, innermost first; the first of package main is at each of the lines
	typ     string // a # in it or in calls stands for the line's number
}

// spreadOver returns a recording of some lines, numbered from 100 on, in which the first of each set allocates most.
// The rest of the CPU is the own work of main.main, which calls them all.
func spreadOver(sets ...thinLines) *model.Recording {
	c := busyIn(stackOf("main.main"), model.ProbeAlloc)
	line := 100
	for _, set := range sets {
		for i := range set.n {
			number := strings.NewReplacer("#", fmt.Sprint(line))
			stack := stackOf(strings.Fields("runtime.mallocgc " + number.Replace(set.calls) + " main.main")...)
			stack[slices.IndexFunc(stack, func(f model.Frame) bool { return f.Yours })].Line = line
			at, objects := model.Sample{Stack: stack}, set.percent*1e5-int64(i)
			c.CPU = append(c.CPU, model.Timed{Sample: at, Count: set.percent * 10, Nanos: set.percent * 1e7})
			c.CPU[0].Nanos -= set.percent * 1e7
			c.Allocs = append(c.Allocs, model.Alloc{
				Sample: at, Type: number.Replace(set.typ), Samples: 20, Objects: objects, Bytes: objects * 64,
			})
			c.Totals.Count(metric.AllocBytes, int64(c.Totals.Of(metric.AllocBytes))+objects*64)
			line++
		}
	}
	return recordingOf(c)
}

func TestThinLinesAddUp(t *testing.T) {
	for says, set := range map[string]thinLines{
		"`*lex.Token` is allocated at 9 lines":           {9, 2, "runtime.newobject main.f#", "lex.Token"},
		"`[]lex.Token` is allocated at 9 lines":          {9, 2, "runtime.makeslice main.f#", "lex.Token"},
		"`string` is allocated at 9 lines":               {9, 2, "runtime.slicebytetostring main.f#", ""},
		"big.NewInt is called at 9 lines":                {9, 2, "runtime.newobject big.NewInt main.f#", "big.Int"},
		"all through `main.build`, which main.go:7":      {9, 2, "runtime.newobject main.f# main.build", "p#.T"},
		"9 lines put values in interfaces":               {9, 2, "runtime.convT main.f#", "lex.T#"},
		"9 lines append to full slices":                  {9, 2, "runtime.growslice main.f#", ""},
		"The main types are `*ast.T100`, `*ast.T101` an": {9, 2, "runtime.newobject main.f#", "ast.T#"},
	} {
		t.Run(says, func(t *testing.T) {
			rec := spreadOver(set)
			f := only(t, advised(rec), rule.HotAllocation)
			if !strings.Contains(f.Summary, says) || f.Remedy == "" || f.At.Line != 100 || len(f.Lines) != 9 {
				t.Errorf("the finding is at %s, of %d lines: %s (%s)", f.At.Position(), len(f.Lines), f.Summary, f.Remedy)
			}
			if share := f.Values[metric.TollShare]; math.Abs(share-0.18) > 1e-9 {
				t.Errorf("it costs %v, want the sum of its lines", share)
			}
			inspected, _ := rule.NeedFacts(bill.Subject(rec.Captures[0]), rec.Captures[0])
			if !slices.Contains(inspected, *f.At) {
				t.Errorf("its line is not among %v", inspected)
			}
		})
	}
}

func TestLinesWithoutACostlyThemeAreClean(t *testing.T) {
	for title, set := range map[string]thinLines{
		"nothing in common": {9, 2, "runtime.newobject main.f#", "p#.T"},
		"types not known":   {9, 2, "runtime.newobject main.f#", ""},
		"too cheap":         {2, 1, "runtime.newobject main.f#", "lex.Token"},
	} {
		if found := findingsOf(advised(spreadOver(set)), rule.HotAllocation); len(found) > 0 {
			t.Errorf("%s: %+v", title, found)
		}
	}
}

func TestNoLineIsCountedTwice(t *testing.T) {
	s := advised(spreadOver(
		thinLines{1, 9, "runtime.newobject main.f#", "ast.Text"}, // has a finding of its own
		thinLines{4, 2, "runtime.newobject main.f#", "ast.Text"},
		thinLines{7, 2, "runtime.newobject main.f#", "ast.T#"},
	))
	var got []string
	for _, f := range s.Findings {
		got = append(got, fmt.Sprintf("%d %d %.2f", f.At.Line, len(f.Lines), f.Values[metric.TollShare]))
	}
	if want := []string{"105 7 0.14", "100 0 0.09", "101 4 0.08"}; !slices.Equal(got, want) {
		t.Errorf("lines, their numbers and shares = %q, want %q", got, want)
	}
	if !strings.Contains(s.Findings[1].Summary, "`*ast.Text`, through `main.f100`") {
		t.Errorf("the single line does not name its type: %s", s.Findings[1].Summary)
	}
}

func TestAHeapProfileIsGroupedByFunction(t *testing.T) {
	rec := spreadOver(thinLines{20, 1, "main.parse", ""})
	rec.Captures[0].CPU, rec.Captures[0].Probes = nil, []model.Probe{model.ProbeAlloc}
	f := only(t, advised(rec), rule.HotAllocation)
	if !strings.Contains(f.Summary, "20 lines allocate") || !strings.Contains(f.Summary, "`main.parse`") {
		t.Error(f.Summary)
	}
	if _, has := f.Values[metric.TollShare]; has {
		t.Errorf("it has a share of the CPU: %v", f.Values)
	}
}
