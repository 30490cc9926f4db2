package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// An InputError is a failure that the user's address, credentials or flags are the cause of.
type InputError struct{ error }

func unusable(format string, args ...any) error { return &InputError{fmt.Errorf(format, args...)} }

// maxAnswer is far more than an answer with a row for each of 100,000 services takes.
const maxAnswer = 64 << 20

// A client makes instant queries of the Prometheus HTTP API, which Thanos and Mimir also serve.
type client struct {
	endpoint *url.URL // with the user's credentials and parameters
	name     string   // without them
	header   http.Header
	timeout  time.Duration
	http     *http.Client
}

func newClient(o Options) (*client, error) {
	address := o.URL
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// It is not repeated, as it may hold a password.
		return nil, unusable("that is not an address of Prometheus; give one such as http://localhost:9090")
	}
	u.Path, u.RawPath = strings.TrimSuffix(u.Path, "/"), ""
	for _, page := range []string{"/api/v1/query", "/api/v1", "/graph"} {
		u.Path = strings.TrimSuffix(u.Path, page)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = o.TLS
	return &client{
		endpoint: u.JoinPath("api/v1/query"), name: u.Scheme + "://" + u.Host + u.Path, header: o.Header, timeout: o.Timeout,
		// Following a redirect would hand the user's headers to whichever host it names.
		http: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}, nil
}

// An answer is a query's vector.
type answer struct {
	rows     []row
	at       time.Time // when it was evaluated, if there are rows
	warnings []string
}

type row struct {
	labels map[string]string
	value  float64 // may be NaN or infinite
}

// envelope is the body of every reply of the API.
type envelope struct {
	Status, ErrorType, Error string
	Warnings                 []string
	IsPartial                bool // VictoriaMetrics's word for a warning
	Data                     struct {
		ResultType string
		Result     json.RawMessage
	}
}

// query evaluates an expression at a time, or at the server's own now if that is zero.
func (c *client) query(ctx context.Context, expression string, at time.Time) (answer, error) {
	bounded, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	u, parameters := *c.endpoint, c.endpoint.Query()
	parameters.Set("query", expression)
	parameters.Set("timeout", fmt.Sprint(c.timeout.Seconds()))
	if !at.IsZero() {
		parameters.Set("time", strconv.FormatFloat(float64(at.UnixMilli())/1000, 'f', 3, 64))
	}
	u.RawQuery = parameters.Encode()
	request, err := http.NewRequestWithContext(bounded, http.MethodGet, u.String(), nil)
	if err != nil {
		return answer{}, c.unreached(ctx, err)
	}
	if c.header != nil {
		request.Header, request.Host = c.header.Clone(), c.header.Get("Host") // net/http sends no Host from Header
	}
	reply, err := c.http.Do(request)
	if err != nil {
		return answer{}, c.unreached(ctx, err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxAnswer))
	if err != nil {
		return answer{}, c.unreached(ctx, err)
	}
	var e envelope
	if json.Unmarshal(body, &e) != nil || e.Status != "success" || reply.StatusCode != http.StatusOK {
		return answer{}, c.refused(reply, e, body)
	}
	return c.decode(e)
}

const narrow = "narrow --selector, shorten --window"

func (c *client) unreached(ctx context.Context, err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err // without the URL, its query and its credentials
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s timed out after %v; %s or raise --timeout", c.name, c.timeout, narrow)
	case strings.Contains(err.Error(), "x509"):
		return unusable("%s is not trusted: %w; give its authority's certificate with --ca-file", c.name, err)
	}
	return fmt.Errorf("cannot get an answer from %s: %w; check the address, and that the server is up", c.name, err)
}

// refused explains a reply that holds no result.
func (c *client) refused(reply *http.Response, e envelope, body []byte) error {
	said := e.Error
	if said == "" && !strings.Contains(reply.Header.Get("Content-Type"), "html") {
		said, _, _ = strings.Cut(strings.TrimSpace(string(body)), "\n")
	}
	what := c.name + " answered " + reply.Status
	if said != "" {
		what += fmt.Sprintf(" (%.300s)", said)
	}
	switch status := reply.StatusCode; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return unusable("%s; give credentials that it takes with --token-file, --user or --header, and for Mimir a tenant with --header 'X-Scope-OrgID: NAME'", what)
	case e.ErrorType == "timeout" || status == http.StatusGatewayTimeout:
		return fmt.Errorf("%s: the query timed out; %s, or raise --timeout and the server's own limit", what, narrow)
	case status == http.StatusUnprocessableEntity || e.ErrorType == "execution":
		return fmt.Errorf("%s: it could not run the query; %s or group by a coarser label", what, narrow)
	case status == http.StatusTooManyRequests || status >= 500:
		return fmt.Errorf("%s: it is overloaded, starting or down; try again later", what)
	case e.ErrorType == "bad_data":
		return unusable("%s: it cannot read the query; check --by and --selector", what)
	case status >= 300 && status < 400:
		to, _, _ := strings.Cut(reply.Header.Get("Location"), "?")
		return unusable("%s redirects to %.200s; give that address, or credentials if it is a login page", c.name, to)
	}
	return unusable("%s, which is not the Prometheus query API; give the server's own address, with its path prefix if it has one (/prometheus for Mimir)", what)
}

func (c *client) decode(e envelope) (answer, error) {
	var vector []struct {
		Metric map[string]string
		Value  [2]any // seconds since 1970, and the number as a string
	}
	if e.Data.ResultType != "vector" || json.Unmarshal(e.Data.Result, &vector) != nil {
		return answer{}, unusable("%s did not answer with a vector, as the Prometheus query API does", c.name)
	}
	a := answer{warnings: e.Warnings}
	if e.IsPartial {
		a.warnings = append(a.warnings, "the result is partial")
	}
	for _, sample := range vector {
		seconds, _ := sample.Value[0].(float64)
		text, _ := sample.Value[1].(string)
		value, err := strconv.ParseFloat(text, 64)
		if err != nil {
			value = math.NaN()
		}
		a.at, a.rows = time.UnixMilli(int64(math.Round(seconds*1000))).UTC(), append(a.rows, row{sample.Metric, value})
	}
	return a, nil
}
