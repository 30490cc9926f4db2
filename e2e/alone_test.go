//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// serveAlone starts a server with some words before it, such as env's, and keeps sending it requests from four clients.
func serveAlone(t *testing.T, words ...string) (pid string) {
	address := freeAddress(t)
	server := exec.Command(words[0], append(words[1:], address, "lock")...)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		server.Process.Kill()
		server.Wait()
	})
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 4}}
	get := func() bool {
		response, err := client.Get("http://" + address + "/items/7")
		if err == nil {
			io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
		return err == nil
	}
	await(t, "the server answered", get)
	for range 4 {
		go func() {
			for n := 0; n < 20_000 && get(); n++ {
				time.Sleep(time.Millisecond)
			}
		}()
	}
	return strconv.Itoa(server.Process.Pid)
}

func TestKnownWindowsOfAProcessAlone(t *testing.T) {
	if *qemu {
		t.Skip("the emulator would be the process")
	}
	pid := serveAlone(t, "env", "GOTOLL=1", latencyProgram())
	recording, elsewhere := filepath.Join(t.TempDir(), "window.toll"), t.TempDir()
	for window := range 2 {
		m := measure(t, elsewhere, "attach", "--pid", pid, "--seconds", "2", "--record", recording)
		// net/http starts one goroutine for each request, so a window that held some of the last would have too many.
		requests, goroutines := m.Metrics.Of(metric.RequestCount), m.Metrics.Of(metric.GoroutineCreated)
		if requests < 20 || goroutines < requests-8 || goroutines > requests+8 || m.Metrics.Of(metric.ProcessWall) > 4 {
			t.Errorf("window %d has %v requests and %v goroutines in %v s", window, requests, goroutines, m.Metrics.Of(metric.ProcessWall))
		}
		if first := firstPart(m.Tail); position(first.At) != marked(t, latencyDir, "lock") || first.At.Source != "" {
			t.Errorf("in window %d, the tail's first part is %+v", window, first)
		}
	}
	descriptors, _ := filepath.Glob("/proc/" + pid + "/fd/*")
	for _, path := range descriptors {
		name, _ := os.Readlink(path)
		if info, err := os.Stat(path); strings.Contains(name, "gotoll") && (err != nil || info.Mode().Perm() != 0o600 || !strings.HasSuffix(name, "(deleted)")) {
			t.Errorf("the counters are in %s, with %v (%v)", name, info.Mode(), err)
		}
	}

	tree := filepath.Join(t.TempDir(), "tree")
	os.CopyFS(tree, os.DirFS(latencyDir))
	lockFinding := func() (measured, report.Finding) {
		m := measure(t, tree, "report", recording)
		for _, f := range m.Findings {
			if f.Rule == "lock-contention" {
				return m, f
			}
		}
		t.Fatalf("the findings are %+v", m.Findings)
		panic("unreachable")
	}
	// Only the source shows that the lock is held across a sleep.
	if _, f := lockFinding(); !strings.Contains(f.At.Source, "@lock") || f.Remedy != "unlock-before-waiting" {
		t.Errorf("in its tree, the finding is %s at %+v", f.Remedy, f.At)
	}
	os.WriteFile(filepath.Join(tree, "new.go"), []byte("package main\n"), 0o666)
	if m, f := lockFinding(); f.At.Source != "" || !m.says("another revision") {
		t.Errorf("in another revision, the finding is at %+v, with the notes %q", f.At, m.Caveats)
	}
}

func TestAttachSaysWhyAProcessHasNoCounters(t *testing.T) {
	t.Parallel()
	noRoom := []string{"sh", "-c", `ulimit -f 100; GOTOLL=1 exec "$@"`, "sh", latencyProgram()} // which must serve as usual
	for pid, cause := range map[string]string{
		serveAlone(t, latencyProgram()): "start it with GOTOLL=1", serveAlone(t, noRoom...): "does not count by itself",
		fmt.Sprint(os.Getpid()): "build it with `gotoll build`", "2000000000": "no such process",
	} {
		cmd := command(".", "gotoll", "attach", "--pid", pid)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), cause) {
			t.Errorf("%v: %s\nwant: %s", cmd.ProcessState, out, cause)
		}
	}
}
