package layout_test

import (
	"errors"
	stdhtml "html"
	"regexp"
	"strings"
	"testing"

	"gotoll/internal/core/report"
	"gotoll/internal/fixture"
	"gotoll/internal/render/html"
	"gotoll/internal/render/layout"
	"gotoll/internal/render/markdown"
	"gotoll/internal/render/text"
)

var markup = regexp.MustCompile(`(?s)<(script|style).*?</(script|style)>|</?[a-z!][^>]*>|\*\*| \|`)

// read returns the words that a reader sees of a document in each format, with one space between them.
func read(t *testing.T, d *layout.Document) map[string]string {
	t.Helper()
	var plain, comment, page strings.Builder
	if err := errors.Join(text.Write(&plain, d, text.Options{}), markdown.Write(&comment, d, true),
		html.Write(&page, d, html.Options{})); err != nil {
		t.Fatal(err)
	}
	formats := map[string]string{
		"text":     plain.String(),
		"markdown": strings.NewReplacer(`\`, "", "`", "").Replace(markup.ReplaceAllString(comment.String(), " ")),
		"html":     stdhtml.UnescapeString(markup.ReplaceAllString(page.String(), " ")),
	}
	for name, words := range formats {
		formats[name] = strings.Join(strings.Fields(words), " ")
	}
	return formats
}

// says checks that every format of a document has some phrases, and lacks those that start with "!".
func says(t *testing.T, d *layout.Document, phrases ...string) {
	t.Helper()
	for format, words := range read(t, d) {
		for _, phrase := range phrases {
			phrase, unwanted := strings.CutPrefix(phrase, "!")
			if strings.Contains(strings.ToLower(words), strings.ToLower(phrase)) == unwanted {
				t.Errorf("%s: unwanted is %v for %q, in\n%.3000s", format, unwanted, phrase, words)
			}
		}
	}
}

// server returns a made-up report with data of every kind, and its one subject.
func server() (*report.Report, *report.Subject) {
	r := fixture.Report(fixture.Recording(20, 60, ""))
	return r, r.Subjects[0]
}

func TestEveryKindOfBlockAppearsInEveryFormat(t *testing.T) {
	table := layout.Table{
		Caption: "w1", Columns: []layout.Column{{Title: "name"}, {Title: "w2"}},
		Rows: [][]layout.Cell{{{Text: "w3", Details: []string{"w4"}}, {Text: "w5"}}},
	}
	section := layout.Section{ID: "new", Title: "New", Detail: true, Blocks: []layout.Block{
		table,
		layout.Verdict{Headline: "w6", Joint: ", ", Text: "w7"},
		layout.Bill{Of: "CPU", Parts: []layout.Segment{{Label: "w8", Value: "9%", Note: "w9"}}},
		layout.Figures{
			Totals: layout.Stats{{Value: "x1", Phrase: "x1"}}, PerOperation: layout.Stats{{Value: "x2", Phrase: "x2"}},
		},
		layout.Group{Lead: layout.Prose("x3"), Blocks: []layout.Block{layout.Code{Text: "x4"}}},
		layout.Topics{
			List: []layout.Topic{{Label: "x5", Figures: []string{"x6"}, Blocks: []layout.Block{layout.Prose("x7")}}},
		},
		layout.Card{Title: "x8", Action: "x9", Try: "y1"},
		layout.Remarks{Label: "y2", Texts: []layout.Prose{"y3"}},
	}}
	words := strings.Fields("w1 w2 w3 w4 w5 w6 w7 w8 w9 x1 x2 x3 x4 x5 x6 x7 x8 x9 y1 y2 y3 y4")
	says(t, &layout.Document{Blocks: []layout.Block{section}, Legend: "y4"}, words...)
}

func TestDetailsOfSitesAppearInEveryFormat(t *testing.T) {
	r, s := server()
	s.SitesOf(report.GoroutineSite)[0].Frames = []report.StackFrame{
		{At: report.Location{Function: "main.parse"}, Bytes: 8 << 10},
	}
	s.SitesOf(report.PoolSite)[0].ItemSizes = []report.ItemSize{{UpTo: 4096, Count: 7}}
	for _, all := range []bool{false, true} {
		says(t, layout.Of(r, all), "large frames: main.parse 8 KiB", "moves: 2 KiB → 4 KiB ×", "missed at shop.go:",
			"served: 90,000 private", "items up to 4 KiB ×7", "20 cycles; paused")
	}
}
