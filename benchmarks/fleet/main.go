// Fleet times `gotoll fleet` on a real Prometheus with an hour of backfilled
// samples, and counts its queries. Its peer fetches the same series whole, as a
// tool that aggregated for itself would have to.
//
//	go run ./benchmarks/fleet [-instances N] [-keep DIR]
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/workflow/fleet/promtest"
)

const (
	services = 100
	step     = 30 * time.Second
	rounds   = 3
)

// end keeps the hour inside one of Prometheus's two-hour blocks.
var end = time.Date(2026, 1, 1, 1, 30, 0, 0, time.UTC)

func main() {
	instances := flag.Int("instances", 5000, "instances to backfill")
	keep := flag.String("keep", "", "keep the samples in this `folder`, and use those already there")
	path := flag.String("prometheus", "prometheus", "the server's `executable`")
	flag.Parse()
	prometheus, err := promtest.Find(*path)
	harness.Check(err)
	dir, gotoll := harness.Start()
	defer os.RemoveAll(dir)
	if *keep != "" {
		dir = *keep
		harness.Check(os.MkdirAll(dir, 0o777))
	}

	var series []promtest.Series
	var allocation float64
	for i := range *instances {
		kind := float64(i % services)
		in := promtest.Instance{
			Labels: fmt.Sprintf(`job="service-%02d",instance="pod-%d"`, i%services, i),
			Live:   20 + 5*kind, Allocation: 400 - 3*kind, Cores: 2, Goroutines: 100 + 20*kind,
		}
		if i%2 == 0 {
			in.GCCores = 0.4 - kind/300
		}
		if i%7 == 0 {
			in.Lifetime = 1500
		}
		series = append(series, in.Series()...)
		allocation += in.Allocation * (1 << 20)
	}
	if _, err := os.Stat(filepath.Join(dir, "data")); err != nil {
		harness.Check(promtest.Backfill(dir, series, end, time.Hour, step))
	}
	address, stop, err := prometheus.Start(dir, "")
	harness.Check(err)
	defer stop()
	target, _ := url.Parse(address)
	var queries atomic.Int64
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		queries.Add(1)
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	defer counter.Close()

	ask := func(args ...string) (f report.Fleet, seconds float64) {
		queries.Store(0)
		began := time.Now()
		command := []string{gotoll, "fleet", "--format=json", "--at", end.Format(time.RFC3339), counter.URL}
		out, _ := harness.Run(".", append(command, args...)...)
		seconds = time.Since(began).Seconds()
		harness.Check(json.Unmarshal(out, &f))
		return f, seconds
	}
	fmt.Printf("%d instances, %d series, a sample each %v for an hour\n", *instances, len(series), step)
	for _, args := range [][]string{{"--selector", "instance=pod-1"}, {"--by", "instance"}} {
		f, seconds := ask(args...)
		fmt.Printf("%-28s %5d services, %d queries, %.2f s\n", fmt.Sprint(args), len(f.Services), queries.Load(), seconds)
	}
	var times, ratios []float64
	for range rounds {
		f, seconds := ask()
		var got float64
		for _, s := range f.Services {
			got += s.Metrics.Of(metric.AllocRate)
		}
		if math.Abs(got/allocation-1) > 0.001 {
			log.Printf("WRONG: the fleet allocates %g bytes a second, and gotoll says %g", allocation, got)
		}
		times, ratios = append(times, seconds), append(ratios, seconds/fetchWhole(address))
	}
	fmt.Printf("by job: %d queries, %s s; over the time to fetch the series whole: %s\n",
		queries.Load(), harness.Median(times), harness.Median(ratios))
}

// fetchWhole returns the seconds to download every sample, without parsing any.
func fetchWhole(address string) float64 {
	began := time.Now()
	for _, s := range (promtest.Instance{GCCores: 1}).Series() {
		query := url.Values{"query": {s.Name + "[1h]"}, "time": {end.Format(time.RFC3339)}}
		reply, err := http.PostForm(address+"/api/v1/query", query)
		harness.Check(err)
		io.Copy(io.Discard, reply.Body)
		reply.Body.Close()
	}
	return time.Since(began).Seconds()
}
