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
	go watch("http://" + free.Addr().String())

	ratios := map[metric.Name][]float64{}
	names := []metric.Name{metric.ProcessCPU, metric.ProcessWall, metric.GCCycles, metric.AllocBytes}
	for range *pairs {
		var sides [2]report.Report
		for _, side := range rand.Perm(2) {
			address := []string{"", free.Addr().String()}[side]
			harness.Run("examples/yaml", gotoll, "run", "--http="+address, "--out", out, program, "-n", "80000")
			data, _ := os.ReadFile(out)
			if err := json.Unmarshal(data, &sides[side]); err != nil {
				log.Fatal(err)
			}
		}
		for _, name := range names {
			ratios[name] = append(ratios[name], sides[1].Subjects[0].Metrics.Of(name)/sides[0].Subjects[0].Metrics.Of(name))
		}
	}
	for _, name := range names {
		fmt.Printf("%-14s watched over unwatched: %s\n", name, harness.Median(ratios[name]))
	}
}

func watch(url string) {
	for range time.Tick(100 * time.Millisecond) {
		if response, err := http.Get(url); err == nil {
			io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
	}
}
