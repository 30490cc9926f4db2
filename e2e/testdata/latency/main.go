// Latency is a server with one known cause of slow requests, which its second argument names.
// The line of each cause is marked with @ and that name.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"runtime/trace"
	"sync/atomic"
	"syscall"
)

var causes = map[string]func() http.HandlerFunc{
	"healthy": healthy, "lock": lock, "semaphore": semaphore, "upstream": upstream, "sleep": sleep, "syscall": blockingCall,
	"work": work, "assists": assists, "cores": cores, "trips": trips, "fan-out": fanOut, "workers": workers,
}

func main() {
	if batch := batches[os.Args[1]]; batch != nil {
		if path := os.Getenv("TRACE"); path != "" {
			file, _ := os.Create(path)
			trace.Start(file)
			defer trace.Stop()
		}
		batch()
		return
	}
	listener, err := net.Listen("tcp", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /items/{id}", causes[os.Args[2]]())
	mux.Handle("GET /health", healthy())
	server := httptest.NewUnstartedServer(mux)
	server.Listener = listener
	switch os.Getenv("SERVE") {
	case "http2":
		server.EnableHTTP2 = true
		server.StartTLS()
	case "unrouted":
		server.Config.Handler = healthy()
		fallthrough
	default:
		server.Start()
	}
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	<-ctx.Done()
}

func healthy() http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, "ok") }
}

// every returns a function that reports true at each nth call.
func every(n int64) func() bool {
	var calls atomic.Int64
	return func() bool { return calls.Add(1)%n == 0 }
}
