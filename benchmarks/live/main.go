// Live measures what a watched page costs the program: examples/yaml runs in
// shuffled pairs, once without --http and once with its page fetched ten times a second.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

func main() {
	pairs := flag.Int("pairs", 10, "pairs of runs")
	flag.Parse()
	dir, gotoll := harness.Start()
	defer os.RemoveAll(dir)
	program, out := filepath.Join(dir, "yaml"), filepath.Join(dir, "report.json")
	harness.Run("examples/yaml", gotoll, "build", "-o", program, ".")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	free.Close()
	address := free.Addr().String()
	go watch("http://" + address)

	measure := func(serveAt string) metric.Set {
		harness.Run("examples/yaml", gotoll, "run", "--http="+serveAt, "--out", out, program, "-n", "80000")
		var r report.Report
		data, err := os.ReadFile(out)
		if err == nil {
			err = json.Unmarshal(data, &r)
		}
		if err != nil {
			log.Fatal(err)
		}
		return r.Subjects[0].Metrics
	}

	ratios := map[metric.Name][]float64{}
	names := []metric.Name{metric.ProcessCPU, metric.ProcessWall, metric.GCCycles, metric.AllocBytes}
	for range *pairs {
		var watched, unwatched metric.Set
		if rand.IntN(2) == 0 {
			watched = measure(address)
			unwatched = measure("")
		} else {
			unwatched = measure("")
			watched = measure(address)
		}
		for _, name := range names {
			ratios[name] = append(ratios[name], watched.Of(name)/unwatched.Of(name))
		}
	}
	for _, name := range names {
		fmt.Printf("%-14s watched over unwatched: %s\n", name, harness.Median(ratios[name]))
	}
}

// watch fetches a page for ever, as an open browser does. Nothing answers during an unwatched run.
func watch(url string) {
	for range time.Tick(100 * time.Millisecond) {
		if response, err := http.Get(url); err == nil {
			io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
	}
}
