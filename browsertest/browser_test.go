// Package browsertest opens gotoll's pages in a headless Chromium. It is a module
// of its own, so that building gotoll needs none of this.
package browsertest

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

var (
	dir, gotoll string
	browser     context.Context
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	path := os.Getenv("CHROMIUM")
	if path == "" {
		if path, err = exec.LookPath("chromium"); err != nil {
			return fmt.Errorf("%w; install it, or give its path in CHROMIUM", err)
		}
	}
	if dir, err = os.MkdirTemp("", "pages"); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	gotoll = filepath.Join(dir, "gotoll")
	if err := atTop("go", "build", "-o", dir, ".", "./internal/fixture/write"); err != nil {
		return err
	}
	if err := atTop(filepath.Join(dir, "write"), dir); err != nil {
		return err
	}

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 1000),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	defer stop()
	browser, _ = chromedp.NewContext(allocator)
	defer chromedp.Cancel(browser)
	if err := chromedp.Do(browser, chromedp.Navigate("about:blank")); err != nil {
		return err
	}
	m.Run()
	return nil
}

// atTop runs a command at the top of the repository.
func atTop(words ...string) error {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = ".."
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%q: %w\n%s", words, err, out)
	}
	return nil
}

func file(name string) string { return "file://" + filepath.ToSlash(filepath.Join(dir, name+".html")) }

// A tab fails its test if the page says anything on the console, or asks for any URL but its own.
type tab struct {
	testing.TB
	ctx context.Context
	url string
}

func newTab(t testing.TB, url string) *tab {
	ctx, closeTab := chromedp.NewContext(browser)
	var listeners sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		listeners.Wait()
	})
	console, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	listeners.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			t.Errorf("the console has: %s", message.Text)
		}
	})
	listeners.Go(func() {
		for event, err := range requests {
			if err != nil {
				return
			}
			if asked := event.Request.URL; asked != url && !strings.HasPrefix(asked, "data:") {
				t.Errorf("the page asked for %s", asked)
			}
		}
	})
	return &tab{t, ctx, url}
}

func open(t testing.TB, url string) *tab { return newTab(t, url).load() }

func (b *tab) load() *tab {
	b.Helper()
	b.do(chromedp.Navigate(b.url))
	b.await(`"ready" in document.documentElement.dataset`)
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// helpers are what the expressions of tests can call.
const helpers = `const all = (s) => [...document.querySelectorAll(s)], one = (s) => all(s)[0], text = (s) => one(s)?.textContent ?? "";`

func eval[T any](b *tab, expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T]("(() => {"+helpers+"return "+expression+"})()", chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatalf("%s: %v", expression, err)
	}
	return value
}

// await waits for an expression to be true.
func (b *tab) await(expression string) {
	b.Helper()
	for deadline := time.Now().Add(30 * time.Second); !eval[bool](b, "Boolean("+expression+")"); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("never true: %s", expression)
		}
	}
}

func (b *tab) text(selector string) string { return eval[string](b, fmt.Sprintf("text(%q)", selector)) }

// point scrolls to an element, and returns a place in it, some share of the way across.
func (b *tab) point(selector string, across float64) (x, y float64) {
	b.Helper()
	p := eval[[2]float64](b, fmt.Sprintf(`(async (e) => {
		e.scrollIntoView({block: "center"});
		await new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted)));
		const r = e.getBoundingClientRect();
		return [r.left + r.width * %v, r.top + r.height / 2];
	})(one(%q))`, across, selector))
	return p[0], p[1]
}

func (b *tab) click(selector string) {
	b.Helper()
	b.do(chromedp.MouseClickXY(b.point(selector, 0.5)))
}

func (b *tab) press(selector, keys string) {
	b.Helper()
	b.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}
