package remote

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func newClient(t *testing.T, address string, access Access) *Client {
	t.Helper()
	u, ok := ParseAddress(address, access)
	if !ok {
		t.Fatalf("%s is refused", address)
	}
	c, err := NewClient(u, access)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestQuoteHidesEveryCredentialInAnyEncoding(t *testing.T) {
	const (
		token    = "Tok1/Tok2+Tok3.Tok4_Tok5-Tok6Tok7Tok8Tok9"
		password = `Pw1 <Pw2>&"Pw3"éPw4`
	)
	basic := base64.StdEncoding.EncodeToString([]byte("Ann1:" + password))
	asJSON := func(s string) string {
		data, _ := json.Marshal(s)
		return strings.ReplaceAll(string(data[1:len(data)-1]), "/", `\/`)
	}
	encodings := map[string]func(string) string{
		"plain": func(s string) string { return s }, "query": url.QueryEscape, "path": url.PathEscape,
		"query twice": func(s string) string { return url.QueryEscape(url.QueryEscape(s)) },
		"JSON":        asJSON, "JSON twice": func(s string) string { return asJSON(asJSON(s)) },
		"Go": func(s string) string { return strings.Trim(fmt.Sprintf("%+q", s), `"`) }, "HTML": html.EscapeString,
	}
	for name, test := range map[string]struct {
		address string
		access  Access
		echoes  []string
	}{
		"token":          {"host", Access{Token: token}, []string{token, token[:24]}},
		"token file":     {"host", Access{TokenFile: writeFile(t, token+"\n")}, []string{token}},
		"header":         {"host", Access{Headers: []string{"X-Key: " + token}}, []string{token}},
		"cookie":         {"host", Access{Headers: []string{"Cookie: theme=dark; id=" + token}}, []string{token}},
		"query":          {"host?key=" + url.QueryEscape(token), Access{}, []string{token}},
		"bare query":     {"host?" + url.QueryEscape(token), Access{}, []string{token}},
		"user":           {"host", Access{User: "Ann1:" + password}, []string{password, "Ann1", basic}},
		"basic header":   {"host", Access{Headers: []string{"Authorization: Basic " + basic}}, []string{password, basic}},
		"user in URL":    {url.UserPassword("Ann1", password).String() + "@host", Access{}, []string{password, basic}},
		"short password": {"host", Access{User: "Ann1:e"}, []string{"e"}},
	} {
		c := newClient(t, test.address, test.access)
		for encoding, encode := range encodings {
			for _, echo := range test.echoes {
				got := c.Quote("Bearer " + encode(strings.TrimRight(echo, "=")) + " is refused")
				if got != "Bearer REDACTED is refused" {
					t.Errorf("%s, %s: %s", name, encoding, got)
				}
			}
		}
	}
}

func TestAnAnswerThatIsNotHTTPIsRedacted(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprintf(conn, "bad:%s\r\n\r\n", r.Header.Get("X-Key"))
		conn.Close()
	}))
	defer server.Close()
	_, err := newClient(t, server.URL, Access{Headers: []string{"X-Key: sesame"}}).Get(t.Context(), "", nil)
	if err == nil || !strings.Contains(err.Error(), "bad:REDACTED") {
		t.Errorf("got %v", err)
	}
}

func TestSocketErrorsOfEverySystem(t *testing.T) {
	c := newClient(t, "host", Access{})
	explain := func(number syscall.Errno) error {
		return c.Explain(&url.Error{Err: &net.OpError{Err: os.NewSyscallError("connectex", number)}})
	}
	for _, number := range []syscall.Errno{syscall.ECONNREFUSED, 10061} {
		if err := explain(number); !strings.Contains(err.Error(), "nothing listens") {
			t.Errorf("%d: %v", number, err)
		}
	}
	for _, number := range []syscall.Errno{syscall.ECONNRESET, 10053, 10054} {
		if err := explain(number); !errors.Is(err, ErrClosed) {
			t.Errorf("%d: %v", number, err)
		}
	}
}

func TestAuthorization(t *testing.T) {
	for _, test := range []struct {
		access Access
		want   string
	}{
		{Access{Token: "env"}, "Bearer env"},
		{Access{Token: "env", User: "a:b"}, "Basic YTpi"},
		{Access{User: "a:b", TokenFile: writeFile(t, "file\r\n")}, "Bearer file"},
		{Access{TokenFile: writeFile(t, "\ufefffile")}, "Bearer file"},
		{Access{TokenFile: writeFile(t, "\xff\xfef\x00i\x00l\x00e\x00\n\x00")}, "Bearer file"},
		{Access{User: "a:b", Headers: []string{"authorization: Own x"}}, "Own x"},
	} {
		if got := newClient(t, "host", test.access).header["Authorization"]; len(got) != 1 || got[0] != test.want {
			t.Errorf("%+v sends %q, want %q", test.access, got, test.want)
		}
	}
}

func TestBadAccessIsNamedButNotRepeated(t *testing.T) {
	for want, access := range map[string]Access{
		"--header number 2": {Headers: []string{"A: b", "Bearer sesame"}},
		"NAME:PASSWORD":     {User: "sesame"},
		"one line":          {TokenFile: writeFile(t, "open\nsesame")},
		"no certificate":    {CA: writeFile(t, "sesame")},
		"--cert and --key":  {Cert: writeFile(t, "sesame")},
	} {
		_, err := NewClient(new(url.URL), access)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
