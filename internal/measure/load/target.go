package load

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"

	vegeta "github.com/tsenart/vegeta/v12/lib"
	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// targets returns a request to copy for each target. All have one address.
func (p Plan) targets() ([]*http.Request, error) {
	if p.URL == "" && p.Targets == "" {
		return nil, errors.New("there is nowhere to send load: give --load URL or --targets FILE")
	}
	header, err := parseHeaders(p.Headers)
	if err != nil {
		return nil, err
	}
	body := []byte(p.Body)
	if name, ok := strings.CutPrefix(p.Body, "@"); ok {
		body, err = os.ReadFile(name)
		if err != nil {
			return nil, fmt.Errorf("--body: %w: after @, give a file that holds the body", err)
		}
	}
	var base *url.URL
	if p.URL != "" {
		base, err = parseURL(p.URL)
		if err != nil {
			return nil, fmt.Errorf("--load: %w", err)
		}
	}
	if p.Targets != "" {
		return p.fileTargets(base, header, body)
	}

	method := http.MethodGet
	if p.Body != "" {
		method = http.MethodPost
	}
	if len(body) > 0 && header.Get("Content-Type") == "" {
		header.Set("Content-Type", contentType(body))
	}
	request, err := newRequest(strings.ToUpper(cmp.Or(p.Method, method)), base, header, body)
	if err != nil {
		return nil, err
	}
	return []*http.Request{request}, nil
}

// contentType guesses, as most handlers ignore a body that has no type.
func contentType(body []byte) string {
	if json.Valid(body) {
		return "application/json"
	}
	return "application/x-www-form-urlencoded"
}

func parseHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for i, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		if !ok { // the line is not quoted, as it may hold a secret
			return nil, fmt.Errorf("--header number %d has no colon: write it like 'Accept: text/html'", i+1)
		}
		header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return header, nil
}

// fileTargets reads the file of targets. Without a base, the first one names the host.
func (p Plan) fileTargets(base *url.URL, header http.Header, body []byte) ([]*http.Request, error) {
	if p.Method != "" {
		return nil, errors.New("--method does not go with --targets, where each target names its own: leave it out")
	}
	text, err := os.ReadFile(p.Targets)
	if err != nil {
		return nil, fmt.Errorf("--targets: %w: give a file with lines like 'GET http://localhost:8080/path'", err)
	}
	next, err := newTargeter(text, body)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Targets, err)
	}
	var requests []*http.Request
	for {
		request, err := readTarget(next, base, header)
		switch {
		case errors.Is(err, vegeta.ErrNoTargets) && len(requests) > 0:
			return requests, nil
		case errors.Is(err, vegeta.ErrNoTargets):
			return nil, fmt.Errorf("%s holds no targets: add a line like 'GET http://localhost:8080/path'", p.Targets)
		case err != nil:
			return nil, fmt.Errorf("%s, target %d: %w", p.Targets, len(requests)+1, err)
		}
		base = cmp.Or(base, request.URL)
		requests = append(requests, request)
	}
}

// newTargeter tells the format, and steers round three ways in which vegeta
// silently loses targets: after a comment, after a very long line, and on a
// last line of JSON with no newline.
func newTargeter(text, body []byte) (vegeta.Targeter, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	var clean bytes.Buffer
	longest := 0
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if !bytes.HasPrefix(line, []byte("#")) {
			clean.Write(line)
			clean.WriteByte('\n')
			longest = max(longest, len(line))
		}
	}
	if bytes.HasPrefix(bytes.TrimSpace(clean.Bytes()), []byte("{")) {
		return vegeta.NewJSONTargeter(&clean, body, nil), nil
	}
	if longest >= bufio.MaxScanTokenSize {
		return nil, errors.New("a line is longer than 64 KiB: use vegeta's JSON format")
	}
	return vegeta.NewHTTPTargeter(&clean, body, nil), nil
}

func readTarget(next vegeta.Targeter, base *url.URL, common http.Header) (*http.Request, error) {
	var target vegeta.Target
	if err := next(&target); err != nil {
		return nil, explainTarget(err)
	}
	if strings.HasPrefix(target.URL, "/") && base != nil {
		target.URL = (&url.URL{Scheme: base.Scheme, User: base.User, Host: base.Host}).String() + target.URL
	}
	u, err := parseURL(target.URL)
	if err != nil {
		return nil, err
	}
	if base != nil && addressOf(u) != addressOf(base) {
		return nil, fmt.Errorf("it is on %s, but load goes only to %s: write that host and port in every target", addressOf(u), addressOf(base))
	}
	header := common.Clone()
	for name := range target.Header {
		header.Del(name)
	}
	for name, values := range target.Header {
		for _, value := range values {
			header.Add(name, value)
		}
	}
	return newRequest(target.Method, u, header, target.Body)
}

// explainTarget keeps only the kind of a syntax error, as vegeta goes on to
// quote the line, credentials and all.
func explainTarget(err error) error {
	var missing *fs.PathError
	switch {
	case errors.Is(err, vegeta.ErrNoTargets):
		return err
	case errors.As(err, &missing):
		return fmt.Errorf("%w: name a body's file relative to the current directory", missing)
	case errors.Is(err, vegeta.ErrNoMethod), errors.Is(err, vegeta.ErrNoURL):
		return errors.New(`it needs both "method" and "url"`)
	}
	kind, _, _ := strings.Cut(err.Error(), ":")
	return fmt.Errorf(`%s: write 'GET http://localhost:8080/path' and then any headers, or {"method": …, "url": …} on one line`, kind)
}

func newRequest(method string, u *url.URL, header http.Header, body []byte) (*http.Request, error) {
	if !httpguts.ValidHeaderFieldName(method) { // HTTP has one grammar for both
		return nil, fmt.Errorf("%q is not an HTTP method: use one such as GET or POST", method)
	}
	for name, values := range header {
		if !httpguts.ValidHeaderFieldName(name) {
			return nil, fmt.Errorf("%q is not the name of a header: write 'Name: value', and leave a blank line between targets", name)
		}
		if !httpguts.ValidHeaderFieldValue(strings.Join(values, "")) {
			return nil, fmt.Errorf("the header %s spans lines or holds a control character: write it as plain text on one line", name)
		}
	}
	request, err := http.NewRequest(method, u.String(), bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("%q is not a URL that can be requested: escape its special characters", display(u))
	}
	request.Header = header
	request.Host = cmp.Or(header.Get("Host"), request.Host)
	return request, nil
}
