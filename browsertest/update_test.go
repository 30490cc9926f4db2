package browsertest

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"gotoll/internal/fixture"
	"gotoll/internal/render/html"
)

// A feed stands in for gotoll's server, to give a live page just the reports that a test wants, without a wait.
type feed struct {
	*tab
	pages chan []byte
	sent  int
}

func newFeed(b *tab, first []byte) *feed {
	f := &feed{tab: b, pages: make(chan []byte)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("wait") {
			w.Write(first)
			return
		}
		select {
		case page := <-f.pages:
			w.Write(page)
		case <-b.Context().Done():
		}
	}))
	b.Cleanup(server.Close)
	b.open(server.URL + "/")
	return f
}

// send gives the browser a page, and returns the expression that is true once it shows it.
func (f *feed) send(page []byte) (shown string) {
	f.sent++
	f.pages <- bytes.Replace(page, []byte(`<main id="main"`), fmt.Appendf(nil, `<main id="main" data-version="%d"`, f.sent), 1)
	return fmt.Sprintf(`one("main").dataset.version === "%d"`, f.sent)
}

func (f *feed) update(page []byte) {
	f.Helper()
	f.await(f.send(page))
}

// earlyAndLate returns two live pages of one run. The late one gains
// the CPU's flame graph, columns and findings, ahead of what the early one has.
func earlyAndLate(t testing.TB) (early, late []byte) {
	rec := fixture.Recording(200, 60, "")
	c := rec.Captures[0]
	c.CPU, c.Moves = nil, nil
	c.Cycles, c.Series, c.Latency = c.Cycles[:100], c.Series[:100], c.Latency[:100]
	live := html.Options{Live: true}
	return pageOf(t, reportOf(rec), live), pageOf(t, reportOf(fixture.Recording(200, 60, "")), live)
}

func TestChoicesSurviveNewColumnsAndKinds(t *testing.T) {
	const lines = `#lines figure:first-of-type`
	const sortedColumn = `one("` + lines + ` th[aria-sort]").cellIndex`
	inBrowsers(t, func(b *tab) {
		early, late := earlyAndLate(b)
		f := newFeed(b, early)
		b.press(lines+` [name="Pool misses"]`, enter+enter)
		b.click(lines + " .under button")
		b.press(".charts", arrowRight+"+")
		b.check(`!one(".flames [name=CPU]")`)
		b.click(".frame.yours") // in the graph that the page opened with
		b.press(".graph", arrowDown)
		b.press(searchBox, "mall")
		column := eval[int](b, sortedColumn)
		view, cycle := b.text(viewInWords), b.text(".anatomy h3")

		f.update(late)
		b.check(fmt.Sprintf(`%s > %d && one(".flames [name=CPU]")`, sortedColumn, column))
		b.expect(lines+" th[aria-sort=ascending]", "Pool misses")
		b.expect(lines+" tbody tr:last-child", "shop.go:10")
		b.expect(lines+" .under button", "Show fewer")
		b.expect(viewInWords, view)
		b.expect(".anatomy h3", cycle)
		b.expect(".flames [aria-pressed=true]", "Allocation")
		b.expect(".frame.yours", "handle0:10")
		b.expect(".detail", "library")
		b.expect(".flames output", "100% of this view")
		b.check(`document.activeElement.value === "mall" && document.activeElement.selectionStart === 4`)
	})
}

func TestFocusSurvivesAnUpdate(t *testing.T) {
	inBrowsers(t, func(b *tab) {
		early, late := earlyAndLate(b)
		f := newFeed(b, early)
		for i, selector := range []string{
			`nav [href="#flame"]`, `#lines [name="Pool misses"]`, `#lines .scroll`, `#metrics .under button`,
			`.charts`, `.timelines [name=Reset]`, `.graph`, `.flames [name="Live heap"]`,
		} {
			b.press(selector, escape)
			f.update([][]byte{late, early}[i%2])
			b.check(fmt.Sprintf(`document.activeElement === one(%q)`, selector))
		}
	})
}

func TestASelectionPausesThePageAndSaysSo(t *testing.T) {
	inBrowsers(t, func(b *tab) {
		early, late := earlyAndLate(b)
		f := newFeed(b, early)
		b.mouse(b.moveTo("h1", 0.02), down, b.moveTo("h1", 0.98), up)
		b.await(`text("#status") === "Paused while text is selected"`)
		f.send(early)
		shown := f.send(late) // which the browser asks for only once it has the one before
		b.check(`!one("main").dataset.version && getSelection().toString() === "shop"`)
		b.click("#controls [name=Pause]")
		b.await(shown + ` && text("#status") === "Live"`)

		// Neither a selection in the search box nor a context menu holds it.
		b.press(searchBox, "x")
		eval[any](b, `one("`+searchBox+`").select(), ["pointerdown", "contextmenu"].forEach((type) => dispatchEvent(new Event(type)))`)
		f.update(early)
		b.check(`document.activeElement.selectionStart === 0 && document.activeElement.selectionEnd === 1`)
	})
}
