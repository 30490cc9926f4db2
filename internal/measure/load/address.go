package load

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	hasScheme   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)
	barePort    = regexp.MustCompile(`^[0-9]+($|[/?])`)
	credentials = regexp.MustCompile(`(?s)^([A-Za-z]+://)?.*@`)
	secretQuery = regexp.MustCompile(`(?i)([?&][^=&]*(?:key|token|secret|pass|auth|sig|credential)[^=&]*=)[^&]*`)
)

// parseURL accepts a URL or the short forms that people type for a local server.
func parseURL(raw string) (*url.URL, error) {
	full := strings.TrimSpace(raw)
	if barePort.MatchString(full) {
		full = ":" + full
	}
	if !hasScheme.MatchString(full) {
		full = "http://" + full
	}
	u, err := url.Parse(full) // its error is not passed on, as it quotes credentials
	switch {
	case err != nil || u.Host == "":
		return nil, fmt.Errorf("%q is not a URL: write it like http://localhost:8080/path or :8080/path", redact(raw))
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, fmt.Errorf("%q is not an HTTP URL: use http:// or https://, or drive the server with --load-cmd", redact(raw))
	}
	if port, err := strconv.Atoi(portOf(u)); err != nil || port < 1 || port > 65535 {
		return nil, fmt.Errorf("%q has no usable port: give the one that the server listens on, from 1 to 65535", redact(raw))
	}
	if u.Hostname() == "" {
		u.Host = net.JoinHostPort("localhost", portOf(u))
	}
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u, nil
}

// redact removes credentials from text that may not even parse as a URL.
func redact(raw string) string {
	return hideSecrets(credentials.ReplaceAllString(raw, "$1"))
}

// display is u without credentials.
func display(u *url.URL) string {
	public := *u
	public.User = nil
	return hideSecrets(public.String())
}

func hideSecrets(raw string) string { return secretQuery.ReplaceAllString(raw, "${1}REDACTED") }

func portOf(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// An address is the one host and port that load may go to.
type address struct {
	host, port string
}

func addressOf(u *url.URL) address { return address{strings.ToLower(u.Hostname()), portOf(u)} }

func (a address) String() string { return net.JoinHostPort(a.host, a.port) }

// loopback goes by the spelling alone, so that refusing a host sends nothing anywhere.
func (a address) loopback() bool {
	ip, err := netip.ParseAddr(a.host)
	return a.host == "localhost" || err == nil && ip.IsLoopback()
}

// routes lists what may be dialled to reach a. No resolver is asked about
// localhost, as one could answer with another machine.
func (a address) routes(allowRemote bool) ([]string, error) {
	ip, err := netip.ParseAddr(a.host)
	switch {
	case a.host == "localhost":
		return []string{net.JoinHostPort("127.0.0.1", a.port), net.JoinHostPort("::1", a.port)}, nil
	case a.loopback() || allowRemote:
		return []string{a.String()}, nil
	case err == nil && ip.IsUnspecified():
		return nil, fmt.Errorf("%s is an address to listen on: send the load to localhost:%s", a, a.port)
	}
	return nil, fmt.Errorf("%s is not a loopback address: use localhost, or add --allow-remote if that server is yours to load", a)
}

// dial is the only way out of this package, so it applies the guard again.
func (d *Driver) dial(ctx context.Context, network, hostPort string) (net.Conn, error) {
	if !strings.EqualFold(hostPort, d.address.String()) {
		return nil, fmt.Errorf("load goes only to %s, not to %s", d.address, hostPort)
	}
	routes, err := d.address.routes(d.allowRemote)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: max(d.timeout, time.Second)}
	var first error
	for _, route := range routes {
		conn, err := dialer.DialContext(ctx, network, route)
		if err == nil {
			return conn, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}
