package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"gotoll/internal/core/metric"
)

// A watched is a running gotoll whose live page a test fetches.
type watched struct {
	t      *testing.T
	cmd    *exec.Cmd
	url    string
	input  io.WriteCloser
	output *bufio.Reader
}

// serving returns a gotoll command with --http, in the folder of the program "watched".
func serving(t *testing.T, verb string, args ...string) *exec.Cmd {
	words := []string{"gotoll", verb, "--http", "0", "--out", filepath.Join(t.TempDir(), "out")}
	return command("testdata/watched", append(words, args...)...)
}

func watch(t *testing.T, cmd *exec.Cmd) *watched {
	w := &watched{t: t, cmd: cmd}
	w.input, _ = w.cmd.StdinPipe()
	stdout, _ := w.cmd.StdoutPipe()
	stderr, _ := w.cmd.StderrPipe()
	if err := w.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.cmd.Process.Kill() })
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	w.url = regexp.MustCompile(`http://\S+`).FindString(line)
	w.output = bufio.NewReader(stdout)
	return w
}

// await fetches the page until it matches a pattern, while it is live or once it is final.
func (w *watched) await(pattern string, live bool) {
	w.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		response, err := http.Get(w.url)
		if err != nil {
			w.t.Fatalf("no page had %s: %v", pattern, err)
		}
		page, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if bytes.Contains(page, []byte(`"main" data-live`)) == live && regexp.MustCompile(pattern).Match(page) {
			return
		}
	}
	w.t.Fatalf("no page had %s", pattern)
}

// download saves the recording that the page offers.
func (w *watched) download() (path string) {
	w.await(`href="/?recording.toll"`, true)
	response, err := http.Get(strings.TrimSuffix(w.url, "/") + "/recording.toll")
	if err != nil {
		w.t.Fatal(err)
	}
	defer response.Body.Close()
	recording, _ := io.ReadAll(response.Body)
	path = filepath.Join(w.t.TempDir(), "so-far.toll")
	os.WriteFile(path, recording, 0o600)
	return path
}

func TestLivePages(t *testing.T) {
	t.Parallel()
	run := watch(t, serving(t, "run", "."))
	address, _ := run.output.ReadString('\n')
	fmt.Fprint(run.input, "\n\n\n")
	run.await(`(?s)GC cycles</dt><dd>3<.*runtime\.GC\(\)`, true)
	if m := measure(t, t.TempDir(), "report", run.download()); m.Metrics.Of(metric.GCCycles) != 3 {
		t.Errorf("the recording so far has %v cycles", m.Metrics.Of(metric.GCCycles))
	}

	attach := watch(t, serving(t, "attach", "--seconds", "300", "--trace-seconds", "1", strings.TrimSpace(address)))
	attach.await(`(execution trace|CPU profile) \(\d`, true)
	attach.cmd.Process.Signal(os.Interrupt)
	attach.await(`(?s)There is no report.*stopped by signal`, false)
	attach.cmd.Wait()

	fmt.Fprint(run.input, "\n\n")
	run.input.Close()
	run.await(`GC cycles</dt><dd>5<`, false)
	if err := run.cmd.Wait(); err != nil {
		t.Errorf("gotoll should end by itself: %v", err)
	}
}

func TestACompileErrorEndsTheLivePage(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	realGo, err := exec.LookPath("go")
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"go.mod":  "module broken\n\ngo 1.24\n",
		"main.go": "package main\n\nfunc main() { missing() }\n",
		// This go command waits for the file "open", so that the page is open before the build fails.
		"go": fmt.Sprintf("#!/bin/sh\nuntil [ -e '%s/open' ]; do sleep 0.1; done\nexec '%s' \"$@\"\n", dir, realGo),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	cmd := serving(t, "run", ".")
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	run := watch(t, cmd)
	run.await(`being built`, true)
	if err := os.WriteFile(filepath.Join(dir, "open"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	run.await(`(?s)There is no report.*main\.go:3:15: undefined: missing`, false)
	cmd.Wait()
	if status := cmd.ProcessState.ExitCode(); status != 2 {
		t.Errorf("gotoll ended with status %d", status)
	}
}
