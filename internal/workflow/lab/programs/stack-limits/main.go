// Stack-limits asks the compiler of the go command on PATH for the largest
// variable, and the largest make, that it leaves on the stack.
package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"

	"gotoll/internal/workflow/lab/programs/harness"
)

func main() {
	harness.Main(map[string]func(){
		"var":  func() { search("var b [%d]byte") },
		"make": func() { search("b := make([]byte, %d)") },
	})
}

// search narrows the limit down, trying many sizes in each compilation.
func search(declaration string) {
	const tries, ceiling = 32, 1 << 25
	fits := 0
	for step := ceiling / tries; step > 0; step /= tries {
		var sizes []int
		for i := 1; i <= tries; i++ {
			sizes = append(sizes, fits+i*step)
		}
		n := onStack(declaration, sizes)
		if n == tries {
			harness.Check(fmt.Errorf("the compiler reports no move to the heap, even of %d bytes", sizes[n-1]))
		}
		fits += n * step
	}
	harness.Report("largest", float64(fits))
}

var toHeap = regexp.MustCompile(`(?m)^\S*limits\.go:(\d+):\d+: (moved to heap|.* escapes to heap)`)

// onStack returns how many of the sizes, which rise, stay on the stack.
func onStack(declaration string, sizes []int) int {
	var source bytes.Buffer
	fmt.Fprintln(&source, "package limits")
	for i, size := range sizes {
		fmt.Fprintf(&source, "func F%d(i int) byte { "+declaration+"; b[i] = 1; return b[i/2] }\n", i, size)
	}
	file, err := os.Create("limits.go")
	harness.Check(err)
	_, err = source.WriteTo(file)
	harness.Check(err)
	harness.Check(file.Close())
	defer os.Remove("limits.go")
	defer os.Remove("limits.o")

	notes, err := exec.Command("go", "tool", "compile", "-p", "limits", "-m", "-o", "limits.o", "limits.go").CombinedOutput()
	if err != nil {
		harness.Check(fmt.Errorf("go tool compile: %v: %s", err, notes))
	}
	n := len(sizes)
	for _, match := range toHeap.FindAllSubmatch(notes, -1) {
		// The first size is on line 2.
		if line, _ := strconv.Atoi(string(match[1])); line-2 < n {
			n = line - 2
		}
	}
	return n
}
