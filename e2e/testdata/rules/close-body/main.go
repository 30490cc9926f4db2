// This fault is a program apart, so that the others build without net/http.
// It leaves the bodies of failed responses open; with a second argument it closes them.
package main

import (
	"log"
	"net/http"
	"net/http/httptest"
	"os"
)

func main() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close") // so that the server's side ends, as if it were elsewhere
		http.Error(w, "busy", http.StatusServiceUnavailable)
	}))
	for range 900 {
		resp, err := http.Get(server.URL) // @close-body
		if err != nil {
			log.Fatal(err)
		}
		if resp.StatusCode == http.StatusOK || len(os.Args) > 2 {
			resp.Body.Close()
		}
	}
}
