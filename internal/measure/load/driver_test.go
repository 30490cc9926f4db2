package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func driver(t *testing.T, plan Plan) *Driver {
	t.Helper()
	d, err := New(plan)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	return d
}

func send(t *testing.T, plan Plan) Result {
	t.Helper()
	result, err := driver(t, plan).Send(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// A counter counts strings from many handlers at once.
type counter struct {
	sync.Mutex
	counts map[string]int
}

func (c *counter) add(key string) {
	c.Lock()
	defer c.Unlock()
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	c.counts[key]++
}

func (c *counter) all() map[string]int {
	c.Lock()
	defer c.Unlock()
	return maps.Clone(c.counts)
}

func TestExactCountOverKeptConnections(t *testing.T) {
	var peers counter
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) { peers.add(r.RemoteAddr) })
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	d := driver(t, Plan{URL: ":" + port, Requests: 503, Concurrency: 7, Warmup: "40"})
	warm, err := d.WarmUp(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	r, err := d.Send(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	served := 0
	for _, n := range peers.all() {
		served += n
	}
	if warm.Requests != 40 || r.Requests != 503 || r.Errors != 0 || served != 543 || len(peers.all()) > 7 {
		t.Errorf("served %d on %d connections; warm-up %+v; load %+v", served, len(peers.all()), warm, r)
	}
	if !(r.P50 <= r.P90 && r.P90 <= r.P99 && r.P99 <= r.Max && r.Max <= r.Elapsed && r.Rate > 0) {
		t.Errorf("figures out of order: %+v", r)
	}
}

func TestDurationEndsTheLoad(t *testing.T) {
	server := serve(t, func(http.ResponseWriter, *http.Request) { time.Sleep(10 * time.Millisecond) })
	r := send(t, Plan{URL: server.URL, Requests: 1000, Duration: 200 * time.Millisecond, Concurrency: 1})
	if r.Requests > 20 || r.Requests+r.Unsent != 1000 || r.Errors != 0 || r.Behind {
		t.Errorf("%+v", r)
	}
}

func TestRateSpacesRequests(t *testing.T) {
	server := serve(t, func(http.ResponseWriter, *http.Request) {})
	r := send(t, Plan{URL: server.URL, Rate: 100, Duration: 300 * time.Millisecond})
	if r.Requests != 30 || r.Elapsed < 290*time.Millisecond {
		t.Errorf("%+v, want 30 requests over at least 290 ms", r)
	}
}

func TestQueueingIsCounted(t *testing.T) {
	// All 50 requests fall due during one stall. Timed from the send, 49 would look quick.
	var stall sync.Once
	server := serve(t, func(http.ResponseWriter, *http.Request) {
		stall.Do(func() { time.Sleep(400 * time.Millisecond) })
	})
	r := send(t, Plan{URL: server.URL, Rate: 500, Requests: 50, Concurrency: 1})
	if r.Requests != 50 || r.P50 < 300*time.Millisecond || !r.Behind {
		t.Errorf("%+v, want a median over 300 ms, and Behind", r)
	}
}

func TestWhatIsSent(t *testing.T) {
	for name, c := range map[string]struct {
		plan Plan
		want map[string]int
	}{
		"flags": {
			Plan{Body: "@" + file(t, `{"a":1}`), Headers: []string{"x-tag: flag"}},
			map[string]int{`POST / ann flag application/json {"a":1}`: 4},
		},
		"http targets": {
			Plan{Headers: []string{"X-Tag: flag"}, Targets: file(t, "GET /a\r\n\r\nPUT /b\r\nx-tag: own\r\n@"+file(t, "text"))},
			map[string]int{"GET /a ann flag": 2, "PUT /b ann own text": 2},
		},
		"JSON targets": {
			Plan{Targets: file(t, `{"method":"GET","url":"/a"}`+"\n"+`{"method":"PUT","url":"/b","body":"dGV4dA=="}`)},
			map[string]int{"GET /a ann": 2, "PUT /b ann text": 2},
		},
	} {
		var seen counter
		server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			user, _, _ := r.BasicAuth()
			line := fmt.Sprintln(r.Method, r.URL, user, r.Header.Get("X-Tag"), r.Header.Get("Content-Type"), string(body))
			seen.add(strings.Join(strings.Fields(line), " "))
		})
		c.plan.URL, c.plan.Requests = "ann:pw@"+server.Listener.Addr().String(), 4
		send(t, c.plan)
		if !maps.Equal(seen.all(), c.want) {
			t.Errorf("%s: the server saw %v, want %v", name, seen.all(), c.want)
		}
	}
}

func TestFailuresAreTallied(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/busy":
			w.WriteHeader(http.StatusServiceUnavailable)
		case "/short":
			w.Header().Set("Content-Length", "9")
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		}
	})
	targets := file(t, "GET /\nGET /busy\nGET /busy\nGET /short\nGET /loop")
	r := send(t, Plan{URL: server.URL, Targets: targets, Requests: 10, Concurrency: 1})
	want := []Failure{{"status 503 Service Unavailable", 4}, {"connection closed before the answer ended", 2}, {"too many redirects", 2}}
	if r.Requests != 10 || r.Errors != 8 || !slices.Equal(r.Failures, want) {
		t.Errorf("%+v, want failures %v", r, want)
	}
}

func TestLoadStaysOnItsPort(t *testing.T) {
	var strays, arrivals atomic.Int64
	other := serve(t, func(http.ResponseWriter, *http.Request) { strays.Add(1) })
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, other.URL, http.StatusFound)
		case "/near":
			http.Redirect(w, r, "/", http.StatusFound)
		default:
			arrivals.Add(1)
		}
	})
	plan := Plan{URL: server.URL, Targets: file(t, "GET /away\nGET /near"), Requests: 6}
	if r := send(t, plan); r.Redirects != 3 || r.Errors != 0 || arrivals.Load() != 3 || strays.Load() != 0 {
		t.Errorf("%+v with %d followed and %d strays", r, arrivals.Load(), strays.Load())
	}
	d := driver(t, plan)
	if conn, err := d.dial(t.Context(), "tcp", other.Listener.Addr().String()); err == nil {
		conn.Close()
		t.Error("dialled another port")
	}
	if d.client.Transport.(*http.Transport).Proxy != nil {
		t.Error("a proxy may be used")
	}
}

func TestSelfSignedLoopback(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	if r := send(t, Plan{URL: server.URL, Requests: 3, Concurrency: 1}); r.Requests != 3 || r.Errors != 0 {
		t.Errorf("%+v", r)
	}
}

func TestDigest(t *testing.T) {
	digest := func(requests, concurrency int, a, b string) string {
		server := serve(t, func(w http.ResponseWriter, r *http.Request) {
			io.WriteString(w, map[string]string{"/a": a, "/b": b}[r.URL.Path])
		})
		return send(t, Plan{URL: server.URL, Targets: file(t, "GET /a\nGET /b"), Requests: requests, Concurrency: concurrency}).Digest
	}
	base := digest(2, 1, "x", "y")
	if got := digest(41, 8, "x", "y"); got != base || base == "" {
		t.Errorf("the same answers gave %q and %q", base, got)
	}
	if digest(2, 1, "x", "z") == base || digest(2, 1, "y", "x") == base {
		t.Error("different answers gave the same digest")
	}
	if got := digest(1, 1, "x", "y"); got != "" {
		t.Errorf("half of the targets gave %q", got)
	}
}

func TestServerDies(t *testing.T) {
	var served atomic.Int64
	server := httptest.NewUnstartedServer(nil)
	server.Config.Handler = http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if served.Add(1) == 50 {
			server.Config.Close()
		}
	})
	server.Start()
	t.Cleanup(server.Close)
	r, err := driver(t, Plan{URL: server.URL, Requests: 5000, Concurrency: 4}).Send(t.Context())
	if !errors.Is(err, ErrServerGone) || r.Errors == 0 || r.Requests > 100 {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestServerHangs(t *testing.T) {
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	r, err := driver(t, Plan{URL: server.URL, Requests: 100, Concurrency: 1, Timeout: 50 * time.Millisecond}).Send(t.Context())
	if !errors.Is(err, ErrServerGone) || r.Requests > 2 || r.Failures[0].Cause != "timeout" {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestCancelling(t *testing.T) {
	interrupted := errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel(interrupted)
		<-r.Context().Done()
	})
	r, err := driver(t, Plan{URL: server.URL, Rate: 0.1, Requests: 3}).Send(ctx)
	if err != interrupted || r.Requests != 0 || r.Errors != 0 {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestWaiting(t *testing.T) {
	server := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a probe sent a request") })
	d := driver(t, Plan{URL: server.URL})
	if err := d.Wait(t.Context(), time.Minute); err != nil || !d.Answers(t.Context()) {
		t.Errorf("a listening server does not answer: %v", err)
	}

	server.Close()
	if err := d.Wait(t.Context(), 30*time.Millisecond); err == nil || !strings.Contains(err.Error(), "nothing answered on "+d.Address()) {
		t.Errorf("after the limit: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := d.Wait(ctx, time.Minute); err != context.Canceled {
		t.Errorf("after cancelling: %v", err)
	}

	restarted := make(chan net.Listener)
	time.AfterFunc(30*time.Millisecond, func() {
		listener, _ := net.Listen("tcp", d.Address())
		restarted <- listener
	})
	err := d.Wait(t.Context(), 10*time.Second)
	if listener := <-restarted; listener != nil {
		listener.Close()
	}
	if err != nil {
		t.Errorf("a server that starts late: %v", err)
	}
}
