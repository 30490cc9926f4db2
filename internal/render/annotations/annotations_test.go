package annotations

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"gotoll/internal/core/report"
	"gotoll/internal/render/layout"
)

func TestUsersTextStaysText(t *testing.T) {
	all := []layout.Annotation{
		{At: &report.Location{File: "a,b: c%.go", Line: 7}, Level: layout.Error, Rule: "budget", Message: "100% of x[i](y)\n::stop-commands::\x1b[2J"},
		{Level: layout.Note, Rule: "proof", Message: "better"},
	}
	locate := func(file string) string { return "lib/" + file }
	var lines, github, sarif strings.Builder
	Lines(&lines, all, locate)
	GitHub(&github, all, locate)
	SARIF(&sarif, all, locate, "v1")
	for text, starts := range map[string][2]string{
		lines.String():  {"lib/a,b: c%.go:7:1: budget: 100% of", "gotoll: proof: better"},
		github.String(): {"::error file=lib/a%2Cb%3A c%25.go,line=7,title=gotoll budget::100%25 of", "::notice title=gotoll proof::better"},
	} {
		got := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
		if len(got) != 2 || !strings.HasPrefix(got[0], starts[0]) || got[1] != starts[1] || strings.Contains(text, "\x1b") {
			t.Errorf("%q, want lines that start with %q", text, starts)
		}
	}
	result := gjson.Get(sarif.String(), "runs.0.results.0")
	if uri := result.Get("locations.0.physicalLocation.artifactLocation.uri").String(); uri != "lib/a,b:%20c%25.go" ||
		!strings.Contains(result.Get("message.text").String(), `x\[i\](y)`) {
		t.Error(result)
	}
}
