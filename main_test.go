package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// mayImport gives, for each folder under internal, the other folders that its packages may import.
var mayImport = map[string][]string{
	"core":     {},
	"host":     {},
	"analyze":  {"core"},
	"render":   {"core"},
	"input":    {"core"},
	"code":     {"core", "host"},
	"measure":  {"core", "host", "input"},
	"workflow": {"core", "host", "input", "code", "analyze", "measure"},
	"cli":      {"core", "host", "input", "analyze", "measure", "workflow", "render"},
	"fixture":  {"core", "host", "input", "analyze", "render"},
}

// onlyFor gives the packages that only some others may import, outside their own folder.
var onlyFor = map[string][]string{
	"analyze/bill": {"workflow/pipeline", "fixture"},
	"analyze/rule": {"workflow/pipeline", "fixture", "cli"}, // cli prints the rules' help
}

// isPure reports whether a package must do without files, network and processes.
func isPure(pkg string) bool {
	return folder(pkg) == "analyze" || slices.Contains([]string{"core/model", "core/metric", "core/report"}, pkg)
}

func folder(path string) string {
	first, _, _ := strings.Cut(path, "/")
	return first
}

func TestDataFlowsOneWay(t *testing.T) {
	const internal = "gotoll/internal/"
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./internal/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		from := strings.TrimPrefix(paths[0], internal)
		allowed, known := mayImport[folder(from)]
		if !known {
			t.Errorf("%s has no place in mayImport", from)
		}
		for _, path := range paths[1:] {
			to, ours := strings.CutPrefix(path, internal)
			switch {
			case !ours:
				if isPure(from) && slices.Contains([]string{"os", "net", "syscall"}, folder(path)) {
					t.Errorf("%s must be pure, but imports %s", from, path)
				}
			case folder(to) == folder(from):
			case !slices.Contains(allowed, folder(to)):
				t.Errorf("%s imports %s, against the flow", from, to)
			case onlyFor[to] != nil && !slices.Contains(onlyFor[to], from):
				t.Errorf("%s imports %s; call the pipeline instead", from, to)
			}
		}
	}
}
