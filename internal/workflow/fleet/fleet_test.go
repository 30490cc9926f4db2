package fleet

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func serve(t *testing.T, handler http.HandlerFunc) Options {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return optionsFor(server.URL)
}

func vector(rows, more string) string {
	return `{"status":"success","data":{"resultType":"vector","result":[` + rows + `]}` + more + `}`
}

func TestFailures(t *testing.T) {
	apiError := func(kind, text string) string {
		return fmt.Sprintf(`{"status":"error","errorType":%q,"error":%q}`, kind, text)
	}
	for _, test := range []struct {
		status     int
		body, want string
		usersFault bool
	}{
		{200, vector("", ""), "has no Go process", true},
		{200, vector("", `,"warnings":["store 3 is down"]`), "store 3 is down", true},
		{200, "<html>Sign in</html>", "not the Prometheus query API", true},
		{200, `{"status":"success","data":{"resultType":"scalar","result":[1,"2"]}}`, "vector", true},
		{302, "", "redirects to /login;", true},
		{400, apiError("bad_data", "parse error"), "parse error", true},
		{401, "no org id", "X-Scope-OrgID", true},
		{404, "404 page not found", "path prefix", true},
		{422, apiError("execution", "too many samples"), "too many samples): it could not run the query; narrow --selector", false},
		{503, apiError("timeout", "query timed out"), "--timeout", false},
		{503, "Service Unavailable", "try again later", false},
	} {
		o := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/login?secret")
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.body)
		})
		o.URL = strings.Replace(o.URL, "//", "//me:secret@", 1) + "?key=secret"
		_, err := Rank(t.Context(), o)
		_, usersFault := errors.AsType[*InputError](err)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "secret") || usersFault != test.usersFault {
			t.Errorf("%d %s: got %v (the user's fault: %v); want %q", test.status, test.body, err, usersFault, test.want)
		}
	}
}

func TestTimeout(t *testing.T) {
	o := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	o.Timeout = 20 * time.Millisecond
	if _, err := Rank(t.Context(), o); err == nil || !strings.Contains(err.Error(), "timed out after 20ms") {
		t.Errorf("got %v", err)
	}
}

func TestALaterQueryFails(t *testing.T) {
	o := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.FormValue("query"), "go_goroutines") {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, vector(`{"metric":{"job":"a"},"value":[1,"1"]}`, ""))
	})
	if _, err := Rank(t.Context(), o); err == nil || !strings.Contains(err.Error(), "503") {
		t.Errorf("got %v", err)
	}
}

func TestQueriesAreFixedAndShareOneInstant(t *testing.T) {
	for _, n := range []int{1, 3000} {
		var asked, pinned atomic.Int64
		o := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if asked.Add(1); r.FormValue("time") == "1700000000.25" {
				pinned.Add(1)
			}
			if r.URL.Path != "/prometheus/api/v1/query" || r.Header.Get("X-Scope-OrgID") != "team" {
				t.Errorf("got %s with %v", r.URL, r.Header)
			}
			rows := make([]string, n)
			for i := range rows {
				rows[i] = fmt.Sprintf(`{"metric":{"job":"s%d"},"value":[1700000000.25,"7"]}`, i)
			}
			fmt.Fprint(w, vector(strings.Join(rows, ","), `,"warnings":["a store is down"]`))
		})
		o.URL += "/prometheus/api/v1/"
		o.Access.Headers = []string{"X-Scope-OrgID: team"}
		f, err := Rank(t.Context(), o)
		if err != nil {
			t.Fatal(err)
		}
		if want := int64(len(queries(o))); len(f.Services) != n || asked.Load() != want || pinned.Load() != want-1 {
			t.Errorf("%d services from %d queries, %d of them at the first's time", len(f.Services), asked.Load(), pinned.Load())
		}
		expectNote(t, f, "partial", "a store is down")
	}
}

func TestHostHeader(t *testing.T) {
	o := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "metrics.example" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, vector(`{"metric":{"job":"a"},"value":[1,"1"]}`, ""))
	})
	o.Access.Headers = []string{"Host: metrics.example"}
	if _, err := Rank(t.Context(), o); err != nil {
		t.Error(err)
	}
}

func TestSummaryWithoutAnyRecommendation(t *testing.T) {
	o := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.FormValue("query"), "go_memstats_next_gc_bytes") {
			fmt.Fprint(w, vector("", ""))
			return
		}
		fmt.Fprint(w, vector(`{"metric":{"job":"a"},"value":[1,"1"]}`, ""))
	})
	f, err := Rank(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(f.Summary, "would save cannot be told") {
		t.Errorf("got %q", f.Summary)
	}
}

func TestParseSelector(t *testing.T) {
	for text, want := range map[string]string{
		`env=prod`:                        `env="prod"`,
		` { env="a,b" , team!~'x\'"y', }`: `env="a,b" team!~"x'\"y"`,
		`job=a"} or up{x=\`:               `job="a\"} or up{x=\\"`,
		"path=~`\\d+`,service.name!=":     `path=~"\\d+" "service.name"!=""`,
	} {
		matchers, err := ParseSelector(text)
		if diff := cmp.Diff("["+want+"]", fmt.Sprint(matchers)); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", text, err, diff)
		}
	}
	for _, text := range []string{"prod", `up{job="a"}`, `job="a`, `job="a" or x`, "job=~(", "__name__=up", "a)b=c"} {
		if matchers, err := ParseSelector(text); err == nil {
			t.Errorf("%s is read as %v", text, matchers)
		}
	}
	if names, err := ParseLabels("job) or (up"); err == nil {
		t.Errorf("got labels %q", names)
	}
}
