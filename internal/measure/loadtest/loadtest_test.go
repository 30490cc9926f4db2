//go:build unix

package loadtest

import (
	"errors"
	"flag"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/measure/process"
)

// serveVar makes the test binary a server, at the address that it holds.
const serveVar = "LOADTEST_SERVE"

func TestMain(m *testing.M) {
	address := os.Getenv(serveVar)
	if address == "" {
		os.Exit(m.Run())
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/ok", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("/die", func(http.ResponseWriter, *http.Request) { os.Exit(4) })
	http.ListenAndServe(address, mux)
	os.Exit(3)
}

func parse(args ...string) (*Load, error) {
	flags := flag.NewFlagSet("run", flag.ContinueOnError)
	load := Flags(flags)
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	return load()
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

// drive sends 20 requests to a URL, while the test binary is told to serve at an address.
func drive(t *testing.T, url, address string) (Result, error) {
	t.Helper()
	l, err := parse("--load", url, "--requests", "20", "--warmup", "0")
	if err != nil {
		t.Fatal(err)
	}
	server := process.Program{Path: os.Args[0], Env: []string{serveVar + "=" + address}}
	return l.Drive(t.Context(), server, process.Options{}, io.Discard)
}

func freeAddress(t *testing.T) string {
	listener := listen(t)
	listener.Close()
	return listener.Addr().String()
}

func TestAServerIsLoadedAndStopped(t *testing.T) {
	for path, failed := range map[string]float64{"/ok": 0, "/missing": 20} {
		address := freeAddress(t)
		r, err := drive(t, address+path, address)
		if err != nil || r.Status != 0 || r.Usage.Of(metric.LoadRequests) != 20 || r.Usage.Of(metric.LoadErrors) != failed {
			t.Errorf("%s: %v, status %d, %v", path, err, r.Status, r.Usage)
		}
		if noted := strings.Contains(strings.Join(r.Caveats, " "), "20 of 20 requests failed: status 404"); noted != (failed > 0) {
			t.Errorf("%s: the caveats are %q", path, r.Caveats)
		}
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			t.Errorf("%s: the server still listens", path)
		}
	}
}

func TestAServerThatDiesKeepsItsStatus(t *testing.T) {
	address := freeAddress(t)
	r, err := drive(t, address+"/die", address)
	if r.Status != 4 || err == nil || !strings.Contains(err.Error(), "with status 4 under load") {
		t.Errorf("under load: status %d, %v", r.Status, err)
	}
	r, err = drive(t, address, "127.0.0.1:no-port")
	if r.Status != 3 || err == nil || !strings.Contains(err.Error(), "before the load began") {
		t.Errorf("at its start: status %d, %v", r.Status, err)
	}
}

func TestAPortThatIsTakenGetsNoLoad(t *testing.T) {
	address := listen(t).Addr().String()
	_, err := drive(t, address, address)
	if _, busy := errors.AsType[*BusyError](err); !busy {
		t.Errorf("got %v", err)
	}
}

func TestFlagsThatMakeNoLoad(t *testing.T) {
	if l, err := parse(); l != nil || err != nil {
		t.Errorf("no flags gave %v and %v", l, err)
	}
	for line, want := range map[string]string{
		"--rate 5":                            "needs --load URL",
		"--load :1 --requests 0":              "1 or more",
		"--load :1 --load-cmd true --rate 10": "set it in your generator",
	} {
		if _, err := parse(strings.Fields(line)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestWordsKeepNoSecretHeader(t *testing.T) {
	l, err := parse("--load", ":1", "--header", "X-Key: hush", "--header", "Accept: text/plain")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := strings.Join(l.Words(), " "), "--header X-Key: REDACTED --header Accept: text/plain --load :1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
