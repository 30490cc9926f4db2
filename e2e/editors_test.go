package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
)

// recordedRepeat returns a repository, and a recording of the benchmark whose first finding is at @repeat.
func recordedRepeat(t *testing.T) (r repository, recording string) {
	r, recording = newRepository(t), filepath.Join(t.TempDir(), "repeat.toll")
	finished(t, command(r.lib, "gotoll", "test", "--record", recording, "-run", "^$", "-bench", "Repeat", "-benchtime", "2s"), 0)
	return r, recording
}

// sarifSchema returns OASIS's schema, which a Go module has as a constant.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	var module struct{ Dir string }
	json.Unmarshal([]byte(finished(t, command(t.TempDir(), "go", "mod", "download", "-json", "github.com/owenrumney/go-sarif/v3@v3.3.1"), 0)), &module)
	source, _ := os.ReadFile(filepath.Join(module.Dir, "pkg/report/v210/sarif/schema.go"))
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(strings.Split(string(source), "`")[1]))
	compiler := jsonschema.NewCompiler()
	if compiler.AssertFormat(); err != nil || compiler.AddResource("sarif.json", document) != nil {
		t.Fatal("no schema: ", err)
	}
	return compiler.MustCompile("sarif.json")
}

func TestFindingsForOtherPrograms(t *testing.T) {
	t.Parallel()
	r, recording := recordedRepeat(t)
	line, below := marked(t, r.lib, "repeat"), filepath.Join(r.lib, "below")
	os.Mkdir(below, 0o777)
	report := func(flags ...string) string {
		return finished(t, command(below, append(append([]string{"gotoll", "report"}, flags...), recording)...), 0)
	}
	if lines := report("--format", "lines"); !strings.Contains("\n"+lines, "\n../"+line+":1: ") || strings.Contains(lines, "\n\n") {
		t.Errorf("no line starts at ../%s:\n%s", line, lines)
	}
	if text := report(); !strings.Contains(text, " ../"+line) {
		t.Errorf("the text does not name ../%s:\n%s", line, text)
	}
	for _, format := range []string{"text", "json", "markdown"} {
		if brief, whole := report("--brief", "--format", format), report("--format", format); len(brief) >= min(len(whole), 8000) || !strings.Contains(brief, "words.go") {
			t.Errorf("in %s, the brief report has %d bytes of %d", format, len(brief), len(whole))
		}
	}
	sarif := report("--format", "sarif")
	if !regexp.MustCompile(`"lib/words.go"`).MatchString(gjson.Get(sarif, "runs.0.results.#.locations.0.physicalLocation.artifactLocation.uri").Raw) {
		t.Errorf("no result is at a path from the top of the repository:\n%s", sarif)
	}

	t.Run("SARIF's schema", func(t *testing.T) {
		needSlow(t)
		schema := sarifSchema(t)
		empty := r.gate(0, "--format", "sarif")
		r.allocateMore()
		for text, valid := range map[string]bool{sarif: true, empty: true, r.gate(1, "--format", "sarif"): true, strings.ReplaceAll(sarif, `"warning"`, `"grave"`): false} {
			value, _ := jsonschema.UnmarshalJSON(strings.NewReader(text))
			if err := schema.Validate(value); (err == nil) != valid {
				t.Errorf("%v\n%s", err, text)
			}
		}
	})
	t.Run("Vim", func(t *testing.T) {
		if _, err := exec.LookPath("vim"); err != nil {
			t.Skip("vim is not installed")
		}
		manual, _ := os.ReadFile("../docs/editors.md")
		recipe := regexp.MustCompile("(?s)```vim\n(.*?)```").FindSubmatch(manual)[1]
		vimrc, landed := filepath.Join(t.TempDir(), "vimrc"), filepath.Join(t.TempDir(), "landed")
		os.WriteFile(vimrc, recipe, 0o666)
		command(below, "vim", "-N", "-n", "-es", "-i", "NONE", "-u", vimrc, "-c", "Gotoll report "+recording, "-c", "cfirst",
			"-c", "call writefile([getline('.')], '"+landed+"')", "-c", "qall!").Run()
		if text, _ := os.ReadFile(landed); !strings.Contains(string(text), "@repeat") {
			t.Errorf("Vim jumps to %q", text)
		}
	})
}
