package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
)

// The failures that callers act on. Each reads as a clause about the server.
var (
	ErrTimeout   = errors.New("it did not answer in time")
	ErrClosed    = errors.New("it closed the connection")
	ErrUntrusted = errors.New("its certificate is not trusted")
)

// Explain turns an error from sending a request, or from reading its answer, into why it failed and what to try.
func (c *Client) Explain(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // without the URL's credentials
	}
	unverified, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	lookup, lookupFailed := errors.AsType[*net.DNSError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return ErrTimeout
	case errors.Is(err, syscall.ECONNREFUSED):
		return errors.New("nothing listens there; check the port, or forward it with `kubectl port-forward` or `ssh -L`")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET):
		return ErrClosed
	case untrusted:
		return fmt.Errorf("%w (%w); check the host's name, or name its authority's certificate with --ca FILE",
			ErrUntrusted, unverified.Err)
	case lookupFailed && lookup.IsNotFound:
		return errors.New("its host name was not found; check the spelling")
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("it does not speak TLS; write http://")
	case strings.Contains(err.Error(), "tls: certificate required"): // crypto/tls has no type for an alert that it receives
		return errors.New("it wants a client's certificate; give --cert FILE and --key FILE")
	}
	return err
}
