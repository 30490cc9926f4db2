// Gc-service measures a news search under load, before and after a fix to its
// allocation. The load comes over loopback from a second process, which is this
// program again, so that the collector sees only the server's garbage.
package main

import (
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"gotoll/internal/workflow/lab/programs/harness"
)

var (
	requests = flag.Int("requests", 10000, "requests to measure")
	address  = flag.String("address", "", "for the client: where the server listens")
)

func main() {
	harness.Main(map[string]func(){
		"before": func() { serve(searchFolding) },
		"after":  func() { serve(searchFolded) },
		"client": client,
	})
}

// A reading is the server's state when the client asks for one.
type reading struct {
	*runtime.MemStats
	at time.Time
}

func serve(search searcher) {
	var mu sync.Mutex
	var readings []reading
	http.Handle("/search", newSite(search))
	http.HandleFunc("/reading", func(http.ResponseWriter, *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		readings = append(readings, reading{harness.Memory(), time.Now()})
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(err)
	go func() { harness.Check(http.Serve(listener, nil)) }()

	self, err := os.Executable()
	harness.Check(err)
	load := exec.Command(self, "-requests", fmt.Sprint(*requests), "-address", listener.Addr().String(), "client")
	load.Env, load.Stderr = append(os.Environ(), "GOGC=400"), os.Stderr
	harness.Check(load.Run())

	mu.Lock()
	first, last, n := readings[0], readings[1], float64(*requests)
	harness.Report("requests", n)
	harness.Report("rate", n/last.at.Sub(first.at).Seconds())
	harness.Report("cycles", float64(last.NumGC-first.NumGC))
	harness.Report("bytes", float64(last.TotalAlloc-first.TotalAlloc)/n)
}
