// Package live is the web server behind --http. It serves one page, which package html has
// written and which may change while a measurement goes on. It answers nothing but GET and
// HEAD of / and of the recording, and opens no file.
package live

import (
	"bytes"
	"cmp"
	"context"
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
	// pollTime is how long a request for /?wait is held, unless the final page comes sooner. An open page
	// always has one under way, so it gets the final page even in a hidden tab, whose timers a browser slows.
	pollTime = time.Second
	// patience is how long Close waits for a browser that was watching to ask again.
	patience = 3 * time.Second
)

// A Server serves the latest version of a page: the first, then those of Follow, and at last that of Finish.
type Server struct {
	URL string
	// Exposed says that other machines can reach it.
	Exposed bool

	http        http.Server
	names       []string      // that a Host header may have, beside addresses
	finished    chan struct{} // closed by Finish
	fetched     chan struct{} // closed once someone has the final page
	markFetched func()

	drawing  sync.Mutex // held for a whole draw, and guards nextDraw
	nextDraw time.Time

	mu      sync.Mutex // guards the rest
	draw    func() []byte
	record  func() ([]byte, error)
	page    []byte
	final   bool
	watched bool // someone has asked for the page
}

// Listen starts to serve a first page. An address without a host is on loopback.
func Listen(address string, first []byte) (*Server, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return nil, errors.New("give a port, such as 8080, or a host and a port, such as localhost:8080; port 0 picks a free one")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address, or port 0 for a free one", err)
	}
	bound := listener.Addr().(*net.TCPAddr)
	s := &Server{
		URL:      "http://" + bound.String() + "/",
		Exposed:  !bound.IP.IsLoopback(),
		names:    []string{"localhost", host},
		finished: make(chan struct{}),
		fetched:  make(chan struct{}),
		page:     first,
	}
	if bound.IP.IsUnspecified() {
		machine, _ := os.Hostname()
		s.URL = fmt.Sprintf("http://localhost:%d/", bound.Port)
		s.names = append(s.names, machine)
	}
	s.markFetched = sync.OnceFunc(func() { close(s.fetched) })
	s.http = http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
	go s.http.Serve(listener)
	return s, nil
}

// Follow has draw make the page from now on, but only when someone asks for it. A nil page keeps the one before.
func (s *Server) Follow(draw func() []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draw = draw
}

// RecordingName is the path of the download, from the page.
const RecordingName = "recording.toll"

// Offer has record make the recording so far, whenever someone asks for it. It returns nil while there is none.
func (s *Server) Offer(record func() ([]byte, error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record = record
}

func (s *Server) serveRecording(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	record := s.record
	s.mu.Unlock()
	var content []byte
	var err error
	if record != nil {
		s.drawing.Lock() // one at a time, as each takes CPU from the measured program
		content, err = record()
		s.drawing.Unlock()
	}
	switch {
	case err != nil:
		http.Error(w, "the recording cannot be made: "+err.Error(), http.StatusInternalServerError)
	case content == nil:
		http.Error(w, "nothing has been recorded yet", http.StatusServiceUnavailable)
	default:
		w.Header().Set("Content-Type", "application/zip")
		w.Header().Set("Content-Disposition", `attachment; filename="`+RecordingName+`"`)
		w.Header().Set("Cache-Control", "no-store")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}

// Finish sets the final page. Only its first call counts.
func (s *Server) Finish(page []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.final {
		s.page, s.final = page, true
		close(s.finished)
	}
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
	// Other tabs may still be reading it.
	ctx, cancel := context.WithTimeout(context.Background(), pollTime)
	defer cancel()
	s.http.Shutdown(ctx)
	s.http.Close()
}

// refresh draws a new page, if there can be one and the server has rested.
func (s *Server) refresh() {
	s.drawing.Lock()
	defer s.drawing.Unlock()
	s.mu.Lock()
	draw, final := s.draw, s.final
	s.mu.Unlock()
	began := time.Now()
	if draw == nil || final || began.Before(s.nextDraw) {
		return
	}
	before, _ := cpuUsed()
	page := draw()
	cost := time.Since(began)
	if after, known := cpuUsed(); known {
		cost = after - before // a busy machine makes a draw slower, but it uses no more CPU
	}
	s.nextDraw = time.Now().Add(max(restFactor*cost, leastRest))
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
	if net.ParseIP(host) != nil {
		return true
	}
	return host != "" && slices.ContainsFunc(s.names, func(name string) bool { return strings.EqualFold(name, host) })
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
	case r.URL.Path == "/"+RecordingName:
		s.serveRecording(w, r)
		return
	case r.URL.Path != "/":
		http.NotFound(w, r)
		return
	}
	if r.URL.Query().Has("wait") {
		select {
		case <-s.finished:
		case <-time.After(pollTime):
		case <-r.Context().Done():
			return
		}
	}
	s.refresh()
	s.mu.Lock()
	page, final := s.page, s.final
	s.watched = true
	s.mu.Unlock()

	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	header.Set("ETag", fmt.Sprintf(`"%x"`, crc32.ChecksumIEEE(page)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(page))
	if final && http.NewResponseController(w).Flush() == nil {
		s.markFetched()
	}
}
