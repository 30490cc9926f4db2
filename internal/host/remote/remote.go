// Package remote is the HTTP client for a server that the user names: a service's
// pprof handlers for attach, and Prometheus for fleet. It turns the user's address,
// headers and certificates into requests, sends them to that server alone, and
// explains a request that got no answer. Credentials go into requests, and never into a message.
package remote

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// ParseAddress reads an http or https URL, host:port, or a port on this machine.
// Without a scheme, the address is https if access names a certificate, and otherwise http.
// It returns no error, as one would repeat the address and any password in it.
func ParseAddress(address string, access Access) (u *url.URL, ok bool) {
	if _, err := strconv.ParseUint(address, 10, 16); err == nil {
		address = ":" + address
	}
	if strings.HasPrefix(address, ":") {
		address = "localhost" + address
	}
	switch {
	case strings.Contains(address, "://"):
	case access.NamesCertificate():
		address = "https://" + address
	default:
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, false
	}
	u.RawPath = ""
	u.Fragment = ""
	return u, true
}

// A Client sends GET requests to the endpoints under one URL.
type Client struct {
	// Redirects is how many redirects a request may follow. One to another scheme,
	// host or port is never followed, as it would take the user's headers there.
	Redirects int

	base    url.URL // its user and query go with each request, and may be credentials
	header  http.Header
	secrets *regexp.Regexp // matches the credentials in base and header; nil if there are none
	http    http.Client
}

// NewClient reads the files that access names. Every error is about the user's flags, and names one.
func NewClient(base *url.URL, access Access) (*Client, error) {
	header, err := access.header()
	if err != nil {
		return nil, err
	}
	config, err := access.tls()
	if err != nil {
		return nil, err
	}
	c := &Client{base: *base, header: header, secrets: patternOf(secretsOf(base, header))}
	c.http.CheckRedirect = c.checkRedirect
	// An idle connection would be one more goroutine in the dump of a measured service.
	c.http.Transport = &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true}
	return c, nil
}

func (c *Client) checkRedirect(next *http.Request, via []*http.Request) error {
	if next.URL.Scheme != c.base.Scheme || next.URL.Host != c.base.Host || len(via) > c.Redirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// URL returns the client's address without credentials, for messages and recordings.
func (c *Client) URL() *url.URL {
	return &url.URL{Scheme: c.base.Scheme, Host: c.base.Host, Path: c.base.Path}
}

// Get requests an endpoint, with some parameters beside those of the client's URL.
// An error has been through [Client.Explain].
func (c *Client) Get(ctx context.Context, endpoint string, parameters url.Values) (*http.Response, error) {
	u := c.base
	u.Path = strings.TrimSuffix(u.Path, "/") + "/" + endpoint
	query := u.Query()
	maps.Copy(query, parameters)
	u.RawQuery = query.Encode()
	// net/http ignores a Host among the headers.
	request := &http.Request{Method: http.MethodGet, URL: &u, Header: c.header.Clone(), Host: c.header.Get("Host")}
	answer, err := c.http.Do(request.WithContext(ctx))
	if err != nil {
		return nil, c.Explain(err)
	}
	return answer, nil
}

// Status returns an answer's status, such as "404 Not Found", in words that are not the server's.
func Status(answer *http.Response) string {
	return strings.TrimSpace(strconv.Itoa(answer.StatusCode) + " " + http.StatusText(answer.StatusCode))
}
