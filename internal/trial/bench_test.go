package trial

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
	for _, b := range r.benchmarks(".") {
		got += fmt.Sprintf("%s %d %.0f; ", b.Name, b.Iterations, b.Seconds*1e9)
	}
	if want := "BenchmarkLoud-2 200 5000; BenchmarkTwice-2 10 2000; "; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
