// Package goroutines sorts goroutines by the go statement that started them, for
// the readers of dumps, profiles and traces. Frames are as the runtime has them.
package goroutines

import (
	"slices"
	"strconv"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
)

// A Census gathers the go sites of one capture. Its zero value is ready.
type Census struct {
	Sites     []*model.GoSite
	byKey     map[string]*model.GoSite
	sightings []model.Sighting
	seen      map[string]int // index of each sighting
}

// Site returns the site of a goroutine. Either stack may be empty: creator is
// that of the go statement, and own is any of the goroutine itself.
func (c *Census) Site(creator, own model.Stack) *model.GoSite {
	s := describe(creator, own)
	key := s.Owner
	switch {
	case s.Owner != "":
	case s.Unplaced > 0 && len(s.Stack) > 0:
		key = s.Entry + "\n" + Key(s.Stack[1:]) // whichever line of that function it is at
	default:
		key = Key(s.Stack)
	}
	if c.byKey[key] == nil {
		if c.byKey == nil {
			c.byKey = map[string]*model.GoSite{}
		}
		s.ID = int64(len(c.Sites) + 1)
		c.byKey[key], c.Sites = s, append(c.Sites, s)
	}
	if site := c.byKey[key]; site.Owner == model.OwnerMain && len(site.Stack) == 0 {
		site.Stack = s.Stack
	}
	return c.byKey[key]
}

func describe(creator, own model.Stack) *model.GoSite {
	inward := slices.Clone(own)
	slices.Reverse(inward)
	for len(inward) > 0 && isWrapper(inward[0].Function) {
		inward = inward[1:]
	}
	s, unplaced := new(model.GoSite), len(creator) == 0
	if len(inward) > 0 {
		s.Entry = inward[0].Function
	}
	switch {
	case s.Entry == "runtime.main" && len(inward) > 1:
		s.Owner, s.Stack = model.OwnerMain, inward[1:2]
	case s.Entry == "runtime.main", unplaced && s.Entry == "main.main":
		s.Owner, s.Stack = model.OwnerMain, inward[:1]
	case isSystem(s.Entry), s.Entry == "" && (unplaced && len(own) > 0 || !unplaced && isSystem(creator[0].Function)):
		s.Owner = model.OwnerRuntime
	default:
		// The statement may be a library's, as with WaitGroup.Go or an HTTP server.
		// Then the user's part is who called that, or else what the goroutine went on to call.
		for i, f := range slices.Concat(creator, inward) {
			inLibrary := origin.InLibrary(f)
			if i == 0 || !inLibrary {
				s.Stack = append(s.Stack, f)
			}
			if !inLibrary {
				break
			}
		}
		if unplaced {
			s.Unplaced = 1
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
	return function == "runtime.goexit" || function == "runtime.corostart" || strings.HasPrefix(function, "runtime.cgocallback") ||
		strings.Contains(function, ".gowrap") || strings.Contains(function, "·dwrap·")
}

// isSystem follows the runtime's isSystemGoroutine, and adds the goroutines that write traces and profiles.
func isSystem(entry string) bool {
	return strings.HasPrefix(entry, "runtime.") || strings.HasPrefix(entry, "runtime/trace.") || entry == "runtime/pprof.profileWriter" ||
		strings.HasPrefix(entry, "unique.runtime_")
}

// Key returns a string that is equal for equal stacks.
func Key(stack model.Stack) string {
	var key []byte
	for _, f := range stack {
		key = append(append(key, f.Function...), 0)
		key = append(strconv.AppendInt(append(append(key, f.File...), ':'), int64(f.Line), 10), '\n')
	}
	return string(key)
}

// Add counts goroutines that were seen alive, unless they are the runtime's own.
func (c *Census) Add(creator model.Stack, s model.Sighting) {
	site := c.Site(creator, s.Stack)
	if site.Owner == model.OwnerRuntime {
		return
	}
	site.Alive += s.Count
	s.Go = site.ID
	key := strconv.FormatInt(s.Go, 10) + " " + s.State + "\n" + Key(s.Stack)
	i, ok := c.seen[key]
	if !ok {
		if c.seen == nil {
			c.seen = map[string]int{}
		}
		c.seen[key], c.sightings = len(c.sightings), append(c.sightings, s)
		return
	}
	sum := &c.sightings[i]
	sum.Count, sum.Locked, sum.Leaked = sum.Count+s.Count, sum.Locked+s.Locked, sum.Leaked+s.Leaked
	sum.Minutes = max(sum.Minutes, s.Minutes)
}

// Alive returns how many goroutines Add has counted.
func (c *Census) Alive() (n int64) {
	for _, s := range c.Sites {
		n += s.Alive
	}
	return n
}

// GoSites returns the sites, for a capture.
func (c *Census) GoSites() []model.GoSite {
	sites := make([]model.GoSite, len(c.Sites))
	for i, s := range c.Sites {
		sites[i] = *s
	}
	return sites
}

// Capture returns what Add has counted. A leak profile lists only some of those alive.
func (c *Census) Capture(kind model.InputKind) *model.Capture {
	capture := model.NewCapture(kind, model.ProbeGoroutine)
	capture.Goroutines, capture.Sightings = c.GoSites(), c.sightings
	var locked, leaked int64
	for _, s := range c.sightings {
		locked, leaked = locked+s.Locked, leaked+s.Leaked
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
