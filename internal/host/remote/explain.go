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
	"slices"
	"strings"
	"syscall"
)

// The failures that callers act on. Each reads as a clause about the server.
var (
	ErrTimeout   = errors.New("it did not answer in time")
	ErrClosed    = errors.New("it closed the connection")
	ErrUntrusted = errors.New("its certificate is not trusted")
)

// Windows gives these in place of syscall's ECONN errors, which it defines but never returns.
// No other system has an error with these numbers.
const (
	wsaConnAborted syscall.Errno = 10053
	wsaConnReset   syscall.Errno = 10054
	wsaConnRefused syscall.Errno = 10061
)

// Explain turns an error from sending a request, or from reading its answer, into why it failed and what to try.
func (c *Client) Explain(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // without the URL's credentials
	}
	unverified, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	lookup, lookupFailed := errors.AsType[*net.DNSError](err)
	isAny := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return ErrTimeout
	case isAny(syscall.ECONNREFUSED, wsaConnRefused):
		return errors.New("nothing listens there; check the port, or forward it with `kubectl port-forward` or `ssh -L`")
	case isAny(io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, wsaConnReset, wsaConnAborted):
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
	// The error may quote what the server sent.
	return errors.New(c.Quote(err.Error()))
}
