package harness

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// Check stops the benchmark if there is an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Output runs a command in a folder, and returns what it printed, trimmed.
func Output(dir string, words ...string) string {
	out, _ := Run(dir, words...)
	return strings.TrimSpace(string(out))
}

// ReadJSON reads a file into a document.
func ReadJSON(path string, document any) {
	data, err := os.ReadFile(path)
	Check(err)
	Check(json.Unmarshal(data, document))
}

// Download returns the folder of a module, given as path@version, in the module cache.
func Download(module string) string {
	var downloaded struct{ Dir string }
	out, _ := Run(os.TempDir(), "go", "mod", "download", "-json", module)
	Check(json.Unmarshal(out, &downloaded))
	return downloaded.Dir
}

// CopyModule replaces dir with a copy of a module, which is then the main module, as it is for its authors.
func CopyModule(module, dir string) {
	Check(os.RemoveAll(dir))
	Check(os.CopyFS(dir, os.DirFS(Download(module))))
}

var failure = regexp.MustCompile(`(?m)^\s*(?:--- FAIL:|FAIL)[ \t]+(\S+)`)

// BrokenTests runs go test -race in an edited copy of a module. It returns the
// tests and packages that fail there, but not in the original.
func BrokenTests(original, edited string, args ...string) []string {
	failing := func(dir string) (names []string) {
		cmd := exec.Command("go", slices.Concat([]string{"test", "-race", "-vet=off"}, args)...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		for _, match := range failure.FindAllSubmatch(out, -1) {
			names = append(names, string(match[1]))
		}
		if err != nil && len(names) == 0 {
			log.Fatalf("go test in %s: %v\n%s", dir, err, out)
		}
		return names
	}
	after := failing(edited)
	if len(after) == 0 {
		return nil
	}
	before := failing(original)
	return slices.DeleteFunc(after, func(name string) bool { return slices.Contains(before, name) })
}
