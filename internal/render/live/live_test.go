package live

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func listen(t *testing.T) *Server {
	s, err := Listen("0", []byte("first"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func ask(s *Server, method, target, host string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	r.Host = host
	s.ServeHTTP(w, r)
	return w
}

func TestItServesOnlyThePage(t *testing.T) {
	s := listen(t)
	if !strings.HasPrefix(s.URL, "http://127.0.0.1:") || s.Exposed {
		t.Errorf("a bare port is at %s", s.URL)
	}
	for _, test := range []struct {
		method, target, host string
		want                 int
	}{
		{"GET", "/", "127.0.0.1:80", 200}, {"GET", "/", "LOCALHOST:80", 200}, {"HEAD", "/", "[::1]:80", 200},
		{"GET", "/", "example.com", 403}, {"GET", "/", "127.0.0.1.example.com:80", 403}, {"GET", "/", "", 403},
		{"POST", "/", "localhost", 405}, {"GET", "/live.go", "localhost", 404}, {"GET", "/../live/live.go", "localhost", 404},
	} {
		w := ask(s, test.method, test.target, test.host)
		if w.Code != test.want || w.Code != 200 && strings.Contains(w.Body.String(), "first") {
			t.Errorf("%v: got %d %q", test, w.Code, w.Body)
		}
	}
}

func TestItDrawsOnlyWhenAskedAndThenRests(t *testing.T) {
	s, draws := listen(t), 0
	s.Follow(func() []byte {
		draws++
		return []byte("so far")
	})
	if draws != 0 {
		t.Error("it drew before anyone asked")
	}
	began := time.Now()
	for range 20 {
		got := ask(s, "GET", "/", "localhost").Body.String()
		if got != "so far" || draws > 1+int(time.Since(began)/leastRest) {
			t.Fatalf("got %q after %d draws", got, draws)
		}
	}
	s.Finish([]byte("final"))
	s.Finish([]byte("a later error"))
	if got := ask(s, "GET", "/?wait", "localhost").Body.String(); got != "final" {
		t.Errorf("got %q", got)
	}
}

func TestTailKeepsWholeLines(t *testing.T) {
	tail := &Tail{Limit: 20}
	fmt.Fprint(tail, "one\ntwo\nthr")
	early, cut := tail.Lines()
	fmt.Fprint(tail, "ee\nfour\nfive\nsix\nse")
	if late, lateCut := tail.Lines(); string(early) != "one\ntwo\n" || cut || string(late) != "six\n" || !lateCut {
		t.Errorf("got %q, %v, and then %q, %v", early, cut, late, lateCut)
	}
}
