// Package loadtest runs a server under load: it starts it, waits until it listens,
// measures it for the length of the load, and stops it.
package loadtest

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"gotoll/internal/core/unit"
	"gotoll/internal/measure/load"
)

// A Load is the traffic to put on a server.
type Load struct {
	load.Plan
	// Command is the user's own generator, a shell command, which takes the place of the plan's requests.
	Command                   string
	StartTimeout, StopTimeout time.Duration

	words []string // the flags as they were given, without secrets
}

// maxCommandTime bounds a generator that has no --duration.
const maxCommandTime = 10 * time.Minute

// Flags declares the flags of a load. The result, called once they are set,
// returns the load, or nil if none was asked for.
func Flags(flags *flag.FlagSet) func() (*Load, error) {
	l, own := new(Load), flag.NewFlagSet("", flag.ContinueOnError)
	own.StringVar(&l.URL, "load", "", "wait for the server, send load to `URL`, stop the server, and report on the load's window")
	own.StringVar(&l.Targets, "targets", "", "as --load, with the requests in a `FILE` of vegeta's format")
	own.StringVar(&l.Command, "load-cmd", "", "as --load, with your own generator, a shell `COMMAND`")
	own.IntVar(&l.Requests, "requests", 0, "send `N` requests (default 2000); with --load-cmd, how many it sends")
	own.Var((*unit.Duration)(&l.Duration), "duration", "send for this `TIME` at most")
	own.IntVar(&l.Concurrency, "concurrency", 0, "keep `N` requests in flight (default 16); with --rate, at most so many")
	own.Float64Var(&l.Rate, "rate", 0, "send `N` requests a second, however slow the answers are")
	own.StringVar(&l.Method, "method", "", "the requests' `METHOD` (default GET, or POST with a body)")
	own.Func("header", "add a `'Name: value'` to each request; repeatable", func(h string) error {
		l.Headers = append(l.Headers, h)
		return nil
	})
	own.StringVar(&l.Body, "body", "", "the requests' body: `TEXT`, or @ and a file's name")
	own.StringVar(&l.Warmup, "warmup", "", "a `COUNT` or time of requests to send before measuring (default a tenth of the load)")
	own.BoolVar(&l.AllowRemote, "allow-remote", false, "let the load go to a host that is not loopback")
	l.StartTimeout, l.StopTimeout = 30*time.Second, 5*time.Second
	own.Var((*unit.Duration)(&l.Timeout), "request-timeout", "give up on a request after this `TIME` (default 10s)")
	own.Var((*unit.Duration)(&l.StartTimeout), "start-timeout", "wait this `TIME` for the server to listen (default 30s)")
	own.Var((*unit.Duration)(&l.StopTimeout), "stop-timeout", "wait this `TIME` after SIGTERM before killing the server (default 5s)")
	own.VisitAll(func(f *flag.Flag) { flags.Var(f.Value, f.Name, f.Usage) })

	return func() (*Load, error) {
		var given []string
		flags.Visit(func(f *flag.Flag) {
			if own.Lookup(f.Name) != nil {
				given = append(given, f.Name)
				l.remember(f)
			}
		})
		if len(given) == 0 {
			return nil, nil
		}
		return l, l.check(given)
	}
}

func (l *Load) check(given []string) error {
	switch {
	case l.URL == "" && l.Targets == "" && l.Command == "":
		return fmt.Errorf("--%s needs --load URL, which says where the load goes; a flag of the program's own goes after its package", given[0])
	case slices.Contains(given, "requests") && l.Requests < 1:
		return errors.New("--requests needs a count of 1 or more")
	case l.Command == "":
	case l.URL == "" && !canSeeListeners:
		return errors.New("--load-cmd needs --load URL on this system, to tell when the server is ready")
	default:
		for _, name := range given {
			if name == "rate" || name == "concurrency" || name == "warmup" && l.URL == "" {
				return fmt.Errorf("--%s is for gotoll's own requests; with --load-cmd, set it in your generator", name)
			}
		}
	}
	_, err := l.driver()
	return err
}

// driver returns nil for a generator of the user's whose port was not named.
func (l *Load) driver() (*load.Driver, error) {
	plan := l.Plan
	if plan.URL == "" && plan.Targets == "" {
		return nil, nil
	}
	if l.Command != "" && plan.Warmup == "" {
		plan.Warmup = "0"
	}
	return load.New(plan)
}

func (l *Load) remember(f *flag.Flag) {
	switch f.Name {
	case "allow-remote":
		l.words = append(l.words, "--allow-remote="+f.Value.String())
	case "header":
		for _, header := range l.Headers {
			if name, _, _ := strings.Cut(header, ":"); !slices.Contains([]string{"accept", "accept-encoding", "content-type", "host"}, strings.ToLower(name)) {
				header = name + ": REDACTED"
			}
			l.words = append(l.words, "--header", header)
		}
	default:
		l.words = append(l.words, "--"+f.Name, f.Value.String())
	}
}

// Words returns the flags that ask for the load, less the values of headers that may be secret.
func (l *Load) Words() []string {
	if l == nil {
		return nil
	}
	return l.words
}
