package load

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// ErrServerGone is wrapped by the error of a load that ended early because the
// server no longer listens, or no longer answers anything.
var ErrServerGone = errors.New("the server stopped answering")

// A phase is one stretch of load: the warm-up, or the part that is measured.
type phase struct {
	*Driver
	extent
	start time.Time
	taken atomic.Int64 // requests that workers have claimed
	tally *tally
}

func (d *Driver) run(ctx context.Context, e extent) (Result, error) {
	if e == (extent{}) {
		return Result{}, context.Cause(ctx)
	}
	if d.rate > 0 && e.duration > 0 {
		// The schedule fixes the count. Rounding error must not add a request.
		due := max(1, int(math.Ceil(d.rate*e.duration.Seconds()-1e-6)))
		if e.requests == 0 || due < e.requests {
			e.requests = due
		}
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	p := &phase{Driver: d, extent: e, tally: newTally(d.targets)}
	p.start = time.Now()
	d.latest.Store(p.tally)
	var workers sync.WaitGroup
	for range d.workers {
		workers.Go(func() {
			if err := p.work(ctx); err != nil {
				stop(err)
			}
		})
	}
	workers.Wait()

	result := p.tally.result(time.Since(p.start))
	if ctx.Err() == nil {
		result.Unsent = max(0, e.requests-result.Requests)
		result.Behind = d.rate > 0 && (result.Unsent > 0 || p.tally.late*100 > result.Requests)
	}
	return result, context.Cause(ctx)
}

// work sends one request after another until the phase ends or the server has gone.
func (p *phase) work(ctx context.Context) error {
	buffer := make([]byte, 16<<10)
	for p.duration == 0 || time.Since(p.start) < p.duration {
		n := int(p.taken.Add(1) - 1)
		if p.requests > 0 && n >= p.requests {
			break
		}
		due := time.Now()
		if p.rate > 0 {
			due = p.start.Add(time.Duration(float64(n) / p.rate * float64(time.Second)))
		}
		if !sleep(ctx, time.Until(due)) {
			break
		}
		sent := time.Now()
		answer, err := p.exchange(ctx, n%len(p.targets), buffer)
		if ctx.Err() != nil {
			break // cut off from this side, so not the server's failure
		}
		silence := p.tally.add(answer, err, due, sent)
		if err != nil {
			if err := p.checkAlive(ctx, err, silence); err != nil {
				return err
			}
		}
	}
	return nil
}

// exchange sends one request and reads all of its answer through buffer.
func (d *Driver) exchange(ctx context.Context, target int, buffer []byte) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	request := d.targets[target].WithContext(ctx)
	if request.Body != http.NoBody {
		request.Body, _ = request.GetBody() // reads from memory, so cannot fail
	}
	response, err := d.client.Do(request)
	if err != nil {
		return answer{target: target}, err
	}
	defer response.Body.Close()
	sum := crc32.NewIEEE() // computed in hardware, and the same in every process
	size, err := io.CopyBuffer(sum, response.Body, buffer)
	return answer{target, response.StatusCode, size, sum.Sum32()}, err
}

// checkAlive tells a failed request from a server that has gone. Silence is how
// long requests have been failing with no answer in between.
func (d *Driver) checkAlive(ctx context.Context, failure error, silence time.Duration) error {
	// One request that hangs is the handler's fault; a second in a row is the server's.
	if silence >= 2*d.timeout {
		return fmt.Errorf("%w: every request to %s has failed for %v (%s): look for a deadlock, or lower --concurrency or --rate",
			ErrServerGone, d.address, silence.Round(d.timeout/10), causeOf(failure))
	}
	// A full backlog also refuses connections on some systems, so try once more.
	var op *net.OpError
	if errors.As(failure, &op) && op.Op == "dial" && sleep(ctx, 50*time.Millisecond) && !d.Answers(ctx) {
		return fmt.Errorf("%w: cannot connect to %s (%s): see the server's output for why", ErrServerGone, d.address, causeOf(failure))
	}
	return nil
}
