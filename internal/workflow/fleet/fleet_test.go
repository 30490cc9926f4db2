package fleet

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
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

func TestEchoedCredentialsAreHidden(t *testing.T) {
	for name, echo := range map[string]func(w http.ResponseWriter, credential string){
		"text": func(w http.ResponseWriter, credential string) {
			http.Error(w, credential+" has expired", http.StatusUnauthorized)
		},
		"an API error": func(w http.ResponseWriter, credential string) {
			fmt.Fprintf(w, `{"status":"error","errorType":"bad_data","error":%q}`, credential)
		},
		"a redirect": func(w http.ResponseWriter, credential string) {
			w.Header().Set("Location", "/login/"+url.PathEscape(credential))
			w.WriteHeader(http.StatusFound)
		},
		"a warning": func(w http.ResponseWriter, credential string) {
			fmt.Fprint(w, vector(`{"metric":{"job":"a"},"value":[1,"1"]}`, fmt.Sprintf(`,"warnings":[%q]`, credential)))
		},
	} {
		o := serve(t, func(w http.ResponseWriter, r *http.Request) { echo(w, r.Header.Get("Authorization")) })
		o.Access.Token = "open/sesame"
		f, err := Rank(t.Context(), o)
		if said := fmt.Sprint(f, err); strings.Contains(said, "sesame") || !strings.Contains(said, "REDACTED") {
			t.Errorf("%s: %s", name, said)
		}
	}
}

func TestAddressesOfPagesAndPrefixes(t *testing.T) {
	for typed, api := range map[string]string{
		"/query?g0.expr=up": "/api/v1/query", "/prom/query/": "/prom/api/v1/query", "/graph": "/api/v1/query",
		"/targets": "/api/v1/query", "/query": "/query/api/v1/query",
	} {
		o := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != api || r.URL.Query().Has("g0.expr") {
				http.NotFound(w, r)
				return
			}
			fmt.Fprint(w, vector(`{"metric":{"job":"a"},"value":[1,"1"]}`, ""))
		})
		o.URL += typed
		if _, err := Rank(t.Context(), o); err != nil {
			t.Errorf("%s: %v", typed, err)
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
	for _, n := range []int{1, 500} {
		var asked, pinned atomic.Int64
		o := serve(t, func(w http.ResponseWriter, r *http.Request) {
			asked.Add(1)
			if r.FormValue("time") == "1700000000.25" {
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
		if want := int64(len(promQL{o, clientGolang()}.queries()) + 1); len(f.Services) != n || asked.Load() != want || pinned.Load() != want-1 {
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

func TestParseWindow(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"1d12h": 36 * time.Hour, "1.5d": 36 * time.Hour, "2w": 14 * day, "1y": 365 * day, "90": 90 * time.Second,
		"5 min": 5 * time.Minute, "1.5h": 90 * time.Minute, "1500ms": time.Second,
		"": 0, "d": 0, "0": 0, "-1d": 0, "10ms": 0, "99y": 0, "NaNd": 0, "1e30d": 0, "soon": 0,
	} {
		if got, err := ParseWindow(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q is %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestParseLabels(t *testing.T) {
	got, err := ParseLabels(`job, service.name,"a, b" ,'k8s.pod'`)
	if diff := cmp.Diff([]string{"job", "service.name", "a, b", "k8s.pod"}, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
	for _, text := range []string{"", "a,,b", "job) or (up", `""`, `"a`, `"__name__"`} {
		if names, err := ParseLabels(text); err == nil {
			t.Errorf("%s is read as %q", text, names)
		}
	}
}

func TestParseSelector(t *testing.T) {
	for text, want := range map[string]string{
		`{"service.name"="a", 'b c'=~d}`:  `"service.name"="a" "b c"=~"d"`,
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
}
