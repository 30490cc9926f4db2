package rule

import (
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// This file has what goroutine-pileup knows of net/http, whose connections are the commonest goroutines to pile up.

// awaitsRequest reports whether some goroutines of net/http's server wait for their clients' next requests.
func awaitsRequest(s spot) bool {
	inHandler := under("net/http.serverHandler.")(s.stack) || owner(s.stack) != ""
	return s.waits(onIO) && under("net/http.(*conn).serve")(s.stack) && !inHandler
}

// watchesHandler reports whether a site is the second goroutine that net/http's server has for each running handler.
func watchesHandler(g *report.Site) bool {
	const reader = "net/http.(*connReader)."
	return g.At.Function == reader+"startBackgroundRead" || g.At.Function == reader+"backgroundRead"
}

// isClientConnection reports whether a site is one of the two goroutines, a
// reader and a writer, of each of a client's connections.
func isClientConnection(g *report.Site) bool {
	return g.At.Function == "net/http.(*Transport).dialConn" ||
		hasPrefix(g.At.Function, "net/http.(*persistConn).readLoop", "net/http.(*persistConn).writeLoop")
}

// connectionRemedies go by where the connections' readers stand. A reader waits for the network while its
// connection has no response, and on a channel from then until the response's body is read to its end or closed.
func connectionRemedies() remedies[spot] {
	return remedies[spot]{{
		id: "share-client", when: "An HTTP client's connections are idle, or wait for responses.",
		applies: func(readers spot) bool { return readers.waits(onIO) },
		advice: "Share one http.Client and its Transport between requests, and set the Client's Timeout and the " +
			"Transport's IdleConnTimeout: each Transport keeps its own connections open.",
	}, {
		id: "close-body", when: whenUnreleased, advice: closeBody,
	}}
}

// The words of close-body, which the rules on memory give too.
const (
	whenUnreleased = "An HTTP client's connections are never released."
	closeBody      = "Close every response's body, on every path: put `defer resp.Body.Close()` straight after the check " +
		"of the error. If you do, see that all requests share one http.Transport."
)

// connectionsFinding returns the one finding for all the goroutines of a client's connections.
func (e *evidence) connectionsFinding(parts []pileup) finding {
	sum := &report.Site{Values: report.Values{}, Basis: map[metric.Name]metric.Basis{}}
	var readers spot
	for _, p := range parts {
		for name, value := range p.Values {
			sum.Add(name, value, p.Basis[name])
		}
		if under("net/http.(*persistConn).readLoop")(p.usual.stack) {
			readers = p.usual
		}
	}

	library := parts[0].At
	dialer := e.topDialer()
	at := library
	if dialer != nil {
		at = *dialer
	}
	f := e.startPileup(sum, at)
	e.connectionsExplained = true
	left := max(sum.Values[metric.GoroutineAlive], sum.Values[metric.GoroutineLeaked])
	f.say("%s are left from the connections of net/http's client, which has two for each.", unit.Counted(left, "goroutine"))
	if dialer != nil {
		f.Cause = &library
		f.say("The request here opened more of them than any other.")
	}
	// One request can open a connection that another then takes over and never releases.
	others := filter(e.requestLines(), func(position string) bool { return position != at.Position() })
	if len(others) > 0 {
		f.say("Look at the requests at %s too.", strings.Join(others[:min(len(others), 3)], ", "))
	}
	connectionRemedies().advise(&f, readers)
	return f
}

// topDialer returns the user's line whose requests opened most connections, or nil. net/http
// dials in a goroutine that the request starts, so the probes count those by the user's line.
func (e *evidence) topDialer() *report.Location {
	var dials tally[report.Location]
	for _, g := range e.subject.SitesOf(report.GoroutineSite) {
		isDial := hasPrefix(g.At.Function, "net/http.(*Transport).startDialConn", "net/http.(*Transport).queueForDial")
		if isDial && g.Yours != nil {
			dials.add(*g.Yours, g.Values[metric.GoroutineCreated])
		}
	}
	if dials.total == 0 {
		return nil
	}
	return &dials.top
}

// requestLines returns the positions of the user's lines that were sampled in making HTTP requests.
func (e *evidence) requestLines() (positions []string) {
	requests := under("net/http.(*Transport).roundTrip")
	for _, line := range e.subject.SitesOf(report.LineSite) {
		position := line.At.Position()
		if slices.ContainsFunc(e.allocs[position], func(a model.Alloc) bool { return requests(a.Stack) }) ||
			slices.ContainsFunc(e.cpu[position], func(s sample) bool { return requests(s.Stack) }) {
			positions = append(positions, position)
		}
	}
	return positions
}
