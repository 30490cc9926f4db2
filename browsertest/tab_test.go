package browsertest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// A tab is one test's use of a browser. The test fails if a page
// says anything on the console, or asks for any URL but its own.
type tab struct {
	testing.TB
	browser *browser
	opened  []string
}

func newTab(t testing.TB, browser *browser) *tab {
	b := &tab{TB: t, browser: browser}
	b.resize(1280, 1000)
	t.Cleanup(func() {
		b.navigate("about:blank")
		console, requests := browser.takeEvents()
		for _, message := range console {
			t.Errorf("the console has: %s", message)
		}
		for _, url := range requests {
			if !slices.Contains(b.opened, strings.TrimSuffix(url, "?wait")) {
				t.Errorf("the page asked for %s", url)
			}
		}
	})
	return b
}

// do runs a command on the tab.
func (b *tab) do(method string, params object) {
	b.Helper()
	params["context"] = b.browser.context
	if err := b.browser.call(method, params, nil); err != nil {
		b.Fatal(err)
	}
}

func (b *tab) resize(width, height int) {
	b.Helper()
	b.do("browsingContext.setViewport", object{"viewport": object{"width": width, "height": height}})
}

func (b *tab) navigate(url string) {
	b.Helper()
	b.opened = append(b.opened, url)
	b.do("browsingContext.navigate", object{"url": url, "wait": "complete"})
}

// open loads a page, and waits until its pictures are drawn.
func (b *tab) open(url string) {
	b.Helper()
	b.navigate(url)
	b.await(`"ready" in document.documentElement.dataset`)
}

// helpers are what the expressions of tests can call.
const helpers = `
	const all = (selector) => [...document.querySelectorAll(selector)];
	const one = (selector) => all(selector)[0];
	const text = (selector) => one(selector)?.textContent ?? "";
	const painted = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
`

// eval returns the value of a JavaScript expression, which may await.
func eval[T any](b *tab, expression string) (value T) {
	b.Helper()
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	err := b.browser.call("script.evaluate", object{
		"expression":   "(async () => {" + helpers + "return JSON.stringify((" + expression + ") ?? null)})()",
		"target":       object{"context": b.browser.context},
		"awaitPromise": true,
	}, &reply)
	if err == nil && reply.ExceptionDetails != nil {
		b.Fatalf("%s: %s", expression, reply.ExceptionDetails.Text)
	}
	if err == nil {
		err = json.Unmarshal([]byte(reply.Result.Value), &value)
	}
	if err != nil {
		b.Fatalf("%s: %v", expression, err)
	}
	return value
}

// await waits for an expression to be true.
func (b *tab) await(expression string) {
	b.Helper()
	began := time.Now()
	for !eval[bool](b, "Boolean("+expression+")") {
		if time.Since(began) > *patience {
			b.Fatalf("never true: %s", expression)
		}
		time.Sleep(min(10*time.Millisecond+time.Since(began)/4, time.Second))
	}
}

// check fails the test unless an expression is true now.
func (b *tab) check(expression string) {
	b.Helper()
	if !eval[bool](b, "Boolean("+expression+")") {
		b.Errorf("not true: %s", expression)
	}
}

func (b *tab) text(selector string) string {
	b.Helper()
	return eval[string](b, fmt.Sprintf("text(%q)", selector))
}

// expect fails the test unless an element now has each of some texts in it.
func (b *tab) expect(selector string, wanted ...string) {
	b.Helper()
	got := b.text(selector)
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			b.Errorf("%s lacks %q: %.500q", selector, want, got)
		}
	}
}

// moveTo scrolls to an element, and returns a pointer's move to a place in it, some share of the way across.
func (b *tab) moveTo(selector string, across float64) object {
	b.Helper()
	at := eval[[2]int](b, fmt.Sprintf(`await (async (find) => {
		find().scrollIntoView({block: "center"});
		await painted();
		const r = find().getBoundingClientRect();
		return [r.left + r.width * %v, r.top + r.height / 2].map(Math.round);
	})(() => one(%q))`, across, selector))
	return object{"type": "pointerMove", "x": at[0], "y": at[1]}
}

// The actions of a pointer, beside moveTo's.
var (
	down = object{"type": "pointerDown", "button": 0}
	up   = object{"type": "pointerUp", "button": 0}
)

func pointer(kind, id string, actions []object) object {
	return object{"type": "pointer", "id": id, "parameters": object{"pointerType": kind}, "actions": actions}
}

// perform runs the actions of some input devices, in step with each other.
func (b *tab) perform(devices ...object) {
	b.Helper()
	b.do("input.performActions", object{"actions": devices})
	eval[any](b, "await painted()")
}

func (b *tab) mouse(actions ...object) {
	b.Helper()
	b.perform(pointer("mouse", "mouse", actions))
}

// touch moves a finger for each list of actions.
func (b *tab) touch(fingers ...[]object) {
	b.Helper()
	var devices []object
	for i, actions := range fingers {
		devices = append(devices, pointer("touch", fmt.Sprint("finger", i), actions))
	}
	b.perform(devices...)
}

func (b *tab) click(selector string) {
	b.Helper()
	b.mouse(b.moveTo(selector, 0.5), down, up)
}

// WebDriver's codes for keys that type nothing.
const (
	enter      = "\uE006"
	escape     = "\uE00C"
	arrowRight = "\uE014"
	arrowDown  = "\uE015"
)

// press gives an element the focus, and presses some keys. They replace the text of an input.
func (b *tab) press(selector, keys string) {
	b.Helper()
	eval[any](b, fmt.Sprintf("one(%q).focus(), one(%[1]q).select?.()", selector))
	var actions []object
	for _, key := range keys {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	b.perform(object{"type": "key", "id": "keyboard", "actions": actions})
}
