package load

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"gotoll/internal/core/histogram"
)

// A Result is what one phase of load saw.
type Result struct {
	Requests  int       // those that ended, well or badly
	Errors    int       // transport failures, and statuses of 400 and up
	Failures  []Failure // Errors by cause, commonest first
	Redirects int       // answers that redirect and were not followed, as they lead elsewhere

	Elapsed time.Duration
	Rate    float64 // requests a second

	// Latency runs to the end of the answer's body, failures included. At a
	// fixed rate it runs from when the request was due, so it counts the wait
	// for a free worker. Percentiles are exact to 0.1%.
	P50, P90, P99, Max time.Duration

	// Targets has the figures above for each method and path, if there are several.
	Targets []Target

	// Unsent counts the requests that were planned when the duration ran out.
	Unsent int
	// Behind says that a fixed rate was not kept: some requests went unsent, or
	// more than 1% left over 10 ms late.
	Behind bool

	// Digest is the same for two loads that drew the same set of distinct
	// (target, status, body), in any order and number. It is empty when there
	// is nothing to compare: the answers varied too much to keep, or the load
	// ended before it had tried each target.
	Digest string
}

// A Target is the requests of one method and path, which are its Name.
type Target struct {
	Name string
	Result
}

// A Failure is one cause of errors. Cause never holds a URL.
type Failure struct {
	Cause string // "status 503 Service Unavailable", "timeout", …
	Count int
}

const (
	maxCauses    = 16   // further ones are tallied as "other"
	spareAnswers = 4096 // distinct answers kept, beyond one for each target
	lateness     = 10 * time.Millisecond
)

// An answer is what tells one response from another.
type answer struct {
	target, status int
	size           int64
	checksum       uint32
}

// A tally gathers a phase's outcomes in memory that does not grow with their number.
type tally struct {
	mu           sync.Mutex
	targets      int
	latencies    histogram.Histogram
	timeline     timeline
	named        []*targetTally // by target; nil if they all have one name
	causes       map[string]int
	answers      map[answer]bool // nil once there are too many
	redirects    int
	late         int
	lastAnswer   time.Time
	failingSince time.Time // zero if the last request to end was answered
}

func newTally(targets []*http.Request) *tally {
	return &tally{
		targets: len(targets), named: targetTallies(targets), timeline: timeline{start: time.Now()},
		causes: map[string]int{}, answers: map[answer]bool{},
	}
}

// add records a request that has just ended. It returns how long requests have
// been failing with no answer in between.
func (t *tally) add(a answer, err error, due, sent time.Time) (silence time.Duration) {
	now := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.latencies.Add(now.Sub(due))
	t.timeline.add(now, now.Sub(due))
	if t.named != nil {
		t.named[a.target].add(now.Sub(due), err != nil || a.status >= 400)
	}
	if sent.Sub(due) > lateness {
		t.late++
	}
	if err != nil {
		t.fail(causeOf(err))
		t.failingSince = cmp.Or(t.failingSince, sent)
		return min(now.Sub(t.failingSince), now.Sub(t.lastAnswer))
	}

	t.lastAnswer, t.failingSince = now, time.Time{}
	switch {
	case a.status >= 400:
		t.fail(strings.TrimSpace(fmt.Sprint("status ", a.status, " ", http.StatusText(a.status))))
	case a.status >= 300 && a.status != http.StatusNotModified:
		t.redirects++
	}
	if t.answers != nil {
		t.answers[a] = true
		if len(t.answers) > t.targets+spareAnswers {
			t.answers = nil
		}
	}
	return 0
}

func (t *tally) fail(cause string) {
	if t.causes[cause] == 0 && len(t.causes) >= maxCauses {
		cause = "other"
	}
	t.causes[cause]++
}

// causeOf names a transport failure in fixed words. The error's own text may
// quote a URL with its secrets, and differs with each connection's port.
func causeOf(err error) string {
	var (
		timeout     interface{ Timeout() bool }
		errno       syscall.Errno
		certificate *tls.CertificateVerificationError
	)
	switch {
	case errors.Is(err, context.DeadlineExceeded), errors.As(err, &timeout) && timeout.Timeout():
		return "timeout"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "connection closed before the answer ended"
	case errors.As(err, &errno):
		return errno.Error()
	case errors.As(err, &certificate):
		return "untrusted certificate"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "the server speaks http, not https"
	case errors.Is(err, errRedirectLoop):
		return errRedirectLoop.Error()
	}
	return "no valid HTTP answer"
}

func (t *tally) result(elapsed time.Duration) Result {
	r := Result{
		Requests:  t.latencies.Count,
		Redirects: t.redirects,
		Elapsed:   elapsed,
		P50:       t.latencies.Percentile(50),
		P90:       t.latencies.Percentile(90),
		P99:       t.latencies.Percentile(99),
		Max:       t.latencies.Max,
		Digest:    t.digest(),
		Targets:   targetResults(t.named),
	}
	if elapsed > 0 {
		r.Rate = float64(r.Requests) / elapsed.Seconds()
	}
	for cause, count := range t.causes {
		r.Errors += count
		r.Failures = append(r.Failures, Failure{cause, count})
	}
	slices.SortFunc(r.Failures, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Cause, b.Cause))
	})
	return r
}

func (t *tally) digest() string {
	if len(t.answers) == 0 || t.latencies.Count < t.targets {
		return ""
	}
	lines := make([]string, 0, len(t.answers))
	for a := range t.answers {
		lines = append(lines, fmt.Sprint(a))
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return fmt.Sprintf("%x", sum[:16])
}
