package load

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The tests in this file only check plans: none makes a connection or a lookup.

func file(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

// describe words what a plan came to.
func describe(d *Driver) string {
	what := d.targets[0].Method + " " + display(d.targets[0].URL)
	if len(d.targets) > 1 {
		what = fmt.Sprintf("%d targets on %s", len(d.targets), d.address)
	}
	if d.rate > 0 {
		return fmt.Sprintf("%s, %v, %v a second", what, describeExtent(d.load), d.rate)
	}
	return fmt.Sprintf("%s, %v, %d at a time", what, describeExtent(d.load), d.workers)
}

func describeExtent(e extent) string {
	switch {
	case e.duration == 0:
		return fmt.Sprintf("%d requests", e.requests)
	case e.requests == 0:
		return e.duration.String()
	}
	return fmt.Sprintf("%d requests within %v", e.requests, e.duration)
}

func TestAcceptedPlans(t *testing.T) {
	const usual = ", 2000 requests within 30s, 16 at a time"
	for _, c := range []struct {
		plan Plan
		want string
	}{
		{Plan{URL: ":8080/path?q=a b"}, "GET http://localhost:8080/path?q=a%20b" + usual},
		{Plan{URL: "8080"}, "GET http://localhost:8080" + usual},
		{Plan{URL: "localhost:8080/?to=http://x"}, "GET http://localhost:8080/?to=http://x" + usual},
		{Plan{URL: "https://[::1]/"}, "GET https://[::1]/" + usual},
		{Plan{URL: "ann:hunter2@127.0.0.2:80/?api_key=hunter2&q=1"}, "GET http://127.0.0.2:80/?api_key=REDACTED&q=1" + usual},
		{Plan{URL: "example.invalid", AllowRemote: true}, "GET http://example.invalid" + usual},
		{Plan{URL: ":1", Body: "x", Requests: 3}, "POST http://localhost:1, 3 requests, 3 at a time"},
		{Plan{URL: ":1", Method: "put", Rate: 50}, "PUT http://localhost:1, 5s, 50 a second"},
		{Plan{Targets: file(t, "GET http://localhost:1/a\n# note\nGET http://localhost:1/b")}, "2 targets on localhost:1" + usual},
	} {
		d, err := New(c.plan)
		if err != nil {
			t.Errorf("%+v: %v", c.plan, err)
		} else if got := describe(d); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestRefusedPlans(t *testing.T) {
	for _, c := range []struct {
		plan Plan
		want string
	}{
		{Plan{}, "give --load URL"},
		{Plan{URL: "/path"}, "not a URL"},
		{Plan{URL: "http://ann:hunter2#@localhost:1"}, "not a URL"},
		{Plan{URL: "ftp://ann:hunter2@localhost"}, "not an HTTP URL"},
		{Plan{URL: ":0"}, "no usable port"},
		{Plan{URL: ":70000"}, "no usable port"},
		{Plan{URL: "http://ann:hunter2@example.invalid"}, "--allow-remote"},
		{Plan{URL: "localhost.example.invalid:80"}, "--allow-remote"},
		{Plan{URL: "http://localhost@192.0.2.1"}, "--allow-remote"},
		{Plan{URL: "0.0.0.0:8080"}, "send the load to localhost:8080"},
		{Plan{URL: ":1", Requests: -1}, "--requests"},
		{Plan{URL: ":1", Duration: -1}, "--duration"},
		{Plan{URL: ":1", Concurrency: 1e6}, "--concurrency"},
		{Plan{URL: ":1", Rate: math.NaN()}, "--rate"},
		{Plan{URL: ":1", Warmup: "soon"}, "--warmup"},
		{Plan{URL: ":1", Method: "a b"}, "not an HTTP method"},
		{Plan{URL: ":1", Headers: []string{"Bearer hunter2"}}, "no colon"},
		{Plan{URL: ":1", Headers: []string{"A: b\nhunter2"}}, "spans lines"},
		{Plan{URL: ":1", Headers: []string{"A: \x1b[1mhunter2"}}, "control character"},
		{Plan{URL: ":1", Body: "@absent"}, "--body"},
		{Plan{Targets: "absent"}, "--targets"},
		{Plan{Targets: file(t, "GET /"), Method: "PUT"}, "--method"},
		{Plan{Targets: file(t, "# nothing\n")}, "no targets"},
		{Plan{Targets: file(t, "GET http://example.invalid/")}, "--allow-remote"},
		{Plan{Targets: file(t, "GET http://localhost:1/\nGET http://localhost:2/")}, "target 2: it is on localhost:2"},
		{Plan{Targets: file(t, "GET http://example.invalid:1/"), URL: ":1", AllowRemote: true}, "only to localhost:1"},
		{Plan{Targets: file(t, "http://ann:hunter2@localhost:1/")}, "target 1: bad target"},
		{Plan{Targets: file(t, "GET http://localhost:1/\nA: b\nGET http://ann:hunter2@localhost:1/")}, "blank line"},
		{Plan{Targets: file(t, "PUT http://localhost:1/\n@absent")}, "absent"},
		{Plan{Targets: file(t, "GET http://localhost:1/"+strings.Repeat("a", 1<<16))}, "64 KiB"},
		{Plan{Targets: file(t, `{"url": "http://localhost:1/"}`)}, `"method"`},
		{Plan{Targets: file(t, `{"url": hunter2}`)}, "parse error"},
	} {
		_, err := New(c.plan)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v, want %q and no password", c.plan, err, c.want)
		}
	}
}

func TestWarmupExtent(t *testing.T) {
	for _, c := range []struct {
		plan Plan
		want extent
	}{
		{Plan{}, extent{200, 2 * time.Second}},
		{Plan{Requests: 1e6}, extent{1000, 2 * time.Second}},
		{Plan{Requests: 200, Concurrency: 100}, extent{100, 2 * time.Second}},
		{Plan{Duration: time.Second}, extent{duration: 100 * time.Millisecond}},
		{Plan{Warmup: "7"}, extent{requests: 7}},
		{Plan{Warmup: "3s"}, extent{duration: 3 * time.Second}},
		{Plan{Warmup: "0"}, extent{}},
	} {
		if p, err := c.plan.pace(); err != nil || p.warmup != c.want {
			t.Errorf("%+v: got %v, %v, want %v", c.plan, p.warmup, err, c.want)
		}
	}
}
