package repeat

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// The testing package prints a name, runs the benchmark, and then prints the figures.
func TestResultsAmongTheBenchmarksOwnOutput(t *testing.T) {
	var r results
	for _, piece := range []string{
		"set up\nBenchmarkLoud-2 \t", "set up\n", strings.Repeat("x", keptBytes), "\n     200\t  50", "00 ns/op\n",
		"BenchmarkTwice-2 \t 10\t 1000 ns/op\nBenchmarkTwice-2 \t 10\t 3000 ns/op\nPASS\n",
	} {
		io.WriteString(&r, piece)
	}
	var got string
	for _, b := range r.benchmarks(".", nil) {
		got += fmt.Sprintf("%s %d %.0f; ", b.Name, b.Iterations, b.Seconds*1e9)
	}
	if want := "BenchmarkLoud-2 200 5000; BenchmarkTwice-2 10 2000; "; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEachBenchmarkIsPinnedOnce(t *testing.T) {
	for _, c := range []struct{ cpu, before, after, want string }{
		{"", "n-10-2 n-100-2", "n-10-2 n-100-2", "n-10-2 n-100-2"},
		{"", "n-10 n-100", "n-10 n-100", "n-10 n-100"},
		{"", "n-10-2 n-100-2", "n-10 n-100", "n-10-2 n-100-2"},
		{"", "n-10-2", "n-10", "n-10-2"},
		{"", "a-2 b-2", "a-4", "a-2"},
		{"1", "n-1 n-2", "n-1 n-2", "n-1 n-2"},
		{"1,2,4", "a a-2 a-4 n-10 n-10-2 n-10-4", "a a-2 a-4 n-10 n-10-2 n-10-4", "a a-2 a-4 n-10 n-10-2 n-10-4"},
	} {
		var outcomes []*Outcome
		for _, names := range []string{c.before, c.after} {
			var r results
			for name := range strings.FieldsSeq(names) {
				fmt.Fprintf(&r, "BenchmarkX/%s \t 10\t 5 ns/op\n", name)
			}
			outcomes = append(outcomes, &Outcome{Benchmarks: r.benchmarks(".", []string{"-test.cpu=" + c.cpu})})
		}
		var got []string
		for _, b := range commonBenchmarks(outcomes[0], outcomes[1]) {
			got = append(got, strings.TrimPrefix(b.Name, "BenchmarkX/"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
