// Package attach measures a live service through its net/http/pprof handlers.
// It asks for nothing that makes the service collect garbage.
package attach

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/net/http/httpguts"
)

// Access is what a service may ask of its clients.
type Access struct {
	Headers       []string // each "Name: value"
	CA, Cert, Key string   // PEM files
}

// A Service is where the handlers are. Credentials go only into its requests: never into a message or a recording.
type Service struct {
	base   url.URL // ends in a slash; its user and query may be secrets
	header http.Header
	client *http.Client
	grace  time.Duration // for an answer, beyond the time that it is asked to measure
}

const pprofPath = "/debug/pprof"

// NewService takes host:port, the URL of a service or of its handlers, or any URL under /debug/pprof.
func NewService(address string, access Access) (*Service, error) {
	base, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	s := &Service{base: *base, header: http.Header{}, grace: 20 * time.Second}
	for i, h := range access.Headers {
		name, value, ok := strings.Cut(h, ":")
		if value = strings.TrimSpace(value); !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("--header number %d is not of the form 'Name: value'", i+1)
		}
		s.header.Add(name, value)
	}
	config, err := access.tls()
	if err != nil {
		return nil, err
	}
	if base.Scheme == "http" && (access.CA != "" || access.Cert != "") {
		if strings.Contains(address, "://") {
			return nil, errors.New("--ca and --cert are for TLS, but the URL begins with http://; write https://")
		}
		s.base.Scheme = "https"
	}
	s.client = &http.Client{
		// An idle connection would be one more goroutine in the service's dump.
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true},
		CheckRedirect: sameOrigin,
	}
	return s, nil
}

func parseAddress(address string) (*url.URL, error) {
	if _, err := strconv.ParseUint(address, 10, 16); err == nil {
		address = ":" + address
	}
	if strings.HasPrefix(address, ":") {
		address = "localhost" + address
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The address is not repeated, as a password in it may be what is wrong.
		return nil, errors.New("the address is neither host:port nor an http or https URL; try `gotoll attach localhost:6060`")
	}
	prefix, _, found := strings.Cut(u.Path, pprofPath)
	if prefix = strings.TrimSuffix(prefix, "/"); !found && strings.HasSuffix(prefix, "/pprof") {
		u.Path = prefix + "/" // mounted elsewhere
	} else {
		u.Path = prefix + pprofPath + "/"
	}
	// The rest of a query may be a token. Of the handlers' own words, gc would force a collection.
	query := u.Query()
	for _, word := range []string{"gc", "debug", "seconds"} {
		query.Del(word)
	}
	u.RawPath, u.RawQuery, u.Fragment = "", query.Encode(), ""
	return u, nil
}

func (a Access) tls() (*tls.Config, error) {
	config := new(tls.Config)
	if a.CA != "" {
		data, err := os.ReadFile(a.CA)
		if err != nil {
			return nil, fmt.Errorf("--ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(data) {
			return nil, fmt.Errorf("--ca %s holds no certificate in PEM form; give the file that begins -----BEGIN CERTIFICATE-----", a.CA)
		}
	}
	if a.Cert != "" || a.Key != "" {
		pair, err := tls.LoadX509KeyPair(a.Cert, a.Key)
		if err != nil {
			return nil, fmt.Errorf("--cert and --key must name a client's certificate and its key, in PEM form: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// URL returns the address of the handlers, without credentials.
func (s *Service) URL() string {
	return (&url.URL{Scheme: s.base.Scheme, Host: s.base.Host, Path: s.base.Path}).String()
}

// sameOrigin keeps requests, and so their headers, at the scheme, host and port that the user named.
func sameOrigin(next *http.Request, via []*http.Request) error {
	const most = 5
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > most {
		return http.ErrUseLastResponse
	}
	return nil
}

// errWriteTimeout is how handlers before Go 1.23 refuse a time that is not under their server's WriteTimeout.
var errWriteTimeout = errors.New("the server's WriteTimeout is too short for it; serve the handlers from a server without one")

// An unreachable is the error for a request that got no answer.
type unreachable struct{ error }

// get passes the body of an endpoint's answer to read. It is to take some time, and the grace beyond.
func (s *Service) get(ctx context.Context, endpoint string, query url.Values, takes time.Duration, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, takes+s.grace)
	defer cancel()
	u, all := s.base, s.base.Query()
	maps.Copy(all, query)
	u.Path, u.RawQuery = u.Path+endpoint, all.Encode()
	request := &http.Request{Method: http.MethodGet, URL: &u, Header: s.header.Clone(), Host: s.header.Get("Host")}
	answer, err := s.client.Do(request.WithContext(ctx))
	if err != nil {
		return unreachable{explain(err)}
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return refusal(answer)
	}
	const largest = 512 << 20
	if err = read(io.LimitReader(answer.Body, largest)); ctx.Err() != nil && err != nil {
		return explain(ctx.Err())
	}
	return err
}

// explain says why a request got no answer, and what to try.
func explain(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	_, untrusted := errors.AsType[x509.UnknownAuthorityError](err)
	_, unnamed := errors.AsType[*net.DNSError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("it did not answer in time")
	case errors.Is(err, syscall.ECONNREFUSED):
		return errors.New("nothing listens there; check the port, or forward it with `kubectl port-forward` or `ssh -L`")
	case untrusted:
		return errors.New("its certificate is signed by an authority that is not known here; name that authority's certificate with --ca FILE")
	case unnamed:
		return errors.New("its host name was not found; check the spelling")
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("it does not speak TLS; write http://")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET):
		return errors.New("it closed the connection, as a server's WriteTimeout or a proxy's does; try fewer --seconds")
	case strings.Contains(err.Error(), "tls: certificate required"):
		return errors.New("it wants a client's certificate; give --cert FILE and --key FILE")
	}
	return err
}

// refusal explains an answer that is not OK. It repeats nothing of the body, which may echo credentials.
func refusal(answer *http.Response) error {
	start, _ := io.ReadAll(io.LimitReader(answer.Body, 512))
	body, status := string(start), strings.TrimSpace(fmt.Sprint(answer.StatusCode, " ", http.StatusText(answer.StatusCode)))
	switch code := answer.StatusCode; {
	case strings.Contains(body, "exceeds server's WriteTimeout"):
		return errWriteTimeout
	case strings.HasPrefix(body, "Could not enable"):
		return errors.New("it is busy, as a process takes only one at a time; try again when the other profiler or tracer has stopped")
	case strings.Contains(body, "HTTP request to an HTTPS server"), strings.Contains(body, "HTTP request was sent to HTTPS"):
		return errors.New("it speaks TLS; write https://")
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return fmt.Errorf("it is forbidden (%s); pass credentials with --header 'Authorization: …'", status)
	case code == http.StatusNotFound:
		return fmt.Errorf("it is missing (%s); the service must import net/http/pprof and serve its handlers", status)
	case code/100 == 3:
		if to, err := answer.Location(); err == nil {
			return fmt.Errorf("it redirects to %s://%s, which is not followed; attach to that address if you trust it", to.Scheme, to.Host)
		}
	}
	return fmt.Errorf("it answered %s", status)
}
