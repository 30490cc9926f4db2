// Holders measures what --heap costs for large heaps: the time from the program's
// end to the report, in which all snapshots are analysed, and gotoll's own peak memory. It needs Linux.
//
//	go run ./benchmarks/holders
package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func main() {
	dir, gotoll := harness.Start()
	defer os.RemoveAll(dir)
	program, out := filepath.Join(dir, "heap"), filepath.Join(dir, "report.json")
	harness.Run(".", gotoll, "build", "-o", program, "./benchmarks/holders/heap")
	for _, objects := range []int{2_500_000, 5_000_000, 10_000_000} {
		var printed bytes.Buffer
		cmd := exec.Command(gotoll, "run", "--heap", "--out", out, program, strconv.Itoa(objects))
		cmd.Stdout = &printed
		peak := ownPeak(cmd)
		ended, err := strconv.ParseInt(strings.TrimSpace(printed.String()), 10, 64)
		harness.Check(err)
		took := time.Since(time.Unix(0, ended))

		var r report.Report
		harness.ReadJSON(out, &r)
		m := r.Subjects[0].Metrics
		live := m.Of(metric.HeapReachable)
		fmt.Printf("%s in %s objects: %.1f s; gotoll took %s, %.2f times the heap; the holders have %s of what the GC found live\n",
			unit.Bytes(live), unit.Count(float64(objects)), took.Seconds(), unit.Bytes(peak), peak/live,
			unit.Percent(m.Of(metric.HeapHeld)/m.Of(metric.GCLiveMax)))
	}
}

// ownPeak runs a command, and returns its peak resident bytes without those of its children.
func ownPeak(cmd *exec.Cmd) (peak float64) {
	harness.Check(cmd.Start())
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		var kib float64
		fmt.Sscan(rest, &kib)
		peak = max(peak, kib*1024)
		select {
		case err := <-done:
			harness.Check(err)
			return peak
		case <-time.After(10 * time.Millisecond):
		}
	}
}
