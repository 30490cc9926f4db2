package e2e

import (
	"bytes"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/input/recording"
)

const latencyDir = "testdata/latency"

var latencyProgram = sync.OnceValue(func() string {
	path := filepath.Join(scratch, "latency")
	if out, err := command(latencyDir, "gotoll", "build", "-o", path, ".").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	return path
})

// freeAddress returns one on loopback that nothing listens on.
func freeAddress(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

// loaded measures the server with one cause, and returns its recording's path too.
func loaded(t *testing.T, scheme, cause string, flags ...string) (measured, string) {
	address, kept := freeAddress(t), filepath.Join(t.TempDir(), "run.toll")
	flags = append([]string{"--record", kept, "--load", scheme + "://" + address + "/items/7?token=hunter2"}, flags...)
	return measure(t, latencyDir, "run", append(flags, latencyProgram(), address, cause)...), kept
}

// firstPart returns the largest part of a tail, other than the time that a busy machine took from it.
func firstPart(tail *report.Tail) report.Part {
	own := func(p report.Part) float64 { return p.Share * (1 - p.Displaced) }
	return slices.MaxFunc(tail.Parts, func(a, b report.Part) int { return int(1e6 * (own(a) - own(b))) })
}

func position(l *report.Location) string {
	if l == nil {
		return "nowhere"
	}
	return l.Position()
}

func TestKnownCauseIsTheTailsFirstPart(t *testing.T) {
	for _, want := range []struct {
		cause, concurrency, requests string
		part                         metric.Name
		at, behind                   string // marks
		remedy                       report.RemedyID
	}{
		{"lock", "8", "800", metric.WaitLock, "lock", "holder", "unlock-before-waiting"},
		{"semaphore", "16", "100", metric.WaitChannel, "semaphore", "release", "widen-queue"},
		{"upstream", "4", "300", metric.WaitNetwork, "upstream", "", "bound-upstream"},
		{"trips", "4", "20", metric.WaitNetwork, "trips", "", "batch-round-trips"},
		{"sleep", "4", "300", metric.WaitSleep, "sleep", "", "drop-sleep"},
		{"fan-out", "4", "300", metric.WaitSleep, "fan-out", "", "drop-sleep"},
		{"workers", "4", "600", metric.WaitSleep, "workers", "", "drop-sleep"},
		{"syscall", "4", "300", metric.WaitSyscall, "syscall", "", "move-blocking-call"},
		{"work", "1", "100", metric.OwnCPU, "work", "", "work-less"},
		{"assists", "2", "200", metric.WaitGC, "assists", "", "tune-for-latency"},
		{"cores", "16", "150", metric.WaitCPU, "work", "", ""}, // a busy machine leaves it unsaturated, and so without a finding
	} {
		t.Run(want.cause, func(t *testing.T) {
			m, kept := loaded(t, "http", want.cause, "--concurrency", want.concurrency, "--requests", want.requests)
			if m.Tail == nil {
				t.Fatalf("there is no tail: %q", m.Caveats)
			}
			first := firstPart(m.Tail)
			if first.Part != want.part || position(first.At) != marked(t, latencyDir, want.at) {
				t.Errorf("the first part is %s at %s, of %+v", first.Part, position(first.At), m.Tail.Parts)
			}
			if want.behind != "" && position(first.Behind) != marked(t, latencyDir, want.behind) {
				t.Errorf("it is behind %s", position(first.Behind))
			}
			if trips := first.Times; want.cause == "trips" && (trips < 36 || trips > 42) {
				t.Errorf("a request makes %v round trips, want 40", trips)
			}
			isWanted := func(f report.Finding) bool {
				return f.Rule == rule.SlowRequests && f.Remedy == want.remedy && f.Route == "GET /items/{id}"
			}
			if want.remedy != "" && first == m.Tail.Parts[0] && !slices.ContainsFunc(m.Findings, isWanted) {
				t.Errorf("no finding has the remedy %s: %+v", want.remedy, m.Findings)
			}
			if served, sent := m.Metrics.Of(metric.RequestCount), m.Metrics.Of(metric.LoadRequests); served != sent {
				t.Errorf("%v requests were followed, of %v", served, sent)
			}
			checkPartsAddUp(t, m, kept)
		})
	}
}

// checkPartsAddUp compares the steps of requests with their times, which come from the clock alone.
func checkPartsAddUp(t *testing.T, m measured, path string) {
	var shares float64
	for _, p := range m.Tail.Parts {
		shares += p.Share
	}
	if math.Abs(shares-1) > 1e-6 {
		t.Errorf("the tail's shares add up to %v", shares)
	}
	rec, err := recording.Open(path)
	if err != nil || len(rec.Captures[0].Slowest) == 0 {
		t.Fatal("no request was kept", err)
	}
	for _, band := range rec.Captures[0].Bands {
		var steps, clock float64
		for _, s := range band.Steps {
			steps += float64(s.Nanos)
		}
		for i, n := range band.Counts {
			clock += float64(n) * (float64(band.From) + float64(band.Width)*(float64(i)+0.5)/float64(len(band.Counts)))
		}
		if math.Abs(steps/clock-1) > 0.01 {
			t.Errorf("%d requests took %v ns, and their steps %v", band.Requests(), clock, steps)
		}
	}
}

func TestKnownHealthyServerHasNoFindingOnLatency(t *testing.T) {
	m, _ := loaded(t, "http", "healthy", "--concurrency", "2", "--requests", "3000")
	for _, f := range m.Findings {
		if f.Rule == rule.SlowRequests || f.Rule == rule.LockContention {
			t.Errorf("%+v", f)
		}
	}
	if m.Metrics.Of(metric.RequestCount) != 3000 || m.Metrics.Of(metric.RequestP50) > m.Metrics.Of(metric.LoadP50) {
		t.Errorf("the metrics are %v", m.Metrics)
	}
}

func TestKnownRequestsOverHTTP2(t *testing.T) {
	t.Setenv("SERVE", "http2")
	m, kept := loaded(t, "https", "sleep", "--concurrency", "4", "--requests", "300")
	if first := firstPart(m.Tail); position(first.At) != marked(t, latencyDir, "sleep") || m.Metrics.Of(metric.RequestCount) != 300 {
		t.Errorf("the first part is %+v, of %v requests", first, m.Metrics.Of(metric.RequestCount))
	}
	checkPartsAddUp(t, m, kept)
}

func TestRoutesWithoutPatternsAreBoundedAndKeepNoData(t *testing.T) {
	t.Setenv("SERVE", "unrouted")
	address, dir := freeAddress(t), t.TempDir()
	var targets strings.Builder
	for i := range 200 {
		name := fmt.Sprintf("name%c%c", 'a'+i/26, 'a'+i%26)
		fmt.Fprintf(&targets, "GET http://%[1]s/users/%s/posts?q=hunter2\n\nPOST http://%[1]s/api/v1/orders/%[3]d\n\n", address, name, i)
	}
	os.WriteFile(filepath.Join(dir, "targets"), []byte(targets.String()), 0o666)
	m := measure(t, latencyDir, "run", "--load", address, "--targets", filepath.Join(dir, "targets"), "--requests", "800",
		latencyProgram(), address, "healthy")
	routes := map[string]float64{}
	for _, route := range m.SitesOf(report.RouteSite) {
		routes[route.Name] = route.Values[metric.RequestCount]
	}
	if len(routes) != 2 || routes["GET /users/*/posts"] != 400 || routes["POST /api/v1/orders/*"] != 400 {
		t.Errorf("the routes are %v", routes)
	}
	if len(m.Targets) != 51 || bytes.Contains(fmt.Append(nil, m.Targets), []byte("hunter2")) {
		t.Errorf("the targets are %v", m.Targets)
	}
}

func (m measured) waitAt(mark string) *report.Site {
	m.t.Helper()
	for _, s := range m.SitesOf(report.WaitSite) {
		if s.At.Position() == marked(m.t, latencyDir, mark) {
			return s
		}
	}
	m.t.Fatalf("nothing waits at @%s", mark)
	return nil
}

func TestOracleWaitsAgreeWithTheRuntimesTrace(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "trace")
	t.Setenv("TRACE", trace)
	probed, traced := measure(t, latencyDir, "run", latencyProgram(), "every-wait"), measure(t, latencyDir, "report", trace)
	for _, kind := range metric.Blocked() {
		mark := "every-" + strings.TrimPrefix(string(kind), "wait.")
		ours, theirs := probed.waitAt(mark), traced.waitAt(mark)
		if got, want := ours.Values[kind], theirs.Values[kind]; want < 0.1 || math.Abs(got/want-1) > 0.05 {
			t.Errorf("%s is %v, and %v by the trace", kind, got, want)
		}
		if position(ours.Behind) != position(theirs.Behind) {
			t.Errorf("%s is behind %s, and %s by the trace", kind, position(ours.Behind), position(theirs.Behind))
		}
	}
	if probed.Delayed != report.Main || probed.Findings[0].Rule != rule.LockContention {
		t.Errorf("it delays %q, and the findings are %+v", probed.Delayed, probed.Findings)
	}
}

func TestKnownIdleWorkersDelayNothing(t *testing.T) {
	m := measure(t, latencyDir, "run", latencyProgram(), "starved")
	workers := m.waitAt("starved")
	if workers.Values[metric.WaitChannel] == 0 || workers.Values[metric.WaitDelay] != 0 || position(workers.Behind) != marked(t, latencyDir, "producer") {
		t.Errorf("the workers have %v, behind %s", workers.Values, position(workers.Behind))
	}
}

func TestKnownLongWaitsAreWhole(t *testing.T) {
	if slept := measure(t, latencyDir, "run", latencyProgram(), "ping-pong").waitAt("after-burst").Values[metric.WaitSleep]; slept < 0.29 {
		t.Errorf("after a burst of short waits, a sleep of 0.3 s counts as %v", slept)
	}
	needSlow(t)
	if slept := measure(t, latencyDir, "run", latencyProgram(), "seconds").waitAt("long").Values[metric.WaitSleep]; slept < 4.5 {
		t.Errorf("a sleep of 4.5 s counts as %v", slept)
	}
}
