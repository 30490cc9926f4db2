package text

import (
	"os/exec"
	"strings"
	"testing"

	"gotoll/internal/core/report"
	"gotoll/internal/fixture"
)

func render(result any, o Options) string {
	var out strings.Builder
	switch r := result.(type) {
	case *report.Report:
		Report(&out, r, o)
	case *report.Proof:
		Proof(&out, r, o)
	case *report.Fixes:
		r.Diff = "" // it must stay exact
		Fixes(&out, r, o)
	case *report.Tuning:
		Tuning(&out, r, o)
	case *report.Lab:
		Lab(&out, r, o)
	case *report.Fleet:
		Fleet(&out, r, o)
	}
	return out.String()
}

func TestNarrowScreensLoseNoFigure(t *testing.T) {
	for name, result := range fixture.Results("") {
		for _, all := range []bool{false, true} {
			wide := render(result, Options{All: all})
			for _, columns := range []int{40, 60, 80} {
				narrow := render(result, Options{All: all, Columns: columns})
				for line := range strings.Lines(narrow) {
					if length(line) > columns+1 || strings.Contains(line, "\x1b") {
						t.Errorf("%s at %d columns: %q", name, columns, line)
					}
				}
				for word := range strings.FieldsSeq(wide) {
					if strings.ContainsAny(word, "0123456789") && length(word) < 10 && !strings.Contains(narrow, word) {
						t.Errorf("%s at %d columns lacks %q", name, columns, word)
					}
				}
			}
		}
	}
}

func TestFoldedCommandStillRuns(t *testing.T) {
	p := Options{Columns: 40}.page()
	p.command("", `printf '%s|' --load-cmd 'a  generator of its own' 'it'\''s' ./cmd/server --port 8080`)
	out, err := exec.Command("sh", "-c", p.String()).Output()
	if want := "--load-cmd|a  generator of its own|it's|./cmd/server|--port|8080|"; strings.Count(p.String(), "\n") < 2 || string(out) != want {
		t.Errorf("%s gave %q (%v)", p, out, err)
	}
}
