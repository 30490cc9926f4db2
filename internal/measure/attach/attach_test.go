package attach

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/pprof"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/host/remote"
)

func measure(t *testing.T, address string, access remote.Access, plan Plan) (*report.Subject, error) {
	t.Helper()
	s, err := NewService(address, access)
	if err != nil {
		return nil, err
	}
	plan.Dir = t.TempDir()
	c, _, err := s.Measure(t.Context(), plan)
	if err != nil {
		return nil, err
	}
	return bill.Subject(c), nil
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

var sink atomic.Pointer[[64 << 10]byte]

// allocate makes 64 MiB of garbage.
func allocate() {
	for range 1024 {
		sink.Store(new([64 << 10]byte))
	}
}

func park(c chan int) { <-c }

// The service is this process, behind a password and a token.
func TestLiveService(t *testing.T) {
	allocate() // before the window, so it must not count
	runtime.GC()
	release := make(chan int)
	defer close(release)
	for range 30 {
		go park(release)
	}
	var mu sync.Mutex
	var asked []string
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		asked = append(asked, r.URL.RequestURI())
		mu.Unlock()
		switch _, password, _ := r.BasicAuth(); {
		case password != "hunter2" || r.FormValue("token") != "sesame" || r.Header.Get("X-Key") != "opensesame":
			http.Error(w, "no", http.StatusForbidden)
		case strings.HasSuffix(r.URL.Path, "/profile"):
			time.AfterFunc(200*time.Millisecond, func() { allocate(); allocate() })
			pprof.Profile(w, r)
		case strings.HasSuffix(r.URL.Path, "/trace"):
			pprof.Trace(w, r)
		default:
			pprof.Index(w, r)
		}
	})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	address := strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/debug/pprof/heap?gc=1&token=sesame"
	s, err := measure(t, address, remote.Access{Headers: []string{"X-Key: opensesame"}}, Plan{Seconds: 1, TraceSeconds: 1})
	if err != nil {
		t.Fatal(err)
	}
	if runtime.ReadMemStats(&after); after.NumForcedGC != before.NumForcedGC || strings.Contains(fmt.Sprint(asked), "gc=") {
		t.Errorf("it forced a GC, by %q", asked)
	}
	if len(s.Inputs) != 4 || !s.Metrics.Has(metric.CPUSamples) || !s.Metrics.Has(metric.SchedDelayP99) || s.Metrics.Of(metric.GCCycles) == 0 {
		t.Errorf("inputs = %v, caveats = %q", s.Inputs, s.Caveats)
	}
	total, top := s.Metrics[metric.AllocBytes], s.SitesOf(report.AllocSite)[0]
	if total.Basis != metric.Counted || total.Value < 128<<20 || total.Value > 150<<20 {
		t.Errorf("alloc.bytes = %+v, want 128 MiB and what the handlers took", total)
	}
	if bytes := top.Values[metric.AllocBytes]; !strings.HasSuffix(top.At.Function, ".allocate") || bytes < 100<<20 || bytes > total.Value {
		t.Errorf("the top site is %+v", top)
	}
	if !slices.ContainsFunc(s.SitesOf(report.GoroutineSite), func(g *report.Site) bool {
		return strings.HasSuffix(g.At.Function, ".TestLiveService") && g.Values[metric.GoroutineAlive] == 30 && g.States[0].State == "chan receive"
	}) {
		t.Error("the 30 parked goroutines are not at their go statement")
	}
	if all := fmt.Sprintf("%+v", *s); strings.Contains(all, "hunter2") || strings.Contains(all, "sesame") {
		t.Errorf("a credential is in %s", all)
	}
}

func sample(name string) []byte {
	data, err := os.ReadFile("../../fixture/testdata/go1.27/" + name)
	if err != nil {
		panic(err)
	}
	return data
}

// writeCPUProfile writes the sample as one of some length. It has no time of day, which would show it to be a copy.
func writeCPUProfile(w io.Writer, length time.Duration) {
	p, _ := profile.ParseData(sample("cpu.pprof"))
	p.TimeNanos, p.DurationNanos = 0, int64(length)
	p.Write(w)
}

// onlyGoroutines answers for them from a sample, and for the rest with other.
func onlyGoroutines(other http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasSuffix(r.URL.Path, "/goroutine"):
			other(w, r)
		case r.FormValue("debug") == "2":
			w.Write(sample("dump.txt"))
		default:
			w.Write(sample("goroutine.pprof"))
		}
	}
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) }
}

func TestWhatIsNotGivenBecomesACaveat(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another server was followed") })
	for want, other := range map[string]http.HandlerFunc{
		"missing (404":   http.NotFound,
		"forbidden (403": answering(http.StatusForbidden, "your token sesame is wrong"),
		"busy":           answering(http.StatusInternalServerError, "Could not enable CPU profiling: cpu profiling already in use"),
		"WriteTimeout":   answering(http.StatusBadRequest, "profile duration exceeds server's WriteTimeout"),
		"answered 503":   answering(http.StatusServiceUnavailable, "\x1b[2J"),
		"login page":     answering(http.StatusOK, "<html>Sign in</html>"),
		"not followed":   http.RedirectHandler(elsewhere.URL+"/?token=sesame", http.StatusFound).ServeHTTP,
	} {
		s, err := measure(t, serve(t, onlyGoroutines(other)).URL, remote.Access{}, Plan{Seconds: 4, TraceSeconds: 4})
		if err != nil {
			t.Fatal(err)
		}
		if len(s.Caveats) != 1 || !strings.HasPrefix(s.Caveats[0], "No CPU profile or heap profile or trace: ") || !strings.Contains(s.Caveats[0], want) || strings.Contains(s.Caveats[0], "sesame") {
			t.Errorf("caveats = %q, want one with %q", s.Caveats, want)
		}
		if s.Metrics.Of(metric.GoroutineAlive) != 11 || s.Metrics.Has(metric.ProcessCPU) || s.Metrics.Has(metric.AllocBytes) {
			t.Errorf("%s: metrics = %v", want, s.Metrics)
		}
		if _, err := measure(t, serve(t, other).URL+"?token=sesame", remote.Access{}, Plan{Seconds: 4}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("with nothing given: %v, want %q", err, want)
		}
	}
}

// Before Go 1.23, the handlers refuse a time that is not under the server's WriteTimeout.
func TestAWriteTimeoutIsWorkedAround(t *testing.T) {
	var given []string
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch seconds := r.FormValue("seconds"); {
		case !strings.HasSuffix(r.URL.Path, "/profile"):
			http.NotFound(w, r)
		case seconds > "2":
			http.Error(w, "profile duration exceeds server's WriteTimeout", http.StatusBadRequest)
		default:
			given = append(given, seconds)
			w.Write(sample("cpu.pprof"))
		}
	})
	s, err := measure(t, server.URL, remote.Access{}, Plan{Seconds: 5})
	if err != nil || !s.Metrics.Has(metric.TollShare) || fmt.Sprint(given) != "[2 2 1]" {
		t.Errorf("profiles of %v seconds, %v; want 2, 2 and 1", given, err)
	}
}

// Behind middleware without Unwrap, the handler cannot extend the deadline, and finds out only as it writes.
func TestAWriteTimeoutThatTheHandlerCannotExtend(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasSuffix(r.URL.Path, "/profile"):
			http.NotFound(w, r)
		case r.FormValue("seconds") == "1":
			writeCPUProfile(w, time.Second)
		default:
			// This is the state of such a connection once its WriteTimeout has passed.
			http.NewResponseController(w).SetWriteDeadline(time.Unix(1, 0))
			w.Write(sample("cpu.pprof"))
		}
	})
	s, err := measure(t, server.URL, remote.Access{}, Plan{Seconds: 5})
	if err != nil || !s.Metrics.Has(metric.TollShare) || !strings.Contains(strings.Join(s.Caveats, ""), "Unwrap") {
		t.Errorf("%+v, %v", s, err)
	}
}

func TestPiecesAreListedAsOneProfile(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/profile") {
			http.NotFound(w, r)
			return
		}
		writeCPUProfile(w, 2*time.Second)
	})
	s, err := measure(t, server.URL, remote.Access{}, Plan{Seconds: 16, Watch: func(Glance) {}})
	if err != nil {
		t.Fatal(err)
	}
	if len(s.Inputs) != 1 || s.Inputs[0].Seconds != 16 || s.Metrics.Of(metric.ProcessWall) != 16 {
		t.Errorf("inputs = %+v, in %v s", s.Inputs, s.Metrics.Of(metric.ProcessWall))
	}
}

func TestACutDumpDoesNotReplaceTheCount(t *testing.T) {
	stack := "[chan receive]:\n" + strings.Repeat("main.wait(...)\n\t/app/"+strings.Repeat("a", 200)+"/main.go:7 +0x1\n", 100)
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("debug") != "2" {
			fmt.Fprint(w, "goroutine profile: total 9000\n9000 @ 0x1\n#\t0x1\tmain.wait+0x1\t/app/main.go:7\n")
			return
		}
		for id, left := 1, 64<<20; left > 0; id++ {
			text := fmt.Sprintf("goroutine %d %s\n", id, stack)
			io.WriteString(w, text[:min(len(text), left)])
			left -= len(text)
		}
	})
	s, err := measure(t, server.URL, remote.Access{}, Plan{Seconds: 1})
	if err != nil {
		t.Fatal(err)
	}
	if alive := s.Metrics.Of(metric.GoroutineAlive); alive != 9000 || !strings.Contains(strings.Join(s.Caveats, ""), "64 MiB") {
		t.Errorf("%v goroutines; caveats %q", alive, s.Caveats)
	}
}

func TestNoSamplesAreBlamedOnTheirCause(t *testing.T) {
	for _, test := range []struct {
		rate, cycles int
		want         string
	}{{0, 78, "takes no allocation samples"}, {1 << 30, 78, "lower runtime.MemProfileRate"}, {1 << 20, 0, "none came"}} {
		t.Run(test.want, func(t *testing.T) {
			var asked atomic.Int64
			s, _ := NewService(serve(t, func(w http.ResponseWriter, _ *http.Request) {
				n := int(asked.Add(1))
				fmt.Fprintf(w, "heap profile: 0: 0 [0: 0] @ heap/%d\n\n# runtime.MemStats\n", test.rate)
				fmt.Fprintf(w, "# TotalAlloc = %d\n# Mallocs = %d\n# NumGC = %d\n", n<<30, n, n*test.cycles)
			}).URL, remote.Access{})
			before, err := s.heap(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			parts, err := s.allocations(t.Context(), before, time.Second)
			if err != nil {
				t.Fatal(err)
			}
			c := parts[0]
			if len(c.Limits) != 1 || !strings.Contains(c.Limits[0], test.want) || c.HasLive != (test.rate > 0) {
				t.Errorf("limits %q, live figures: %v", c.Limits, c.HasLive)
			}
			if c.Totals.Of(metric.GCCycles) != float64(test.cycles) || c.Totals.Of(metric.AllocBytes) != 1<<30 {
				t.Errorf("totals %v", c.Totals)
			}
		})
	}
}

func TestManyGoroutinesAreNotDumped(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("debug") == "2" {
			t.Error("a dump was asked for")
		}
		fmt.Fprint(w, "goroutine profile: total 50000\n50000 @ 0x1\n#\t0x1\tmain.wait+0x1\t/app/main.go:7\n")
	})
	if s, err := measure(t, server.URL, remote.Access{}, Plan{Seconds: 1}); err != nil || s.Metrics.Of(metric.GoroutineAlive) != 50000 {
		t.Errorf("%+v, %v", s, err)
	}
}

func TestAnEchoedCredentialIsNotRepeated(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", "http://%zz/?bad="+r.Header.Get("X-Key"))
		w.WriteHeader(http.StatusFound)
	})
	_, err := measure(t, server.URL, remote.Access{Headers: []string{"X-Key: sesame"}}, Plan{Seconds: 1})
	if err == nil || !strings.Contains(err.Error(), "REDACTED") || strings.Contains(err.Error(), "sesame") {
		t.Error(err)
	}
}

func TestTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(onlyGoroutines(http.NotFound))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)
	hostPort := server.Listener.Addr().String()
	for _, test := range []struct{ address, ca, want string }{
		{server.URL, ca, ""}, {hostPort, ca, ""}, {server.URL, "", "--ca FILE"}, {hostPort, "", "write https://"},
		{"http://" + hostPort, ca, "write https://"}, {server.URL, "attach_test.go", "no certificate"},
	} {
		_, err := measure(t, test.address, remote.Access{CA: test.ca}, Plan{Seconds: 1})
		if (err == nil) != (test.want == "") || !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%+v: %v", test, err)
		}
	}
}

func TestAServiceThatNeverAnswers(t *testing.T) {
	s, _ := NewService(serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }).URL, remote.Access{})
	s.grace = 50 * time.Millisecond
	if _, _, err := s.Measure(context.Background(), Plan{Seconds: 60}); err == nil || !strings.Contains(err.Error(), "did not answer") {
		t.Error(err)
	}
}

func TestAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"6060":                   "http://localhost:6060/debug/pprof/",
		":6060":                  "http://localhost:6060/debug/pprof/",
		"[::1]:6060/debug/pprof": "http://[::1]:6060/debug/pprof/",
		"https://me:secret@app.example/admin/debug/pprof/profile?seconds=30#top": "https://app.example/admin/debug/pprof/",
		"http://app.example/admin":        "http://app.example/admin/debug/pprof/",
		"http://app.example/admin/pprof/": "http://app.example/admin/pprof/",
		"ftp://app.example":               "",
		"http://me:se%cret@app.example":   "",
	} {
		s, err := NewService(address, remote.Access{})
		if err == nil && s.URL() != want || err != nil && (want != "" || strings.Contains(err.Error(), "cret")) {
			t.Errorf("%s: %v, %v; want %q", address, s, err, want)
		}
	}
}

func TestHeapDifferences(t *testing.T) {
	heap := func(total int64) heapProfile {
		c := model.NewCapture(model.HeapProfile)
		c.Allocs = []model.Alloc{{Sample: model.Sample{Stack: model.Stack{{Function: "main.f", Yours: true}}}, Objects: 1, Bytes: 100, LiveBytes: 100}}
		c.HasLive = true
		c.Totals.Count(metric.AllocBytes, total)
		return heapProfile{Capture: c}
	}
	if _, err := difference(heap(900), heap(100), time.Second); err == nil || !strings.Contains(err.Error(), "restarted") {
		t.Errorf("with counts that fell: %v", err)
	}
	// Without a cycle no sample is published, so the total is known and the lines' parts are not.
	c, _ := difference(heap(100), heap(900), time.Second)
	s := bill.Subject(c)
	if _, has := s.Sites[0].Values[metric.AllocBytes]; has || s.Metrics.Of(metric.AllocBytes) != 800 || s.Metrics.Of(metric.AllocLiveBytes) != 100 {
		t.Errorf("%v, at the line %v", s.Metrics, s.Sites[0].Values)
	}
}
