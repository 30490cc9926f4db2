// Slow-requests serves itself requests, of which every twentieth sleeps. It is apart from
// the other faults, whose heaps net/http would change.
package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"time"
)

func main() {
	served, nap := 0, 30*time.Millisecond
	if near := len(os.Args) > 2; near {
		nap /= 10
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /orders", func(http.ResponseWriter, *http.Request) {
		if served++; served%20 == 0 {
			time.Sleep(nap) // @slow-requests
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	for range 200 {
		if answer, err := http.Get(server.URL + "/orders"); err == nil {
			answer.Body.Close()
		}
	}
}
