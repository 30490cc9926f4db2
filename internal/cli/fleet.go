package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"flag"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"gotoll/internal/core/unit"
	"gotoll/internal/render/text"
	"gotoll/internal/workflow/fleet"
)

func fleetCommand() command {
	return command{
		name: "fleet", usage: "[flags] PROMETHEUS_URL", summary: "rank many services by what GC costs them",
		details: "It asks Prometheus, Thanos or Mimir for the series that client_golang exports by default, and uses those of runtime/metrics where they exist. " +
			"The server aggregates, so the number of queries is the same for any number of instances. " +
			"A bearer token may also be in " + tokenVar + ", and a user and password in the URL.",
		setup: func(flags *flag.FlagSet, std Streams) action { return newFleetCmd(flags, std).run },
	}
}

const tokenVar = "GOTOLL_PROMETHEUS_TOKEN"

// fleetCmd holds the flags of gotoll fleet, and runs it.
type fleetCmd struct {
	fleet.Options
	flags *flag.FlagSet
	out   *output
	// Credentials are checked after the flags, whose errors repeat the value.
	headers []string
	user    string
}

func newFleetCmd(flags *flag.FlagSet, std Streams) *fleetCmd {
	s := &fleetCmd{flags: flags, out: newOutput(flags, std, toStdout)}
	s.By, s.Window, s.Timeout, s.Header = []string{"job"}, time.Hour, 30*time.Second, http.Header{}
	flags.Func("by", "group instances into services by these `LABELS`, such as namespace,app (default job)", func(text string) (err error) {
		s.By, err = fleet.ParseLabels(text)
		return err
	})
	flags.Func("selector", "take only the series that fit `MATCHERS`, such as env=prod or {team=~\"a|b\"}; repeatable", func(text string) error {
		matchers, err := fleet.ParseSelector(text)
		s.Selector = append(s.Selector, matchers...)
		return err
	})
	flags.Func("window", "look at this much `TIME`, such as 30m or 7d (default 1h)", s.setWindow)
	flags.Func("at", "end the window at this `TIME`, as RFC 3339 or seconds since 1970, and not now", s.setAt)
	flags.Var((*unit.Duration)(&s.Timeout), "timeout", "wait this `TIME` for each query (default 30s)")
	flags.Func("token-file", "send the bearer token in `FILE`", func(file string) error {
		token, err := os.ReadFile(file)
		s.headers = append(s.headers, "Authorization: Bearer "+strings.TrimSpace(string(token)))
		return err
	})
	flags.StringVar(&s.user, "user", "", "use basic authentication as `NAME:PASSWORD`")
	flags.Func("header", "send the header `'NAME: VALUE'`, such as Mimir's X-Scope-OrgID; repeatable", func(header string) error {
		s.headers = append(s.headers, header)
		return nil
	})
	flags.Func("ca-file", "trust only the certificate authorities in the PEM `FILE`", s.setAuthorities)
	return s
}

// setWindow takes Prometheus's days and weeks too.
func (s *fleetCmd) setWindow(text string) (err error) {
	hours := time.Duration(1)
	for suffix, n := range map[string]time.Duration{"d": 24, "w": 7 * 24} {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			text, hours = number+"h", n
		}
	}
	window, err := unit.ParseDuration(text)
	if err != nil || window < time.Second || window > 10*365*24*time.Hour/hours {
		return errors.New("give a time that holds a few scrapes, such as 5m, 1h or 7d")
	}
	s.Window = (window * hours).Truncate(time.Second)
	return nil
}

func (s *fleetCmd) setAt(text string) (err error) {
	if seconds, err := strconv.ParseInt(text, 10, 64); err == nil {
		s.At = time.Unix(seconds, 0)
	} else if s.At, err = time.Parse(time.RFC3339, text); err != nil {
		return errors.New("give a time such as 2026-03-01T12:00:00Z, or seconds since 1970")
	}
	return nil
}

func (s *fleetCmd) setAuthorities(file string) error {
	certificates, err := os.ReadFile(file)
	s.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	if err == nil && !s.TLS.RootCAs.AppendCertsFromPEM(certificates) {
		return errors.New("it holds no certificate in PEM form")
	}
	return err
}

// setHeaders lets a flag's Authorization overrule the environment's.
func (s *fleetCmd) setHeaders() error {
	var headers []string
	if token := strings.TrimSpace(os.Getenv(tokenVar)); token != "" {
		headers = append(headers, "Authorization: Bearer "+token)
	}
	if s.user != "" {
		if !strings.Contains(s.user, ":") {
			return usagef("--user takes NAME:PASSWORD")
		}
		headers = append(headers, "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte(s.user)))
	}
	for _, header := range append(headers, s.headers...) {
		name, value, ok := strings.Cut(header, ":")
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return usagef("a header or token cannot be sent; write --header 'NAME: VALUE', and keep a token on one line")
		}
		s.Header.Set(name, strings.TrimSpace(value))
	}
	return nil
}

func (s *fleetCmd) run(ctx context.Context, args []string) (int, error) {
	words, err := parseFlags(s.flags, args)
	if err != nil {
		return 0, err
	}
	if len(words) != 1 {
		return 0, usagef("fleet needs one address, as in `gotoll fleet http://localhost:9090`")
	}
	if err := errors.Join(s.setHeaders(), s.out.check()); err != nil {
		return 0, err
	}
	s.URL = words[0]
	f, err := fleet.Rank(ctx, s.Options)
	if _, unusable := errors.AsType[*fleet.InputError](err); unusable {
		return 0, usageError{err}
	} else if err != nil {
		return 0, err
	}
	return 0, s.out.write(f, func(w io.Writer, o text.Options) error { return text.Fleet(w, f, o) })
}
