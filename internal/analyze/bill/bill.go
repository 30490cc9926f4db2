// Package bill is the first step from a recording to a report. It turns each capture
// into a subject: what the runtime cost in all, and at which lines. Package rule
// then advises on that. It is pure: no files, network or clock.
package bill

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// Report bills every capture of a recording.
func Report(rec *model.Recording) *report.Report {
	r := report.New(rec.Command)
	for _, c := range rec.Captures {
		r.Subjects = append(r.Subjects, Subject(c))
	}
	return r
}

// A biller builds the subject of one capture.
type biller struct {
	*model.Capture
	subject *report.Subject
	goSites map[int64]*model.GoSite
	sites   map[siteKey]*report.Site
	notes   []string // caveats that come up on the way
}

// A siteKey tells a site from the others: by its kind, the positions of two frames and, for some kinds, an ID.
type siteKey struct {
	kind      report.SiteKind
	at, yours string
	id        int64
}

// Subject bills one capture.
func Subject(c *model.Capture) *report.Subject {
	b := &biller{
		Capture: c, goSites: map[int64]*model.GoSite{}, sites: map[siteKey]*report.Site{},
		subject: &report.Subject{
			Name: c.Name, Kind: c.Kind, Package: c.Package, GoVersion: c.GoVersion,
			GOGC: c.GOGC, GOMEMLIMIT: c.GOMEMLIMIT, GOMAXPROCS: c.GOMAXPROCS, Inputs: c.Inputs,
			Metrics: metric.Set{}, Findings: []report.Finding{}, Skipped: []report.Skipped{},
			Crash: report.NewCrash(c.Crash), Unread: c.Unread,
			Cycles: c.Cycles, Series: c.Series,
		},
	}
	maps.Copy(b.subject.Metrics, c.Totals)
	if c.End != nil {
		b.subject.ExitStatus, b.subject.Signal = c.End.Status, c.End.Signal
		b.subject.Crash = cmp.Or(b.subject.Crash, report.NewCrash(c.End.Crash))
	}
	for i := range c.Goroutines {
		b.goSites[c.Goroutines[i].ID] = &c.Goroutines[i]
	}
	b.addAllocs()
	b.addGoroutines()
	b.addSightings()
	b.addPools()
	b.addEvents()
	b.addSwitches()
	b.addAssists()
	b.addCPU()
	b.addWaits()
	b.addLog()
	b.addRequestsPerGC()
	b.addFootprint()
	b.addHolders()
	b.dropUnseen()
	b.markLowerBounds()
	b.subject.Caveats = append(caveats(c, b.subject.Metrics), b.notes...)
	b.subject.Sites = sortedSites(b.subject)
	return b.subject
}

func (b *biller) note(format string, args ...any) {
	b.notes = append(b.notes, fmt.Sprintf(format, args...))
}

func (b *biller) addRequestsPerGC() {
	m := b.subject.Metrics
	requests, loaded := m[metric.LoadRequests]
	if cycles := m.Of(metric.GCCycles); loaded && cycles > 0 && !m.Has(metric.LoadRequestsPerGC) {
		m.Put(metric.LoadRequestsPerGC, requests.Value/cycles, requests.Basis)
	}
}

// yoursIn returns the place of a stack's nearest frame in the user's code, or nil.
func yoursIn(stack model.Stack) *report.Location {
	if f, ok := stack.Yours(); ok {
		return new(report.LocationOf(f))
	}
	return nil
}

// site returns the site at a frame, reached by a stack. Sites that may share both have an id.
func (b *biller) site(kind report.SiteKind, at model.Frame, stack model.Stack, id int64) *report.Site {
	key := siteKey{kind: kind, at: at.Position(), id: id}
	if f, ok := stack.Yours(); ok {
		key.yours = f.Position()
	}
	if b.sites[key] == nil {
		s := &report.Site{
			Kind: kind, At: report.LocationOf(at), Yours: yoursIn(stack),
			Values: report.Values{}, Basis: map[metric.Name]metric.Basis{}, Margins: report.Values{},
		}
		b.sites[key] = s
		b.subject.Sites = append(b.subject.Sites, s)
	}
	return b.sites[key]
}

// line returns the site of the first of the stacks' lines that is the user's, or nil.
func (b *biller) line(stacks ...model.Stack) *report.Site {
	for _, stack := range stacks {
		if f, ok := stack.Yours(); ok {
			return b.site(report.LineSite, f, model.Stack{f}, 0)
		}
	}
	return nil
}

// starter returns the stack of the go statement that started a goroutine, if the program did.
func (b *biller) starter(id int64) model.Stack {
	if g := b.goSites[id]; g != nil && g.Owner == "" {
		return g.Stack
	}
	return nil
}

// payer returns the line that pays for an event: the user's nearest, or else
// the one that started its goroutine.
func (b *biller) payer(s model.Sample) *report.Site { return b.line(s.Stack, b.starter(s.Go)) }

// stackPayer is payer for the cost of a stack. That is the go statement's:
// the call that happened to overflow is rarely the one to change.
func (b *biller) stackPayer(s model.Sample) *report.Site { return b.line(b.starter(s.Go), s.Stack) }

// count adds a counted value to each of the sites that is not nil.
func count(name metric.Name, value int64, sites ...*report.Site) {
	add(name, float64(value), metric.Counted, sites...)
}

func add(name metric.Name, value float64, basis metric.Basis, sites ...*report.Site) {
	for _, s := range sites {
		if s != nil {
			s.Add(name, value, basis)
		}
	}
}

// raise sets a counted value of a site, if it is more than it was.
func raise(s *report.Site, name metric.Name, value int64) {
	s.Values[name] = max(s.Values[name], float64(value))
	s.Basis[name] = metric.Counted
}

// total adds to a counted metric of the subject.
func (b *biller) total(name metric.Name, value float64) {
	b.subject.Metrics.Put(name, b.subject.Metrics.Of(name)+value, metric.Counted)
}

// startTotals makes metrics zero, as their probe was active.
func (b *biller) startTotals(names ...metric.Name) {
	for _, name := range names {
		b.total(name, 0)
	}
}

// dropUnseen removes the zeros that stand for what the capture's inputs cannot give.
func (b *biller) dropUnseen() {
	for _, name := range b.Unseen {
		if !b.Totals.Has(name) {
			delete(b.subject.Metrics, name)
		}
		for _, s := range b.subject.Sites {
			delete(s.Values, name)
			delete(s.Basis, name)
			delete(s.Margins, name)
		}
	}
	b.subject.Sites = slices.DeleteFunc(b.subject.Sites, func(s *report.Site) bool { return len(s.Values) == 0 })
}
