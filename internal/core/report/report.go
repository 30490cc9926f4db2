// Package report holds the results that analyses make and renderers show. The
// types are the JSON contract: fields may be added, never renamed or removed.
package report

import (
	"fmt"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// Schema is the version of every JSON document.
const Schema = 1

// A Header starts every document.
type Header struct {
	Schema int    `json:"schema"`
	Kind   string `json:"kind"`
}

// A Report says what the runtime cost some subjects.
type Report struct {
	Header
	Command  []string   `json:"command"`
	Subjects []*Subject `json:"subjects"`
	Budgets  []Check    `json:"budgets"`

	// Sources are the hot lines with those around them, by position, for a page.
	Sources map[string]*model.Source `json:"-"`
}

// New returns a report without subjects.
func New(command []string) *Report {
	// Lists are never null in JSON.
	return &Report{
		Header:  Header{Schema, "report"},
		Command: append([]string{}, command...), Subjects: []*Subject{}, Budgets: []Check{},
	}
}

// A Subject is a process or one benchmark.
type Subject struct {
	Name       string     `json:"name"`
	Kind       model.Kind `json:"kind"`
	Package    string     `json:"package,omitempty"`
	GoVersion  string     `json:"go_version"`
	GOGC       string     `json:"gogc,omitempty"`
	GOMEMLIMIT string     `json:"gomemlimit,omitempty"`
	GOMAXPROCS int        `json:"gomaxprocs,omitempty"`
	ExitStatus *int       `json:"exit_status,omitempty"`
	Signal     string     `json:"signal,omitempty"`

	// Inputs are what it was read from, if gotoll did not run the program itself.
	Inputs []model.Input `json:"inputs,omitempty"`

	Metrics metric.Set `json:"metrics"`
	// Sites are grouped by kind, dearest first.
	Sites    []*Site   `json:"sites"`
	Findings []Finding `json:"findings"`
	Skipped  []Skipped `json:"skipped"`
	Caveats  []string  `json:"caveats"`

	// Log and Overflow are what a runtime's log told beside its metrics.
	Log      *model.LogFacts `json:"log,omitempty"`
	Overflow *Overflow       `json:"overflow,omitempty"`

	// HoldersAt says which snapshot the holders are of: "peak" or "end".
	HoldersAt model.Moment `json:"holders_at,omitempty"`

	// Tail explains a server's slowest requests.
	Tail *Tail `json:"tail,omitempty"`
	// Targets are the URLs of a load that has several, each as the load generator saw it.
	Targets []Target `json:"targets,omitempty"`
	// Delayed is "requests", "operations" or "main": what wait.delay is the delay of.
	Delayed Delayed `json:"delayed,omitempty"`
	// Spare is set for a batch program that left over a third of its cores unused.
	Spare *Spare `json:"spare,omitempty"`

	// Crash says that the program died.
	Crash *Crash `json:"crash,omitempty"`
	// Unread counts the goroutines whose stacks were not understood.
	Unread model.UnreadStacks `json:"unread,omitzero"`

	// Change is the difference from a base, if one was given.
	Change *Comparison `json:"change,omitempty"`

	// StackLog is given only with --trace-stacks.
	StackLog *StackLog `json:"stack_log,omitempty"`

	// Cycles and Series are given only when every row is asked for.
	Cycles []model.Cycle `json:"cycles,omitempty"`
	Series []model.Point `json:"series,omitempty"`

	// Pictures are made only for a page, and Charges for a profile.
	Pictures *Pictures `json:"-"`
	Charges  []Charge  `json:"-"`
}

// SitesOf returns the sites of one kind.
func (s *Subject) SitesOf(kind SiteKind) []*Site {
	var sites []*Site
	for _, site := range s.Sites {
		if site.Kind == kind {
			sites = append(sites, site)
		}
	}
	return sites
}

// A Location is a line of source code.
type Location struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Source   string `json:"source,omitempty"` // the line's text, for the user's hot lines
	Yours    bool   `json:"-"`                // it is in the main module
}

// LocationOf returns the place of a frame, without the text of its line.
func LocationOf(f model.Frame) Location {
	return Location{Function: f.Function, File: f.File, Line: f.Line, Yours: f.Yours}
}

// Quote gives a location the text of its line, if that is the user's and is among the sources.
func (l *Location) Quote(sources map[string]*model.Source) {
	if !l.Yours {
		return
	}
	if source := sources[l.Position()]; source != nil {
		l.Source = strings.TrimSpace(source.Text)
	}
}

// Position returns "file:line".
func (l *Location) Position() string { return fmt.Sprintf("%s:%d", l.File, l.Line) }

// A SiteKind says what a site is one of.
type SiteKind string

// The kinds of site.
const (
	LineSite      SiteKind = "line"
	AllocSite     SiteKind = "alloc"
	GoroutineSite SiteKind = "goroutine"
	PoolSite      SiteKind = "pool"
	HandoffSite   SiteKind = "handoff"
	FunctionSite  SiteKind = "function"
	HolderSite    SiteKind = "holder"
	WaitSite      SiteKind = "wait"
	RouteSite     SiteKind = "route"
)

// Values are a site's metrics, each in its metric's unit.
type Values map[metric.Name]float64

// A Site is a place in the code with what it cost.
type Site struct {
	Kind SiteKind `json:"kind"`
	// Name is a pool's variable, a function's name, a holder's path, a route's pattern,
	// the type that an alloc site allocates most, or the wait.* metric that a wait site has most of.
	Name  string    `json:"name"`
	At    Location  `json:"at"`
	Yours *Location `json:"yours,omitempty"`

	Values Values                       `json:"values"`
	Basis  map[metric.Name]metric.Basis `json:"basis"`
	// Margins say how far sampled values may be off, at 95% confidence.
	Margins Values `json:"margins,omitempty"`

	// Of a goroutine site.
	Moves  []Move       `json:"moves,omitempty"`
	Frames []StackFrame `json:"frames,omitempty"`
	// Unplaced says that the go statement is not known, so At is in the function that it started.
	// Of a wait, it says that only the lock's holder is known, and At is that.
	Unplaced bool `json:"unplaced,omitempty"`
	// StartUnknown says that the stacks are cut, so At is only the outermost call that is left. Unplaced is set too.
	StartUnknown bool    `json:"start_unknown,omitempty"`
	States       []State `json:"states,omitempty"`
	// Of a pool.
	ItemSizes []ItemSize `json:"item_sizes,omitempty"`
	Misses    []Caller   `json:"misses,omitempty"`
	LargePuts []Caller   `json:"large_puts,omitempty"`
	// Of a function of the user's: its most expensive calls of libraries.
	Calls []LibraryCall `json:"calls,omitempty"`
	// Of a holder, whose At is its root's declaration or frame.
	Type        string    `json:"type,omitempty"`
	AllocatedAt *Location `json:"allocated_at,omitempty"` // the line that allocated most of it, by samples
	MostlyIn    string    `json:"mostly_in,omitempty"`    // the longest path below it that reaches over half of its memory
	// SharedBy is set on the memory that no path holds alone, whose Name is "shared". It has two of the paths.
	SharedBy []string `json:"shared_by,omitempty"`
	// Of a wait: the line that held the lock or ended the wait, and the library's line that blocks, if At is not that.
	Behind *Location `json:"behind,omitempty"`
	Inside *Location `json:"inside,omitempty"`
	// Of a route, whose At is the line of yours at which its requests spend most time, or empty.
	Tail *Tail `json:"tail,omitempty"`
	// Port is set on a route that is served on another port than the load's. The subject's figures leave it out.
	Port int `json:"port,omitempty"`
}

// Add adds to one of a site's values, whose basis becomes the weakest of its terms'.
func (s *Site) Add(name metric.Name, value float64, basis metric.Basis) {
	s.Values[name] += value
	s.Basis[name] = metric.Weaker(s.Basis[name], basis)
}

// Owner returns the user's line if the site has one, and otherwise its own.
func (s *Site) Owner() *Location {
	if s.Yours != nil {
		return s.Yours
	}
	return &s.At
}

// A Move counts the copies of stacks from one size to another. All are bytes but Count.
type Move struct {
	From   int64 `json:"from"`
	To     int64 `json:"to"`
	Count  int64 `json:"count"`
	Copied int64 `json:"copied"`
}

// A StackFrame is a large frame that was on the stack during some growths.
type StackFrame struct {
	At      Location `json:"at"`
	Yours   bool     `json:"yours"`
	Bytes   int64    `json:"bytes"`
	Growths int64    `json:"growths"`
}

// A State counts the goroutines that a dump or a profile found doing one thing, at one place.
type State struct {
	State   string    `json:"state"` // as the runtime words it; empty from a profile
	At      *Location `json:"at,omitempty"`
	Yours   *Location `json:"yours,omitempty"`
	Count   int64     `json:"count"`
	Minutes int64     `json:"minutes,omitempty"` // the longest wait among them, as a lower bound
}

// An ItemSize counts the pooled items of at most UpTo bytes and over half that.
type ItemSize struct {
	UpTo  int64 `json:"up_to"`
	Count int64 `json:"count"`
}

// A Caller counts the calls from one place.
type Caller struct {
	At    Location  `json:"at"`
	Yours *Location `json:"yours,omitempty"`
	Count int64     `json:"count"`
}

// A LibraryCall is a line of the user's that calls a function outside their module.
type LibraryCall struct {
	At     Location `json:"at"`
	Callee string   `json:"callee"`
	// CPU is the sampled seconds of own work in the call, without any of the user's code that it calls back.
	CPU float64 `json:"cpu"`
}
