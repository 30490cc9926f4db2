package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	prom "github.com/prometheus/common/model"

	"gotoll/internal/host/remote"
)

// An InputError is a failure that the user's address, credentials or flags are the cause of.
type InputError struct{ error }

func (e *InputError) Unwrap() error { return e.error }

func unusable(format string, args ...any) error { return &InputError{fmt.Errorf(format, args...)} }

// maxAnswerBytes is far more than an answer with a row for each of 100,000 services takes.
const maxAnswerBytes = 64 << 20

// A client makes instant queries of the Prometheus HTTP API, which Thanos and Mimir also serve.
type client struct {
	*remote.Client
	timeout time.Duration  // for each query
	root    *remote.Client // for the address without its last part, if that may be a page of the server's; or nil
}

func newClient(o Options) (*client, error) {
	u, ok := remote.ParseAddress(o.URL, o.Access)
	if !ok {
		return nil, unusable("that is not an address of Prometheus; give one such as http://localhost:9090")
	}
	for _, ending := range []string{"/", "/api/v1/query", "/api/v1", "/graph"} {
		u.Path = strings.TrimSuffix(u.Path, ending)
	}
	// Any other parameter may be a token, and is kept.
	query := u.Query()
	maps.DeleteFunc(query, func(name string, _ []string) bool { return panelParameter.MatchString(name) })
	u.RawQuery = query.Encode()

	c := &client{timeout: o.Timeout}
	var err error
	c.Client, err = remote.NewClient(u, o.Access)
	if prefix, page := path.Split(u.Path); err == nil && slices.Contains(pages, page) {
		u.Path = strings.TrimSuffix(prefix, "/")
		c.root, err = remote.NewClient(u, o.Access)
	}
	if err != nil {
		return nil, &InputError{err}
	}
	return c, nil
}

var (
	// pages are those of Prometheus's web interface, whose addresses people paste. /query is its home since version 3.
	pages = []string{
		"query", "alerts", "rules", "targets", "status", "config", "flags", "tsdb-status", "service-discovery",
	}
	// panelParameter matches the names under which the query page keeps its panels in the address.
	panelParameter = regexp.MustCompile(`^g\d+\.`)
)

// leavePage moves to the server's root, and reports whether the address may have been one of its pages.
// The address is first tried as it was given, as a name such as /query may also be a proxy's prefix.
func (c *client) leavePage() bool {
	if c.root == nil {
		return false
	}
	c.Client, c.root = c.root, nil
	return true
}

// An answer is the result of one query.
type answer struct {
	rows     prom.Vector // a value may be NaN or infinite
	warnings []string
}

// An envelope is the body of every reply of the API.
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
	parameters := url.Values{"query": {expression}, "timeout": {fmt.Sprint(c.timeout.Seconds())}}
	if !at.IsZero() {
		parameters.Set("time", prom.Time(at.UnixMilli()).String())
	}
	reply, err := c.Get(bounded, "api/v1/query", parameters)
	if err != nil {
		return answer{}, c.unanswered(ctx, err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxAnswerBytes))
	if err != nil {
		return answer{}, c.unanswered(ctx, c.Explain(err))
	}
	var e envelope
	if json.Unmarshal(body, &e) != nil || e.Status != "success" || reply.StatusCode != http.StatusOK {
		return answer{}, c.refused(reply, e, body)
	}
	a := answer{warnings: e.Warnings}
	if e.Data.ResultType != "vector" || json.Unmarshal(e.Data.Result, &a.rows) != nil || slices.Contains(a.rows, nil) {
		return answer{}, unusable("%s did not answer with a vector, as the Prometheus query API does", c.URL())
	}
	if e.IsPartial {
		a.warnings = append(a.warnings, "the result is partial")
	}
	return a, nil
}

var errNotAPI = errors.New("not the Prometheus query API")

const askForLess = "narrow --selector, shorten --window"

// unanswered explains a request that got no whole reply.
func (c *client) unanswered(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, remote.ErrTimeout):
		return fmt.Errorf("%s timed out after %v; %s or raise --timeout", c.URL(), c.timeout, askForLess)
	case errors.Is(err, remote.ErrUntrusted):
		return unusable("%s: %w", c.URL(), err)
	}
	return fmt.Errorf("cannot get an answer from %s: %w", c.URL(), err)
}

// refused explains a reply that holds no result.
func (c *client) refused(reply *http.Response, e envelope, body []byte) error {
	said := e.Error
	if said == "" && !strings.Contains(reply.Header.Get("Content-Type"), "html") {
		said, _, _ = strings.Cut(strings.TrimSpace(string(body)), "\n")
	}
	what := fmt.Sprintf("%s answered %s", c.URL(), remote.Status(reply))
	if said != "" {
		what += " (" + c.Quote(said) + ")"
	}
	switch status := reply.StatusCode; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return unusable("%s; give credentials that it takes with --token-file, --user or --header, "+
			"and for Mimir a tenant with --header 'X-Scope-OrgID: NAME'", what)
	case e.ErrorType == "timeout" || status == http.StatusGatewayTimeout:
		return fmt.Errorf("%s: the query timed out; %s, or raise --timeout and the server's own limit", what, askForLess)
	case e.ErrorType == "execution" || status == http.StatusUnprocessableEntity:
		return fmt.Errorf("%s: it could not run the query; %s or group by a coarser label", what, askForLess)
	case status == http.StatusTooManyRequests || status >= 500:
		return fmt.Errorf("%s: it is overloaded, starting or down; try again later", what)
	case e.ErrorType == "bad_data":
		return unusable("%s: it cannot read the query; check --by and --selector", what)
	case status/100 == 3:
		to, _, _ := strings.Cut(reply.Header.Get("Location"), "?")
		return unusable("%s redirects to %s; give that address, or credentials if it is a login page", c.URL(), c.Quote(to))
	}
	return unusable("%s, which is %w; give the server's own address, "+
		"with its path prefix if it has one (/prometheus for Mimir)", what, errNotAPI)
}
