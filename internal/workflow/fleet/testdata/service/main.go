// Service holds a known heap, allocates at a known rate, and serves
// client_golang's default metrics at /default, all of the runtime's at /all, and OpenTelemetry's at /otel.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	otelruntime "go.opentelemetry.io/contrib/instrumentation/runtime"
	exporter "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"
)

type node struct {
	left, right *node
	_           [48]byte
}

// tree returns 64<<depth bytes, less one node.
func tree(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{left: tree(depth - 1), right: tree(depth - 1)}
}

var garbage []byte

func openTelemetry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	reader, err := exporter.New(exporter.WithRegisterer(registry))
	if err == nil {
		provider := metric.NewMeterProvider(metric.WithReader(reader))
		err = otelruntime.Start(otelruntime.WithMeterProvider(provider), otelruntime.WithMinimumReadMemStatsInterval(time.Millisecond))
	}
	if err != nil {
		log.Fatal(err)
	}
	return registry
}

func main() {
	live := flag.Int("live", 0, "MiB to hold in small objects")
	rate := flag.Int("rate", 0, "MiB to allocate each second")
	parked := flag.Int("goroutines", 0, "goroutines to park")
	flag.Parse()

	var held []*node
	for range *live {
		held = append(held, tree(14))
	}
	for range *parked {
		go func() { select {} }()
	}
	go func() {
		const piece = 16 << 10
		for began, made := time.Now(), 0.0; ; time.Sleep(5 * time.Millisecond) {
			for ; made < time.Since(began).Seconds()*float64(*rate<<20); made += piece {
				garbage = make([]byte, piece)
			}
		}
	}()

	all := prometheus.NewRegistry()
	all.MustRegister(collectors.NewGoCollector(collectors.WithGoCollectorRuntimeMetrics(collectors.MetricsAll)), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	options := promhttp.HandlerOpts{DisableCompression: true}
	http.Handle("/all", promhttp.HandlerFor(all, options))
	http.Handle("/default", promhttp.HandlerFor(prometheus.DefaultGatherer, options))
	http.Handle("/otel", promhttp.HandlerFor(openTelemetry(), options))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go http.Serve(listener, nil)
	fmt.Println(listener.Addr())
	io.Copy(io.Discard, os.Stdin) // it ends with the test
	runtime.KeepAlive(held)
}
