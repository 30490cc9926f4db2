// Package browsertest opens gotoll's pages in headless browsers, and uses them as a reader would.
// Its tests run only in the browsers that -browsers names. Each browser starts once, for all of them.
package browsertest

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"gotoll/internal/cli"
)

var browserNames = flag.String("browsers", "", "run in these, with commas between: chromium (needs chromedriver), firefox")

var (
	browsers []*browser
	dir      string // for the browsers' profiles and temporary files
)

// asGotoll in the environment makes the test binary act as gotoll, which saves building it.
const asGotoll = "BROWSERTEST_AS_GOTOLL"

func TestMain(m *testing.M) {
	if os.Getenv(asGotoll) != "" {
		os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	flag.Parse()
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	dir, err = os.MkdirTemp("", "browsertest")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var starts errgroup.Group
	for name := range strings.FieldsFuncSeq(*browserNames, func(r rune) bool { return r == ',' }) {
		b := &browser{name: name}
		browsers = append(browsers, b)
		starts.Go(b.start)
		defer b.stop()
	}
	if err := starts.Wait(); err != nil {
		return err
	}
	m.Run()
	return nil
}

// A browser is a running Chromium or Firefox, with the one tab that the tests take turns in.
// It can reach nothing but loopback. Chromium's system theme is light and Firefox's dark.
type browser struct {
	*session
	name    string
	process *exec.Cmd
	context string // the tab's id
}

func (b *browser) start() error {
	var err error
	switch b.name {
	case "chromium":
		err = b.startChromium()
	case "firefox":
		err = b.startFirefox()
	default:
		err = errors.New("-browsers takes chromium and firefox")
	}
	if err == nil {
		err = b.openTab()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", b.name, err)
	}
	return nil
}

func (b *browser) startChromium() error {
	b.process = exec.Command("chromedriver", "--port=0")
	port, err := b.launch(`started successfully on port (\d+)`)
	if err != nil {
		return err
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-dev-shm-usage", "--user-data-dir=" + filepath.Join(dir, b.name),
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-component-update",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root with one
	}
	b.session, err = connect("ws://127.0.0.1:"+port+"/session", object{"goog:chromeOptions": object{"args": args}})
	return err
}

const firefoxSettings = `
user_pref("network.proxy.type", 0);
user_pref("network.dns.disabled", true);
user_pref("layout.css.prefers-color-scheme.content-override", 0);
user_pref("fission.autostart", false);
`

func (b *browser) startFirefox() error {
	profile := filepath.Join(dir, b.name)
	if err := os.Mkdir(profile, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxSettings), 0o600); err != nil {
		return err
	}
	b.process = exec.Command("firefox", "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0")
	port, err := b.launch(`WebDriver BiDi listening on ws://127\.0\.0\.1:(\d+)`)
	if err != nil {
		return err
	}
	b.session, err = connect("ws://127.0.0.1:"+port+"/session", object{})
	return err
}

// launch starts the browser's process, and returns the port that it announces.
func (b *browser) launch(announcement string) (port string, err error) {
	b.process.Env = append(os.Environ(), "TMPDIR="+dir)
	output, err := b.process.StdoutPipe()
	if err != nil {
		return "", err
	}
	b.process.Stderr = b.process.Stdout
	if err := b.process.Start(); err != nil {
		return "", err
	}
	pattern := regexp.MustCompile(announcement)
	var said strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if match := pattern.FindStringSubmatch(lines.Text()); match != nil {
			go io.Copy(io.Discard, output)
			return match[1], nil
		}
		fmt.Fprintln(&said, lines.Text())
	}
	return "", fmt.Errorf("it ended with:\n%s", &said)
}

func (b *browser) openTab() error {
	var created struct{ Context string }
	if err := b.call("browsingContext.create", object{"type": "tab"}, &created); err != nil {
		return err
	}
	b.context = created.Context
	const logViolations = `() => addEventListener("securitypolicyviolation", (e) => console.error("blocked", e.blockedURI))`
	tab := []string{b.context}
	events := []string{"log.entryAdded", "network.beforeRequestSent"}
	return errors.Join(
		b.call("session.subscribe", object{"events": events, "contexts": tab}, nil),
		b.call("script.addPreloadScript", object{"functionDeclaration": logViolations, "contexts": tab}, nil),
	)
}

func (b *browser) stop() {
	if b.process == nil || b.process.Process == nil {
		return
	}
	switch {
	case b.session == nil:
		b.process.Process.Kill()
	case b.name == "chromium":
		// The driver has ended the browser by the time that it answers.
		b.call("session.end", object{}, nil)
		b.process.Process.Kill()
	default:
		b.call("browser.close", object{}, nil)
		defer time.AfterFunc(*patience, func() { b.process.Process.Kill() }).Stop()
	}
	b.process.Wait()
}

func needBrowsers(t *testing.T) {
	if len(browsers) == 0 {
		t.Skip("give -browsers chromium,firefox")
	}
}

// inBrowsers runs a test in each browser, at the same time.
func inBrowsers(t *testing.T, test func(b *tab)) {
	needBrowsers(t)
	for _, b := range browsers {
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			test(newTab(t, b))
		})
	}
}
