package browsertest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// watch starts a gotoll command that serves its page, and opens that. It returns the command and its input.
func (b *tab) watch(folder, verb string, args ...string) (*exec.Cmd, io.WriteCloser) {
	b.Helper()
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	words := []string{verb, "--http", "0", "--out", filepath.Join(b.TempDir(), "out")}
	cmd := exec.CommandContext(b.Context(), self, append(words, args...)...)
	cmd.Dir = folder
	cmd.Env = append(os.Environ(), asGotoll+"=1")
	if os.Getenv("GOTOLL_CACHE") == "" {
		cmd.Env = append(cmd.Env, "GOTOLL_CACHE="+filepath.Join(dir, "cache"))
	}
	input, _ := cmd.StdinPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	b.open(regexp.MustCompile(`http://\S+`).FindString(line))
	return cmd, input
}

func TestAPipedLogIsLive(t *testing.T) {
	inBrowsers(t, func(b *tab) {
		cmd, input := b.watch(".", "report", "-")
		b.await(`text(".headline") === "Nothing to show yet" && text("#status") === "Live"`)
		for n := 1; n <= 20; n++ {
			io.WriteString(input, logLine(n, 0.02, "40->42->20"))
		}
		b.await(`text(".stats").includes("GC cycles20") && one(".chart canvas")`)
		input.Close()
		b.await(`text("#status") === "Finished"`)
		cmd.Process.Signal(os.Interrupt)
		if err := cmd.Wait(); err != nil {
			b.Errorf("after Ctrl-C: %v", err)
		}
	})
}

func TestAFailureEndsTheWait(t *testing.T) {
	inBrowsers(t, func(b *tab) {
		cmd, input := b.watch(".", "report", "-")
		fmt.Fprintln(input, "no log")
		input.Close()
		b.await(`text("#status") !== "Live"`)
		b.expect("main", "There is no report", "no GC lines")
		cmd.Wait()
		if cmd.ProcessState.ExitCode() != 2 {
			b.Errorf("gotoll ended with %v", cmd.ProcessState)
		}
	})
}

func TestARunGainsColumnsAndEndsWhilePaused(t *testing.T) {
	const lines = `#lines figure:first-of-type`
	inBrowsers(t, func(b *tab) {
		cmd, input := b.watch("testdata/staged", "run", ".")
		b.await(`one('` + lines + ` [name=Switches]') && one('.flames [name="Stack growth"]')`)
		b.check(`!one('[name="Pool misses"]')`)
		b.press(lines+" [name=Switches]", enter)
		b.press(`.flames [name="Stack growth"]`, enter)
		b.press(".graph", arrowDown+enter)

		fmt.Fprintln(input)
		b.await(`one('` + lines + ` [name="Pool misses"]') && one('.flames [name="Pool misses"]')`)
		stillChosen := func() {
			b.Helper()
			b.expect(lines+" th[aria-sort]", "Switches")
			b.expect(".flames [aria-pressed=true]", "Stack growth")
			b.check(`one(".frame.above")`)
		}
		stillChosen()

		b.press("#controls [name=Pause]", enter)
		input.Close()
		if err := cmd.Wait(); err != nil {
			b.Errorf("gotoll should end by itself: %v", err)
		}
		b.await(`text("#status") !== "Paused"`)
		b.expect("#status", "Finished; resume")
		b.check(`one("main[data-live]")`)
		b.press("#controls [name=Pause]", enter)
		b.await(`text("#status") === "Finished" && !one("main[data-live]")`)
		stillChosen()
	})
}
