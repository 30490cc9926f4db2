//go:build linux

// Alone runs a server with GOTOLL=1 under a steady load. It prints the server's memory as it goes, and holds
// windows that `gotoll attach --pid` takes against `gotoll run` under the same load. It needs Linux.
//
//	go run ./benchmarks/alone [-minutes 30]
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

const (
	address = "127.0.0.1:8431"
	url     = "http://" + address + "/search?term=topic&north=on&south=on&west=on"
	rate    = 200 // requests per second
	every   = 3 * time.Minute
)

func main() {
	minutes := flag.Int("minutes", 30, "the length of the load")
	flag.Parse()
	dir, gotoll := harness.Start()
	defer os.RemoveAll(dir)
	const source = "examples/newssearch"
	executable, result := filepath.Join(dir, "server"), filepath.Join(dir, "report.json")
	harness.Run(source, gotoll, "build", "-o", executable, ".")
	perRequest := func(verb string, args ...string) string {
		harness.Run(source, append([]string{gotoll, verb, "--out", result}, args...)...)
		var r report.Report
		harness.ReadJSON(result, &r)
		m := r.Subjects[0].Metrics
		each := func(name metric.Name) float64 { return m.Of(name) / m.Of(metric.RequestCount) }
		return fmt.Sprintf("%8.0f  %7.0f  %7.1f  %10.2f  %6.0f  %s", m.Of(metric.RequestCount), each(metric.AllocBytes), each(metric.AllocObjects),
			each(metric.GoroutineCreated), 1e6*each(metric.ProcessCPU), r.Subjects[0].Findings[0].Rule)
	}
	fmt.Println("minute  resident MiB  counters MiB  requests    bytes  objects  goroutines  CPU µs  first finding")
	fmt.Printf("%-34s  %s\n", "gotoll run", perRequest("run", "--load", url, "--rate", fmt.Sprint(rate), "--duration", "20s", executable, "-addr", address))

	server := exec.Command(executable, "-addr", address)
	server.Dir, server.Env = source, append(os.Environ(), "GOTOLL=1")
	harness.Check(server.Start())
	defer server.Process.Kill()
	time.Sleep(time.Second)
	length, began, pid := time.Duration(*minutes)*time.Minute, time.Now(), fmt.Sprint(server.Process.Pid)
	served := make(chan vegeta.Metrics)
	go func() {
		var m vegeta.Metrics
		for r := range vegeta.NewAttacker().Attack(vegeta.NewStaticTargeter(vegeta.Target{Method: "GET", URL: url}), vegeta.Rate{Freq: rate, Per: time.Second}, length, "") {
			m.Add(r)
		}
		m.Close()
		served <- m
	}()
	for at := every; at <= length; at += every {
		time.Sleep(time.Until(began.Add(at - 30*time.Second)))
		window := perRequest("attach", "--pid", pid, "--seconds", "20")
		fmt.Printf("%6.0f  %12.1f  %12.2f  %s\n", at.Minutes(), residentMiB(pid), countersMiB(pid), window)
	}
	m := <-served
	fmt.Printf("%d requests, of which %.3f%% succeeded\n", m.Requests, 100*m.Success)
}

func residentMiB(pid string) float64 {
	status, err := os.ReadFile("/proc/" + pid + "/status")
	harness.Check(err)
	_, rest, _ := strings.Cut(string(status), "VmRSS:")
	var kib float64
	fmt.Sscan(rest, &kib)
	return kib / 1024
}

func countersMiB(pid string) float64 {
	var file syscall.Stat_t
	harness.Check(syscall.Stat("/proc/"+pid+"/fd/100", &file))
	return float64(file.Blocks) * 512 / (1 << 20)
}
