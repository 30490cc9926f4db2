package browsertest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"gotoll/internal/fixture"
	"gotoll/internal/render/html"
)

// kinds gives each kind of page with something that it must draw.
var kinds = map[string]string{
	"report": ".chart canvas", "subjects": "details", "proof": ".mark s", "fixes": ".code .added",
	"tuning": ".plots circle", "lab": ".mark b", "fleet": "td .bar i",
}

func TestEachKindLoadsAndFitsANarrowScreen(t *testing.T) {
	inBrowsers(t, func(b *tab) {
		for name, picture := range kinds {
			b.resize(1280, 1000)
			b.show(plainResults()[name])
			b.check(fmt.Sprintf(`text(".headline") && one(%q).getBoundingClientRect().width > 0`, picture))
			b.resize(360, 700)
			b.await(`innerWidth === 360 && document.documentElement.scrollWidth <= 360 // ` + name + "\n")
		}
	})
}

func TestHostileTextStaysText(t *testing.T) {
	const markup = "<img src=x onerror=alert(1)>"
	inBrowsers(t, func(b *tab) {
		for name := range kinds {
			b.show(hostileResults()[name])
			if name == "subjects" {
				b.click("#s1-subject > summary")
				b.await(`one(".frame")`)
			}
			if name == "report" || name == "subjects" {
				b.click(".frame.yours")
				b.expect(".detail", markup)
				b.expect(".frame.yours", "<img")
			}
			b.expect("main", markup)
			b.check(`!text("main").includes("\u202e") && !one("img, a[href^=javascript]") && all("script").length === 1`)
		}
	})
}

func TestLongNamesLeaveRoomForAProofsColumns(t *testing.T) {
	proof := fixture.Results(strings.Repeat("WithAVeryLongName", 12))["proof"]
	inBrowsers(t, func(b *tab) {
		b.resize(1024, 700)
		b.show(proof)
		b.expect("#change", "WithAVeryLongName")
		b.check(`all(".scroll").every((s) => s.scrollWidth <= s.clientWidth) && document.documentElement.scrollWidth <= 1024`)
	})
}

func TestTablesSortByValue(t *testing.T) {
	const shown = `[...one("tbody").rows].filter((r) => r.offsetHeight > 0).length`
	inBrowsers(t, func(b *tab) {
		b.show(plainResults()["fleet"])
		b.check(shown + " === 8")
		// Its sizes run from MiB to GiB, so that their texts are in another order.
		b.click(`th [name="Live heap"]`)
		b.check(`text("tbody code") === "service15" && one("th[aria-sort=descending]")`)
		b.press(`th [name="Live heap"]`, enter)
		b.check(`[...one("tbody").rows].every((r, i) => r.querySelector("code").textContent === "service" + i)`)
		b.click(".under button")
		b.check(shown + " === 16")
	})
}

const isDark = `parseInt(getComputedStyle(document.body).color.slice(4)) > 128`

func TestTheThemeFollowsTheSystemUntilOneIsPicked(t *testing.T) {
	inBrowsers(t, func(b *tab) {
		b.show(plainResults()["proof"])
		defer eval[any](b, `localStorage.clear()`)
		systemIsDark := eval[bool](b, `matchMedia("(prefers-color-scheme: dark)").matches`)
		if eval[bool](b, isDark) != systemIsDark || systemIsDark != (b.browser.name == "firefox") {
			b.Errorf("the page does not follow the system, whose theme is dark: %v", systemIsDark)
		}
		b.click("#controls button")
		b.do("browsingContext.reload", object{"wait": "complete"})
		b.await(`"ready" in document.documentElement.dataset`)
		if eval[bool](b, isDark) == systemIsDark {
			b.Error("after a switch and a reload, the page has the system's theme")
		}
	})
}

func TestPrintKeepsHeadingsAndColumns(t *testing.T) {
	inBrowsers(t, func(b *tab) {
		b.resize(720, 1000) // A4, within its margins
		b.show(plainResults()["report"])
		// Neither browser lets a script look at the printed page, so its rules are applied to the screen.
		eval[any](b, `document.documentElement.dataset.theme = "dark",
			[...document.styleSheets[0].cssRules]
				.filter((r) => r.media?.mediaText === "print")
				.forEach((r) => r.media.mediaText = "all")`)
		// The charts are repainted for paper, and must be there before the event returns.
		b.check(`dispatchEvent(new Event("beforeprint")) && all(".chart canvas").every((c) => c.width > 500)`)
		b.check(`all(".chart canvas, .frame").every((e) => e.getBoundingClientRect().right <= 720)`)
		b.check(`all("th button").length > 10 && all("section th button, section tr").every((e) => e.offsetHeight > 0)`)
		b.check(`all(".flames button").filter((e) => e.offsetHeight > 0).map((e) => e.textContent).join() === "CPU"`)
		b.check(`all(".scroll, .excerpt").every((s) => s.scrollWidth <= s.clientWidth)`)
		b.check(`!(` + isDark + `)`)
	})
}

func TestItReadsWithoutJavaScript(t *testing.T) {
	inBrowsers(t, func(b *tab) {
		page := pageOf(b, plainResults()["report"], html.Options{})
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Security-Policy", "sandbox allow-same-origin") // and no scripts
			w.Write(page)
		}))
		defer server.Close()
		b.navigate(server.URL + "/")
		shown := eval[string](b, `document.body.innerText`)
		for _, want := range []string{"The runtime took", "render(cart)", "main.buffers", "sched.handoffs", "needs JavaScript"} {
			if !strings.Contains(shown, want) {
				b.Errorf("the page does not show %q", want)
			}
		}
	})
}
