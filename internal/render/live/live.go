// Package live serves one page, which may change while a measurement goes on.
// It answers nothing but GET and HEAD of /, and opens no file.
package live

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// restFactor is how many times the CPU time of drawing a page the server rests before
	// it draws another. So it takes at most a twentieth of a core from the measured program.
	restFactor = 19
	leastRest  = 500 * time.Millisecond
	// patience is how long a browser that is watching may take to ask again.
	patience = 3 * time.Second
)

// A Server serves the latest page.
type Server struct {
	URL string
	// Exposed says that other machines can reach it.
	Exposed bool

	http    http.Server
	names   []string      // that a Host header may have, beside addresses
	fetched chan struct{} // closed once someone has the final page
	once    sync.Once

	drawing sync.Mutex // held for a whole draw, and guards rested
	rested  time.Time

	mu      sync.Mutex
	draw    func() []byte
	page    []byte
	final   bool
	watched bool
}

// Listen starts to serve a first page. An address without a host is on loopback.
func Listen(address string, first []byte) (*Server, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return nil, errors.New("give a port, such as 8080, or a host and a port, such as localhost:8080; port 0 picks a free one")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address, or port 0 for a free one", err)
	}
	bound := listener.Addr().(*net.TCPAddr)
	s := &Server{Exposed: !bound.IP.IsLoopback(), names: []string{"localhost", host}, page: first, fetched: make(chan struct{})}
	if s.URL = "http://" + bound.String() + "/"; bound.IP.IsUnspecified() {
		machine, _ := os.Hostname()
		s.URL, s.names = fmt.Sprintf("http://localhost:%d/", bound.Port), append(s.names, machine)
	}
	s.http.Handler, s.http.ReadHeaderTimeout, s.http.ErrorLog = s, 10*time.Second, log.New(io.Discard, "", 0)
	go s.http.Serve(listener)
	return s, nil
}

// Follow has draw make the page from now on, but only when someone asks for it. A nil page keeps the one before.
func (s *Server) Follow(draw func() []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draw = draw
}

// Finish sets the page for good.
func (s *Server) Finish(page []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.page, s.final, s.draw = page, true, nil
}

// Close stops the server, once a browser that was watching has had time to fetch the final page.
func (s *Server) Close() {
	s.mu.Lock()
	awaited := s.final && s.watched
	s.mu.Unlock()
	if awaited {
		select {
		case <-s.fetched:
		case <-time.After(patience):
		}
	}
	s.http.Close()
}

func (s *Server) refresh() {
	s.drawing.Lock()
	defer s.drawing.Unlock()
	s.mu.Lock()
	draw := s.draw
	s.mu.Unlock()
	began := time.Now()
	if draw == nil || began.Before(s.rested) {
		return
	}
	before, _ := cpuUsed()
	page := draw()
	cost := time.Since(began)
	if after, known := cpuUsed(); known {
		cost = after - before // a busy machine makes a draw slower, but no dearer
	}
	s.rested = time.Now().Add(max(restFactor*cost, leastRest))
	s.mu.Lock()
	defer s.mu.Unlock()
	if page != nil && !s.final {
		s.page = page
	}
}

// knows reports whether a Host header means this server. A site that points its own name
// at this machine, to read the page from a visitor's browser, sends that name.
func (s *Server) knows(header string) bool {
	host := (&url.URL{Host: header}).Hostname()
	return net.ParseIP(host) != nil || host != "" && slices.ContainsFunc(s.names, func(name string) bool { return strings.EqualFold(name, host) })
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case !s.knows(r.Host):
		http.Error(w, "gotoll does not answer to that name; use its address, or give the name in --http", http.StatusForbidden)
		return
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "the page is read-only", http.StatusMethodNotAllowed)
		return
	case r.URL.Path != "/":
		http.NotFound(w, r)
		return
	}
	s.refresh()
	s.mu.Lock()
	page, final := s.page, s.final
	s.watched = true
	s.mu.Unlock()
	for name, value := range map[string]string{
		"Content-Type": "text/html; charset=utf-8", "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY",
		"ETag": fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE(page)),
	} {
		w.Header().Set(name, value)
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(page))
	if final && http.NewResponseController(w).Flush() == nil {
		s.once.Do(func() { close(s.fetched) })
	}
}
