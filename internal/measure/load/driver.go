package load

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

// A Driver carries out a checked plan. After Close it can drive the next
// server on the same port. Its methods are for one goroutine at a time.
type Driver struct {
	pace
	targets     []*http.Request
	address     address
	allowRemote bool
	client      *http.Client
	latest      atomic.Pointer[tally]
}

// New checks the plan and reads its files. It makes no connection or lookup.
func New(plan Plan) (*Driver, error) {
	pace, err := plan.pace()
	if err != nil {
		return nil, err
	}
	targets, err := plan.targets()
	if err != nil {
		return nil, err
	}
	d := &Driver{pace: pace, targets: targets, address: addressOf(targets[0].URL), allowRemote: plan.AllowRemote}
	if _, err := d.address.routes(d.allowRemote); err != nil {
		return nil, err
	}
	d.client = &http.Client{
		CheckRedirect: d.checkRedirect,
		Transport: &http.Transport{ // with no Proxy, the environment's is ignored
			DialContext:         d.dial,
			MaxIdleConnsPerHost: d.workers,
			MaxConnsPerHost:     d.workers,
			DisableCompression:  true, // ask for gzip only if the user does, and never inflate it
			ForceAttemptHTTP2:   true,
			// A local server seldom has a certificate that anyone has signed.
			TLSClientConfig: &tls.Config{InsecureSkipVerify: d.address.loopback()},
		},
	}
	return d, nil
}

var errRedirectLoop = errors.New("too many redirects")

func (d *Driver) checkRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case addressOf(next.URL) != d.address:
		return http.ErrUseLastResponse
	case len(via) >= 10:
		return errRedirectLoop
	}
	return nil
}

// Address is the host and port that the load goes to.
func (d *Driver) Address() string { return d.address.String() }

// Port is the port alone.
func (d *Driver) Port() int {
	port, _ := strconv.Atoi(d.address.port)
	return port
}

// Answers reports whether something accepts connections on the port. It sends
// no request.
func (d *Driver) Answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	conn, err := d.dial(ctx, "tcp", d.Address())
	if err != nil {
		return false
	}
	conn.Close()
	return true
}

// Wait returns once the port accepts connections. It fails after limit, or
// with the context's cause when that ends first.
func (d *Driver) Wait(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit,
		fmt.Errorf("nothing answered on %s within %v: check that --load names the port that the server listens on", d.address, limit))
	defer cancel()
	for pause := time.Millisecond; !d.Answers(ctx); pause = min(2*pause, 25*time.Millisecond) {
		if !sleep(ctx, pause) {
			return context.Cause(ctx)
		}
	}
	return nil
}

// WarmUp sends the plan's warm-up, and leaves its connections open for Send.
// It fails as Send does.
func (d *Driver) WarmUp(ctx context.Context) (Result, error) { return d.run(ctx, d.warmup) }

// Send sends the load. Requests that fail are part of the result. The error is
// [ErrServerGone] or the context's cause, and comes with the result so far.
func (d *Driver) Send(ctx context.Context) (Result, error) { return d.run(ctx, d.load) }

// Close drops the open connections. Call it before stopping the server, whose
// graceful shutdown may wait for them.
func (d *Driver) Close() { d.client.CloseIdleConnections() }

// sleep reports whether the whole time passed with the context still alive.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
