// Package attach measures a live service through its net/http/pprof handlers.
// It stands at the start of the flow in place of a probed run: the profiles, trace
// and dump that it fetches become one capture, which cli writes as a recording.
// It asks for nothing that makes the service collect garbage.
package attach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"gotoll/internal/host/remote"
)

// A Service is the pprof handlers of one process.
type Service struct {
	client *remote.Client
	grace  time.Duration // how long to wait for an answer, beyond the time that it is asked to cover
}

// maxAnswerBytes is the most that is read of any answer.
const maxAnswerBytes = 512 << 20

// NewService takes host:port, the URL of a service or of its handlers, or any URL under /debug/pprof.
func NewService(address string, access remote.Access) (*Service, error) {
	u, ok := remote.ParseAddress(address, access)
	if !ok {
		return nil, errors.New("the address is neither host:port nor an http or https URL; try `gotoll attach localhost:6060`")
	}
	if u.Scheme == "http" && access.NamesCertificate() {
		return nil, errors.New("--ca and --cert are for TLS, but the URL begins with http://; write https://")
	}
	u.Path = indexPath(u.Path)
	// The rest of a query may be a token. Of the handlers' own parameters, gc would force a collection.
	query := u.Query()
	for _, name := range []string{"gc", "debug", "seconds"} {
		query.Del(name)
	}
	u.RawQuery = query.Encode()
	client, err := remote.NewClient(u, access)
	if err != nil {
		return nil, err
	}
	client.Redirects = 5
	return &Service{client: client, grace: 20 * time.Second}, nil
}

// indexPath returns the path of the handlers' index page, given the one that the user typed.
func indexPath(path string) string {
	const usual = "/debug/pprof"
	prefix, _, found := strings.Cut(path, usual)
	prefix = strings.TrimSuffix(prefix, "/")
	if !found && strings.HasSuffix(prefix, "/pprof") { // they are mounted elsewhere
		return prefix + "/"
	}
	return prefix + usual + "/"
}

// URL returns the address of the handlers, without credentials.
func (s *Service) URL() string { return s.client.URL().String() }

var (
	// errWriteTimeout is how handlers before Go 1.23 refuse a time that is not under their server's WriteTimeout.
	errWriteTimeout = errors.New("the server's WriteTimeout is too short for it; serve the handlers from a server without one")
	// errCutOff is an answer that a timeout ended. Since Go 1.23 the handlers extend their server's
	// WriteTimeout, but ignore a failure to do so, as when middleware wraps the ResponseWriter
	// without an Unwrap method. They then measure for the whole time, and cannot write the result.
	errCutOff = errors.New("it closed the connection, as a server's WriteTimeout or a proxy's timeout does; " +
		"serve the handlers without either")
	errNotProfile = errors.New("its answer was something else; " +
		"check that the URL leads to net/http/pprof's handlers, not to a login page")
)

// An unanswered error is that of a request to which no answer began.
type unanswered struct{ error }

func (u unanswered) Unwrap() error { return u.error }

// A request asks one of the handlers for something.
type request struct {
	endpoint string
	debug    int // the handler's parameter that chooses a text form; zero for the binary one
	seconds  int // the time to cover; zero for a snapshot
}

// get passes the body of a request's answer to read.
func (s *Service) get(ctx context.Context, r request, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(r.seconds)*time.Second+s.grace)
	defer cancel()
	parameters := url.Values{}
	if r.debug > 0 {
		parameters.Set("debug", fmt.Sprint(r.debug))
	}
	if r.seconds > 0 {
		parameters.Set("seconds", fmt.Sprint(r.seconds))
	}
	answer, err := s.client.Get(ctx, r.endpoint, parameters)
	if err != nil {
		return unanswered{cutOff(err, r)}
	}
	defer answer.Body.Close()
	if code := answer.StatusCode; r.seconds > 0 && (code == http.StatusBadGateway || code == http.StatusGatewayTimeout) {
		return errCutOff
	}
	if answer.StatusCode != http.StatusOK {
		return s.refusal(answer)
	}
	if err := read(io.LimitReader(answer.Body, maxAnswerBytes)); err != nil {
		return cutOff(s.client.Explain(cmp.Or(ctx.Err(), err)), r)
	}
	return nil
}

// cutOff tells a timeout from other closed connections: only a request that takes time runs into one.
func cutOff(err error, r request) error {
	if errors.Is(err, remote.ErrClosed) && r.seconds > 0 {
		return errCutOff
	}
	return err
}

// refusal explains an answer that is not OK. It repeats nothing of the body, which may echo credentials.
func (s *Service) refusal(answer *http.Response) error {
	start, _ := io.ReadAll(io.LimitReader(answer.Body, 512))
	body, status := string(start), remote.Status(answer)
	switch code := answer.StatusCode; {
	case strings.Contains(body, "exceeds server's WriteTimeout"):
		return errWriteTimeout
	case strings.HasPrefix(body, "Could not enable"):
		return errors.New("it is busy, as a process takes only one at a time; " +
			"try again when the other profiler or tracer has stopped")
	case strings.Contains(body, "HTTP request to an HTTPS server"), strings.Contains(body, "HTTP request was sent to HTTPS"):
		return errors.New("it speaks TLS; write https://")
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return fmt.Errorf("it is forbidden (%s); give credentials with --token-file, --user or --header", status)
	case code == http.StatusNotFound:
		return fmt.Errorf("it is missing (%s); the service must import net/http/pprof and serve its handlers", status)
	case code/100 == 3:
		if to, err := answer.Location(); err == nil {
			return fmt.Errorf("it redirects to %s, which is not followed; attach to that address if you trust it",
				s.client.Quote(to.Scheme+"://"+to.Host))
		}
	}
	return fmt.Errorf("it answered %s", status)
}
