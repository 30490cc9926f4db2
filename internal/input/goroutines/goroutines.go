// Package goroutines sorts goroutines by the go statement that started them, for
// the readers of dumps, profiles and traces. Frames are as the runtime has them.
package goroutines

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/input/limit"
)

// A Census gathers the go sites of one capture. Its zero value is ready.
type Census struct {
	sites     []*model.GoSite
	byKey     map[string]*model.GoSite
	sightings []model.Sighting
	indexOf   map[string]int // of each sighting, by its site, state and stack

	budget limit.Budget
	// Err is set once Add has been given more different stacks than a report can hold.
	Err error
}

// maxDepth is the most frames that the runtime records for a profile or a trace, from Go 1.23.
const maxDepth = 128

// Site returns the site of a goroutine. Either stack may be empty: creator is
// that of the go statement, and own is any of the goroutine itself.
func (c *Census) Site(creator, own model.Stack) *model.GoSite {
	return c.site(creator, own, false)
}

func (c *Census) site(creator, own model.Stack, cut bool) *model.GoSite {
	s := newSite(creator, own)
	key := s.Owner
	switch {
	case s.Owner != "":
	case s.Unplaced == 0 || len(s.Stack) == 0:
		key = Key(s.Stack)
	case cut || len(own) >= maxDepth:
		s.Unplaced, s.Entry = model.StartUnknown, ""
		key = "cut" + Key(s.Stack)
	default:
		key = s.Entry + "\n" + Key(s.Stack[1:]) // whichever line of that function it is at
	}
	known := c.byKey[key]
	if known == nil {
		if c.byKey == nil {
			c.byKey = map[string]*model.GoSite{}
		}
		s.ID = int64(len(c.sites) + 1)
		c.byKey[key] = s
		c.sites = append(c.sites, s)
		return s
	}
	if known.Owner == model.OwnerMain && len(known.Stack) == 0 {
		known.Stack = s.Stack
	}
	return known
}

// newSite works out whose a goroutine is, and which frames stand for where it started.
func newSite(creator, own model.Stack) *model.GoSite {
	outermostFirst := slices.Clone(own)
	slices.Reverse(outermostFirst)
	for len(outermostFirst) > 0 && isWrapper(outermostFirst[0].Function) {
		outermostFirst = outermostFirst[1:]
	}
	s, unplaced := new(model.GoSite), len(creator) == 0
	if len(outermostFirst) > 0 {
		s.Entry = outermostFirst[0].Function
	}
	switch {
	case s.Entry == "runtime.main" && len(outermostFirst) > 1:
		s.Owner, s.Stack = model.OwnerMain, outermostFirst[1:2]
	case s.Entry == "runtime.main", unplaced && s.Entry == "main.main":
		s.Owner, s.Stack = model.OwnerMain, outermostFirst[:1]
	case isSystem(s.Entry),
		s.Entry == "" && unplaced && len(own) > 0, // it has only wrappers
		s.Entry == "" && !unplaced && isSystem(creator[0].Function):
		s.Owner = model.OwnerRuntime
	default:
		// The statement may be a library's, as with WaitGroup.Go or an HTTP server.
		// Then the user's part is who called that, or else what the goroutine went on to call.
		for i, f := range slices.Concat(creator, outermostFirst) {
			inLibrary := origin.InLibrary(f)
			if i == 0 || !inLibrary {
				s.Stack = append(s.Stack, f)
			}
			if !inLibrary {
				break
			}
		}
		if unplaced {
			s.Unplaced = model.EntryOnly
		}
	}
	return s
}

// OfMain marks a stack as the main goroutine's, which its number alone may tell.
func OfMain(stack model.Stack) model.Stack {
	if slices.ContainsFunc(stack, func(f model.Frame) bool { return f.Function == "runtime.main" }) {
		return stack
	}
	return append(slices.Clip(stack), model.Frame{Function: "runtime.main"})
}

// isWrapper reports whether a function only leads to the one that a goroutine was started for.
func isWrapper(function string) bool {
	return function == "runtime.goexit" || function == "runtime.corostart" ||
		strings.HasPrefix(function, "runtime.cgocallback") || strings.Contains(function, ".gowrap") || strings.Contains(function, "·dwrap·")
}

// isSystem follows the runtime's isSystemGoroutine, and adds the goroutines that write traces and profiles.
func isSystem(entry string) bool {
	return strings.HasPrefix(entry, "runtime.") || strings.HasPrefix(entry, "runtime/trace.") ||
		entry == "runtime/pprof.profileWriter" || strings.HasPrefix(entry, "unique.runtime_")
}

// Key returns a short string that is equal only for equal stacks.
func Key(stack model.Stack) string {
	text := make([]byte, 0, 1024)
	for _, f := range stack {
		text = append(append(text, f.Function...), 0)
		text = append(append(text, f.File...), 0)
		text = binary.AppendVarint(text, int64(f.Line))
	}
	sum := sha256.Sum256(text)
	return string(sum[:])
}

// Add counts goroutines that were seen alive, unless they are the runtime's own.
func (c *Census) Add(creator model.Stack, s model.Sighting) { c.add(c.Site(creator, s.Stack), s) }

// AddCut is Add for goroutines whose stack lacks its outer calls, so that it does not tell where they started.
func (c *Census) AddCut(s model.Sighting) { c.add(c.site(nil, s.Stack, true), s) }

func (c *Census) add(site *model.GoSite, s model.Sighting) {
	if site.Owner == model.OwnerRuntime {
		return
	}
	site.Alive += s.Count
	s.Go = site.ID
	key := strconv.FormatInt(s.Go, 10) + " " + s.State + "\n" + Key(s.Stack)
	i, ok := c.indexOf[key]
	if !ok {
		if c.indexOf == nil {
			c.indexOf = map[string]int{}
		}
		c.indexOf[key] = len(c.sightings)
		c.sightings = append(c.sightings, s)
		c.Err = c.budget.AddStack(s.Stack)
		return
	}
	sum := &c.sightings[i]
	sum.Count += s.Count
	sum.Locked += s.Locked
	sum.Leaked += s.Leaked
	sum.Minutes = max(sum.Minutes, s.Minutes)
}

// Alive returns how many goroutines Add has counted.
func (c *Census) Alive() (n int64) {
	for _, s := range c.sites {
		n += s.Alive
	}
	return n
}

// GoSites returns the sites, for a capture.
func (c *Census) GoSites() []model.GoSite {
	sites := make([]model.GoSite, len(c.sites))
	for i, s := range c.sites {
		sites[i] = *s
	}
	return sites
}

// Capture returns what Add has counted. A leak profile lists only some of those alive.
func (c *Census) Capture(kind model.InputKind) *model.Capture {
	capture := model.NewCapture(kind, model.ProbeGoroutine)
	capture.Goroutines = c.GoSites()
	capture.Sightings = c.sightings
	var locked, leaked int64
	for _, s := range c.sightings {
		locked += s.Locked
		leaked += s.Leaked
	}
	if kind != model.LeakProfile {
		capture.Totals.Count(metric.GoroutineAlive, c.Alive())
	}
	if kind == model.Dump {
		capture.Totals.Count(metric.GoroutineLocked, locked)
	}
	// A dump marks leaks only after a search for them, and does not say whether there was one.
	if kind == model.LeakProfile || leaked > 0 {
		capture.Totals.Count(metric.GoroutineLeaked, leaked)
	}
	return capture
}
