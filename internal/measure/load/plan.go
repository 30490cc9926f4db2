// Package load sends a bounded amount of HTTP load to one host and port.
//
// It sits beside the supervision of a server and knows nothing of processes.
// The caller checks a [Plan] with [New], makes sure that the port is free with
// [Driver.Answers], starts the server, and then calls [Driver.Wait],
// [Driver.WarmUp], [Driver.Send] and [Driver.Close] in turn.
//
// Vegeta parses files of targets, but its attacker is not used: it times a
// request from the real send, which hides queueing once its workers are busy.
package load

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
)

// A Plan is the load that the user asked for. Each field is the value of a
// flag, which errors name. Only URL or Targets is required.
type Plan struct {
	URL     string   // --load: a URL, or short for one: ":8080/path", "localhost:8080"
	Targets string   // --targets: a file in vegeta's http or JSON format, sent in rotation
	Method  string   // --method: GET by default, or POST with a body
	Headers []string // --header: each "Name: value"; a target's own header wins
	Body    string   // --body: the text, or "@" and the name of a file

	// With both a count and a duration, the load ends at whichever comes first.
	// With neither, it is 2000 requests within 30 s, or 5 s at a fixed rate.
	Requests int           // --requests
	Duration time.Duration // --duration

	Concurrency int     // --concurrency: requests in flight, 16 by default; with Rate a ceiling, 256 by default
	Rate        float64 // --rate: requests a second; 0 sends each as soon as a worker is free

	// Warmup (--warmup) is a count ("500"), a duration ("2s") or "0" for none.
	// By default it is a tenth of the load, up to 1000 requests or 2 s.
	Warmup string

	Timeout     time.Duration // --request-timeout: for each request, its answer's body included; 10 s by default
	AllowRemote bool          // --allow-remote: the host need not be loopback
}

const (
	defaultRequests     = 2000
	defaultTimeLimit    = 30 * time.Second
	defaultRateDuration = 5 * time.Second
	defaultWorkers      = 16
	defaultRateWorkers  = 256
	defaultTimeout      = 10 * time.Second

	maxWarmupRequests = 1000
	maxWarmupDuration = 2 * time.Second
	maxWorkers        = 10_000
	minRate, maxRate  = 0.01, 1e6
)

// An extent ends a phase of load. A zero field sets no limit, and the zero
// extent sends nothing.
type extent struct {
	requests int
	duration time.Duration
}

// A pace is the part of a plan that says how much to send and how fast, with
// the defaults filled in.
type pace struct {
	load, warmup extent
	workers      int
	rate         float64
	timeout      time.Duration
}

func (p Plan) pace() (pace, error) {
	switch {
	case p.Requests < 0:
		return pace{}, fmt.Errorf("--requests is %d: give a count of 1 or more", p.Requests)
	case p.Duration < 0:
		return pace{}, fmt.Errorf("--duration is %v: give a positive time, such as 10s", p.Duration)
	case p.Concurrency < 0 || p.Concurrency > maxWorkers:
		return pace{}, fmt.Errorf("--concurrency is %d: give a number from 1 to %d", p.Concurrency, maxWorkers)
	case p.Rate != 0 && !(p.Rate >= minRate && p.Rate <= maxRate):
		return pace{}, fmt.Errorf("--rate is %v: give from %v to %.0f requests a second", p.Rate, minRate, maxRate)
	case p.Timeout < 0:
		return pace{}, errors.New("--request-timeout is negative: give a positive time, such as 10s")
	}

	load, workers := extent{defaultRequests, defaultTimeLimit}, defaultWorkers
	if p.Rate > 0 {
		load, workers = extent{duration: defaultRateDuration}, defaultRateWorkers
	}
	load = cmp.Or(extent{p.Requests, p.Duration}, load)
	workers = cmp.Or(p.Concurrency, workers)
	if load.requests > 0 {
		workers = min(workers, load.requests)
	}
	warmup, err := p.warmup(load, workers)
	return pace{load, warmup, workers, p.Rate, cmp.Or(p.Timeout, defaultTimeout)}, err
}

func (p Plan) warmup(load extent, workers int) (extent, error) {
	if p.Warmup == "" {
		if load.requests == 0 {
			return extent{duration: min(load.duration/10, maxWarmupDuration)}, nil
		}
		requests := min(int(math.Ceil(float64(load.requests)/10)), maxWarmupRequests)
		if p.Rate == 0 {
			requests = max(requests, workers) // so that the load finds its connections open
		}
		return extent{requests, maxWarmupDuration}, nil
	}
	if requests, err := strconv.Atoi(p.Warmup); err == nil && requests >= 0 {
		return extent{requests: requests}, nil
	}
	if duration, err := time.ParseDuration(p.Warmup); err == nil && duration >= 0 {
		return extent{duration: duration}, nil
	}
	return extent{}, fmt.Errorf("--warmup is %q: give a count such as 500, a time such as 2s, or 0 for none", p.Warmup)
}
