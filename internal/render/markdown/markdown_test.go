package markdown

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"gotoll/internal/core/report"
	"gotoll/internal/fixture"
	"gotoll/internal/render/layout"
)

// render returns a result's Markdown, and the HTML that a reader of GitHub's dialect makes of it with nothing filtered.
func render(t *testing.T, result any, all bool) (source, page string) {
	var written, converted bytes.Buffer
	reader := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	if err := errors.Join(Write(&written, layout.Of(result, false), all),
		reader.Convert(written.Bytes(), &converted)); err != nil {
		t.Fatal(err)
	}
	return written.String(), converted.String()
}

func TestHostileTextChangesNoStructure(t *testing.T) {
	tags, spans := regexp.MustCompile(`</?\w+`), regexp.MustCompile(`(?s)<code.*?</code>`)
	structure := func(page string) string {
		return strings.Join(tags.FindAllString(spans.ReplaceAllString(page, ""), -1), "")
	}
	plain := fixture.Results("x")
	for name, result := range fixture.Results(fixture.Hostile + " http://example.com www.example.com ~~a~~ $b$ \\|") {
		source, page := render(t, result, true) // or the longer text would be cut sooner
		if _, want := render(t, plain[name], true); structure(page) != structure(want) {
			t.Errorf("%s: the text became markup:\n%s", name, cmp.Diff(structure(want), structure(page)))
		}
		if !strings.Contains(page, "&lt;img src=x onerror=alert(1)&gt;") || strings.ContainsAny(source, "\x1b\u202e") ||
			strings.Contains(spans.ReplaceAllString(page, ""), "@team") {
			t.Errorf("%s: the text is lost, or keeps a control code or a mention:\n%s", name, source)
		}
	}
}

func TestTheVerdictComesFirst(t *testing.T) {
	results := fixture.Results("")
	for name, want := range map[string]string{
		"report": "A budget is broken", "proof": "Better", "fixes": "Kept 1 of 2 edits", "tuning": "Set GOGC=400",
		"lab": "1 of 1 published claims", "fleet": "service0",
	} {
		if source, _ := render(t, results[name], false); !strings.Contains(source[:300], want) {
			t.Errorf("%s does not start with %q:\n%s", name, want, source)
		}
	}
}

func TestItFitsAComment(t *testing.T) {
	source, _ := render(t, fixture.Results(strings.Repeat("long ", 100))["subjects"], false)
	if len(source) > 65_536 || !strings.Contains(source, "to fit a comment") ||
		strings.Count(source, "<details>") != strings.Count(source, "</details>") {
		t.Errorf("%d bytes, which end in:\n%s", len(source), source[len(source)-500:])
	}
}

func TestTheCommandIsFitForAShell(t *testing.T) {
	source, _ := render(t, report.New([]string{"run", "--load", "http://localhost/?a=1&b=2", "~/app", "it's two", ""}), false)
	if want := `run --load 'http://localhost/?a=1&b=2' ~/app 'it'\''s two' ''`; !strings.Contains(source, want) {
		t.Errorf("%s is not in\n%s", want, source)
	}
}

func TestARawStringIsQuotedWithItsBackquotes(t *testing.T) {
	const call = "regexp.MustCompile(`^a+$`)"
	r := fixture.Results("")["report"].(*report.Report)
	f := &r.Subjects[0].Findings[0]
	f.At.Source, f.Summary, f.Why = "if "+call+".MatchString(s) {", call+" always gives the same result.", "`"+
		call+"` is returned."
	if _, page := render(t, r, false); !strings.Contains(page,
		call+" always gives the same result. <code>"+call+"</code> is returned.") {
		t.Error(page)
	}
}
