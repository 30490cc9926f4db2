package browsertest

import "testing"

const searchBox = ".flames input"

// The made-up report has 60 pool misses: 30 under main.handle0 at shop.go:10, and 3 under main.handle1 at shop.go:20.
func (b *tab) showPoolMisses() {
	b.Helper()
	b.show(plainResults()["report"])
	b.click(`.flames [name="Pool misses"]`)
	b.expect(".detail", "60, 100%")
}

func TestAFlameGraphZooms(t *testing.T) {
	const full = `Math.abs(one(".frame.yours").offsetWidth - one(".graph").clientWidth) < 2`
	inBrowsers(t, func(b *tab) {
		b.showPoolMisses()
		b.click(".frame.yours")
		b.check(full)
		b.press(".graph", escape)
		b.check("!(" + full + ")")
		b.press(".graph", arrowDown+enter)
		b.check(full)
		b.expect(".detail", "main.handle0")
		b.press(".graph", escape)
		b.touch([]object{b.moveTo(".frame.yours", 0.5), down, up})
		b.await(full)
	})
}

func TestFlameSearch(t *testing.T) {
	inBrowsers(t, func(b *tab) {
		b.showPoolMisses()
		search := func(text, want string) {
			b.Helper()
			// Typing each key would draw the graph once for each.
			eval[any](b, `one("`+searchBox+`").value = "`+text+`", one("`+searchBox+`").dispatchEvent(new Event("input"))`)
			if got := b.text(".flames output"); got != want {
				b.Errorf("%s: got %q, want %q", text, got, want)
			}
		}
		search("HANDLE0", "Matched 30, 50%")
		b.check(`all(".frame.match").length === 1`)
		search("main.handle0:10", "Matched 30, 50%")
		search("main.handle0:20", "No match")
		search("shop.go:10", "Matched 30, 50%") // and not lines 100 and 110
		search("shop.go:", "Matched 60, 100%")
		search("./shop.go:20:7", "Matched 3, 5%")
		search("/home/me/shop/shop.go:20 +0x1d", "Matched 3, 5%")
		search("malloc.go:1", "Matched 60, 100%, at any line: only your own code is told apart by line")

		b.click(".frame.yours")
		search("mallocgc", "Matched 30, 100% of this view")
		search("handle1", "No match in this view")
	})
}
