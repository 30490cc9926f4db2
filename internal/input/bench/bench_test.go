package bench

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/input/logtext"
)

func read(text string) []*model.Capture {
	var r Reader
	s := logtext.NewScanner(strings.NewReader(text), Keywords()...)
	for s.Skip(); s.Scan(); {
		if !r.Line(s.Line()) {
			s.Skip()
		}
	}
	return r.Captures("bench.txt")
}

// totals gives each benchmark's iterations, seconds and, if they are known, bytes and objects.
func totals(captures []*model.Capture) map[string][]float64 {
	all := map[string][]float64{}
	for _, c := range captures {
		for _, name := range []metric.Name{metric.BenchIterations, metric.ProcessWall, metric.AllocBytes, metric.AllocObjects} {
			if key := c.Package + " " + c.Name; c.Totals.Has(name) {
				all[key] = append(all[key], c.Totals.Of(name))
			}
		}
	}
	return all
}

const output = `goos: linux
goarch: arm64
pkg: example.com/a
BenchmarkParse
BenchmarkParse/size=1
BenchmarkParse/size=1-8   	     100	     20.00 ns/op	  45.30 MB/s	      64 B/op	       1 allocs/op
BenchmarkParse/size=1-8   	     300	     10.00 ns/op	  45.30 MB/s	      32 B/op	       2 allocs/op
BenchmarkNoisy-8          	2026/03/09 23:59:59 starting BenchmarkOther now
    a_test.go:9: in BenchmarkOther too
    1000	   1470000 ns/op
--- FAIL: BenchmarkBroken
pkg: example.com/b
BenchmarkParse/size=1-8   	       5	         3.000 hits/op	    0.2500 ns/op
      12	   1470000 ns/op
Benchmarking is done, at 5 10 ns/op
`

func TestResults(t *testing.T) {
	captures := read(output)
	want := map[string][]float64{
		"example.com/a BenchmarkParse/size=1-8": {400, 5e-6, 16000, 700},
		"example.com/a BenchmarkNoisy-8":        {1000, 1.47},
		"example.com/b BenchmarkParse/size=1-8": {5, 1.25e-9},
	}
	if diff := cmp.Diff(want, totals(captures), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
		t.Fatal(diff)
	}
	if c := captures[0]; c.Platform != "linux/arm64" || !strings.Contains(strings.Join(c.Limits, ""), "2 results") {
		t.Errorf("the first is %+v", c.Info)
	}
}

func TestPrintedResultsReadBack(t *testing.T) {
	event := func(output string) string {
		text, _ := json.Marshal(map[string]string{"Action": "output", "Package": "p", "Output": output})
		return string(text) + "\n"
	}
	wrappers := []func(name, figures string) string{
		func(name, figures string) string { return name + figures + "\r\n" },
		func(name, figures string) string { return "> `" + name + figures + "`\n" },
		func(name, figures string) string {
			return "test\tRun go test\t2026-03-09T23:59:59.02Z " + name + figures + "\n"
		},
		func(name, figures string) string { return name + "served 12 requests\n" + figures + "\n" },
		func(name, figures string) string { return event(name) + event(figures+"\n") },
		func(name, figures string) string { return strings.Join(strings.Fields(name+figures), " ") + "\n" },
	}
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		text, wrap, want := "", wrappers[r.IntN(len(wrappers))], map[string][]float64{}
		procs := 1 + r.IntN(2)
		for run := range 1 + r.IntN(9) {
			name := fmt.Sprintf("Benchmark%s-%d", []string{"A", "A/n=10", "_b/α#01"}[run/3], procs) // as with -count 3
			n, nanos, size, objects := float64(1+r.IntN(1e9)), float64(r.IntN(1e7))/100, float64(r.IntN(1e5)), float64(r.IntN(99))
			text += wrap(fmt.Sprintf("%-20s\t", name), fmt.Sprintf("%8.0f\t%10.2f ns/op\t%8.0f B/op\t%8.0f allocs/op", n, nanos, size, objects))
			sum := append(want[" "+name], 0, 0, 0, 0)
			want[" "+name] = []float64{sum[0] + n, sum[1] + n*nanos/1e9, sum[2] + n*size, sum[3] + n*objects}
		}
		if diff := cmp.Diff(want, totals(read(text)), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
			t.Fatalf("seed %d:\n%s\nfrom\n%s", seed, diff, text)
		}
	}
}

func TestRunsAreAveragedOnlyWithAWord(t *testing.T) {
	run := func(name string, nanos, objects int) string {
		return fmt.Sprintf("Benchmark%s-8 \t 10\t %d ns/op\t 64 B/op\t %d allocs/op\n", name, nanos, objects)
	}
	const header = "goos: linux\n"
	a := run("A", 100, 4)
	for name, test := range map[string]struct {
		text    string
		results int
		note    string
	}{
		"-count":                 {a + run("A", 110, 4), 1, "is the mean of all"},
		"-count with a log":      {a + "--- BENCH: BenchmarkA-8\n    a_test.go:9: hello\n" + a, 1, "is the mean of all"},
		"pasted together":        {a + run("A", 10, 1), 1, "from 10 ns to 100 ns"},
		"parted by a label":      {a + "After:\n" + run("A", 95, 4), 2, "numbered in order"},
		"parted by a blank line": {a + "\n" + run("A", 95, 4), 2, "numbered in order"},
		"parted by another":      {a + run("B", 1, 1) + run("A", 95, 4), 3, "numbered in order"},
		"a loop":                 {strings.Repeat(header+a, 5), 1, "is the mean of all"},
		"two loops":              {strings.Repeat(header+a, 2) + strings.Repeat(header+run("A", 100, 2), 2), 4, "numbered in order"},
	} {
		captures := read(test.text)
		if len(captures) != test.results || !strings.Contains(strings.Join(captures[0].Limits, " "), test.note) {
			t.Errorf("%s: %d results, the first with the notes %q", name, len(captures), captures[0].Limits)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(output)
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range read(text) {
			_, err := json.Marshal(c.Info)
			if err != nil || !strings.HasPrefix(c.Name, "Benchmark") || c.Totals.Of(metric.BenchIterations) < 1 || c.Totals.Of(metric.ProcessWall) < 0 {
				t.Errorf("%+v, %v", c.Info, err)
			}
		}
	})
}

func TestAnyCustomMetricLeavesTheAllocation(t *testing.T) {
	for _, value := range []string{"-1.500", "NaN", "+Inf"} {
		got := totals(read("BenchmarkA-8 \t 10\t 5.000 ns/op\t " + value + " gain\t 64 B/op\t 1 allocs/op\nBenchmarkB-8 \t 10\t " + value + " ns/op\n"))
		if diff := cmp.Diff(map[string][]float64{" BenchmarkA-8": {10, 50e-9, 640, 10}}, got, cmpopts.EquateApprox(1e-9, 0)); diff != "" {
			t.Errorf("with %s: %s", value, diff)
		}
	}
}
