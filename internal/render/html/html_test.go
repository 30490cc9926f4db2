package html

import (
	"slices"
	"strings"
	"testing"

	parser "golang.org/x/net/html"

	"gotoll/internal/analyze/charts"
	"gotoll/internal/core/model"
	"gotoll/internal/fixture"
	"gotoll/internal/render/layout"
)

func write(t *testing.T, result any) string {
	var page strings.Builder
	if err := Write(&page, layout.Of(result, false), Options{}); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

// structure lists a page's elements with the names of their attributes, less the code that backquotes make.
func structure(t *testing.T, page string) (names []string) {
	root, err := parser.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	for n := range root.Descendants() {
		if n.Type == parser.ElementNode && n.Data != "code" && n.Data != "span" {
			names = append(names, n.Data)
			for _, a := range n.Attr {
				names = append(names, a.Key)
			}
		}
	}
	return names
}

func TestHostileTextChangesNoStructure(t *testing.T) {
	plain := fixture.Results("x")
	for name, result := range fixture.Results(fixture.Hostile) {
		page := write(t, result)
		if !slices.Equal(structure(t, page), structure(t, write(t, plain[name]))) {
			t.Errorf("%s: the text became markup", name)
		}
		if !strings.Contains(page, "&lt;img src=x onerror=alert(1)&gt;") || strings.ContainsAny(page, "\x1b\u202e") || strings.Contains(page, "ZgotmplZ") {
			t.Errorf("%s: the text is lost or keeps a control code, or the template refused a value", name)
		}
	}
}

func TestTheChartLibraryIsThePinnedOne(t *testing.T) {
	page := write(t, fixture.Results("")["report"])
	for _, want := range []string{"uPlot (v1.6.32)", "var uPlot=", chartNotice, ".u-select"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestMissingDataSaysHowToGetIt(t *testing.T) {
	rec := &model.Recording{Captures: []*model.Capture{model.NewCapture(model.Log)}}
	r := fixture.Report(rec)
	charts.Draw(r, rec, false)
	page := write(t, r)
	_, fold, _ := strings.Cut(page, `<details id="missing">`)
	fold, _, _ = strings.Cut(fold, "</details>")
	boxes := strings.Split(fold, `class="absent"`)[1:]
	for _, box := range boxes {
		if !strings.Contains(box, "gotoll ") {
			t.Errorf("no command is named in %s", box)
		}
	}
	if len(boxes) < 5 || len(boxes) != strings.Count(page, `<p class="absent">`) {
		t.Errorf("%d of the empty boxes are in the fold", len(boxes))
	}
}
