package text

import (
	"go/build"
	"os/exec"
	"strings"
	"testing"

	"gotoll/internal/core/report"
	"gotoll/internal/fixture"
	"gotoll/internal/render/layout"
)

func write(t *testing.T, d *layout.Document, o Options) string {
	var out strings.Builder
	if err := Write(&out, d, o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestItKnowsOnlyTheDocument(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range pkg.Imports {
		if strings.HasPrefix(path, "gotoll/") && path != "gotoll/internal/render/layout" {
			t.Errorf("it imports %s; what is said belongs in package layout", path)
		}
	}
}

func TestOrderAndSpacing(t *testing.T) {
	d := &layout.Document{Title: "not shown", Legend: "legend", Blocks: []layout.Block{
		layout.Verdict{Headline: "only a banner", Pointer: "not shown"},
		layout.Section{Title: "not shown", Last: true, Blocks: []layout.Block{layout.Prose("last")}},
		layout.Remarks{Label: "Note", Texts: []layout.Prose{"footnote"}, Footnote: true},
		layout.Figures{Name: "name", Totals: layout.Stats{{Phrase: "1 s CPU"}, {Value: "not shown"}}},
		layout.Group{Lead: layout.Prose("lead"), Blocks: []layout.Block{layout.Prose("under it")}},
		layout.Extra{layout.Prose("not shown")},
		layout.Remarks{Label: "Skipped", Texts: []layout.Prose{"remark"}},
	}}
	want := "name   1 s CPU\n\nlead\n  under it\n\nSkipped: remark\nNote: footnote\n\nlegend\n\nlast\n"
	if got := write(t, d, Options{}); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestNarrowScreensLoseNoFigure(t *testing.T) {
	for name, result := range fixture.Results("") {
		if fixes, ok := result.(*report.Fixes); ok {
			fixes.Diff = "" // it must stay exact
		}
		for _, d := range []*layout.Document{layout.Brief(result), layout.Of(result, true)} {
			wide := write(t, d, Options{})
			for _, columns := range []int{40, 60, 80} {
				narrow := write(t, d, Options{Columns: columns})
				for line := range strings.Lines(narrow) {
					if length(line) > columns+1 {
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
	want := "--load-cmd|a  generator of its own|it's|./cmd/server|--port|8080|"
	if strings.Count(p.String(), "\n") < 2 || string(out) != want {
		t.Errorf("%s gave %q (%v)", p, out, err)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	for name, result := range fixture.Results("a\x1b[2J\r\u202eb%s\xff") {
		for _, d := range []*layout.Document{layout.Brief(result), layout.Of(result, true)} {
			got := write(t, d, Options{Terminal: true})
			if strings.ContainsAny(got, "\x1b\r\u202e") || strings.Contains(got, "%!") ||
				!strings.Contains(got, `a\x1b[2J\r\u202eb%s`) {
				t.Errorf("%s: got %q", name, got)
			}
		}
	}
}

func TestADiffIsExactUnlessItGoesToATerminal(t *testing.T) {
	const diff = "-\tbell := \"\a\"\r\n"
	d := &layout.Document{Blocks: []layout.Block{layout.Code{Language: "diff", Text: diff}}}
	if got := write(t, d, Options{Columns: 40}); got != diff {
		t.Errorf("got %q", got)
	}
	if got := write(t, d, Options{Terminal: true}); got != "-\tbell := \"\\a\"\n" {
		t.Errorf("at a terminal, got %q", got)
	}
}
