package browsertest

import (
	"testing"
	"time"

	"gotoll/internal/fixture"
	"gotoll/internal/render/html"
)

func largePage(t testing.TB, stacks int) []byte {
	return pageOf(t, reportOf(fixture.Recording(100_000, stacks, "")), html.Options{})
}

func TestALargeRecordingKeepsItsExtremes(t *testing.T) {
	needBrowsers(t)
	large := largePage(t, 2000) // enough to fill every flame graph
	if typical := pageOf(t, plainResults()["report"], html.Options{}); len(large) >= 5e6 || len(typical) >= 1e6 {
		t.Errorf("the large page takes %d bytes, and a typical one %d", len(large), len(typical))
	}
	url := saved(t, large)
	inBrowsers(t, func(b *tab) {
		b.open(url)
		b.expect("#timelines", "Cycle 33,334", "47 ms", "of 100,000 cycles")
		b.expect(".flames", "may show only as part of their callers")
	})
}

// BenchmarkLargePage times how long a page of 100,000 cycles and 50,000 stacks
// takes until every picture is on the screen, and then a zoom and a search.
func BenchmarkLargePage(bench *testing.B) {
	page := largePage(bench, 50_000)
	for _, browser := range browsers {
		bench.Run(browser.name, func(bench *testing.B) {
			b, spent := newTab(bench, browser), map[string]time.Duration{}
			untilPainted := func(name string, act func()) {
				began := time.Now()
				act()
				spent[name] += time.Since(began)
			}
			for bench.Loop() {
				url := saved(bench, page)
				untilPainted("usable-s", func() {
					b.open(url)
					eval[any](b, "await painted()")
				})
				b.moveTo(".charts", 0)
				untilPainted("zoom-s", func() { b.press(".charts", "+") })
				b.moveTo(".graph", 0)
				untilPainted("search-s", func() { b.press(searchBox, "7") })
				b.expect(".flames output", "Matched")
			}
			for name, total := range spent {
				bench.ReportMetric(total.Seconds()/float64(bench.N), name)
			}
			bench.ReportMetric(float64(len(page))/1e6, "MB")
			bench.ReportMetric(0, "ns/op")
		})
	}
}
