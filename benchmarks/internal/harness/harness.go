// Package harness holds what the benchmarks share. They run from the top of the
// repository, and stop at the first error.
package harness

import (
	"bytes"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Start builds gotoll in a new folder, which the caller removes.
func Start() (dir, gotoll string) {
	log.SetFlags(0)
	dir, err := os.MkdirTemp("", "benchmark")
	if err != nil {
		log.Fatal(err)
	}
	os.Setenv("GOTOLL_CACHE", dir)
	gotoll = filepath.Join(dir, "gotoll")
	Run(".", "go", "build", "-o", gotoll, ".")
	return dir, gotoll
}

// Run runs a command in a folder, and returns its output and how it ended. Status 1, a verdict of gotoll's, is no error.
func Run(dir string, words ...string) ([]byte, *os.ProcessState) {
	var stderr bytes.Buffer
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil && (cmd.ProcessState.ExitCode() != 1 || filepath.Base(words[0]) != "gotoll") {
		log.Fatalf("%q: %v\n%s%.4000s", words, err, &stderr, out)
	}
	return out, cmd.ProcessState
}

// Median prints the median of some values with its 95% interval, which rests on their order alone.
func Median(values []float64) string {
	sorted, n := slices.Sorted(slices.Values(values)), float64(len(values))
	outside := max(int((n-1.96*math.Sqrt(n)-1)/2), 0)
	return fmt.Sprintf("%.3f [%.3f, %.3f]", (sorted[(len(sorted)-1)/2]+sorted[len(sorted)/2])/2, sorted[outside], sorted[len(sorted)-1-outside])
}
