package model

import "errors"

// A Moment says when a snapshot of the heap was taken.
type Moment string

// The moments, in order of time.
const (
	LoadStart Moment = "load-start"
	Rising    Moment = "rising" // the last time before Peak at which the live heap had grown
	Peak      Moment = "peak"
	Last      Moment = "end" // of the load, or else of the process
)

// A Snapshot says what kept the heap alive at one moment. It has names and sizes, and none of the program's data.
type Snapshot struct {
	Moment Moment `json:"moment"`
	At     int64  `json:"at_ns"`
	// Bytes and Objects are those that the roots reach.
	Bytes   int64 `json:"bytes"`
	Objects int64 `json:"objects"`
	// Holders is a forest in preorder, with larger branches first. Those too small to matter are left out.
	Holders []Holder `json:"holders"`
}

// A HolderKind is the sort of thing that a holder is.
type HolderKind string

// The kinds of holder.
const (
	HoldsValue     HolderKind = "value" // a variable, field or element of any other type
	HoldsSlice     HolderKind = "slice"
	HoldsMap       HolderKind = "map"
	HoldsChannel   HolderKind = "channel"
	HoldsList      HolderKind = "list"     // a list.List or a sync.Map
	HoldsTail      HolderKind = "tail"     // the elements of a slice's array that lie outside the slice
	HoldsChildren  HolderKind = "children" // the contexts that a parent would cancel
	HoldsPool      HolderKind = "pool"
	HoldsFrames    HolderKind = "frames" // the calls of one function, in all goroutines
	HoldsDeferrals HolderKind = "deferrals"
)

// IsContainer reports whether a holder of this kind has entries.
func (k HolderKind) IsContainer() bool { return k != HoldsValue && k != HoldsFrames }

// A Holder is one step of a path from a root, such as main.state.recent[].body. It
// stands for all the pointers that the path describes. Sizes are bytes.
type Holder struct {
	Name  string     `json:"name"`
	Depth int        `json:"depth"`
	Kind  HolderKind `json:"kind"`
	Type  string     `json:"type,omitempty"`
	// At is the root's declaration, or for a local the line at which most of its goroutines are. Line is zero if not known.
	At Frame `json:"at"`
	// SetAt is a line of the user's that adds to it or assigns it, and DeletedAt one that deletes from it, if one was found.
	SetAt     Frame `json:"set_at,omitzero"`
	DeletedAt Frame `json:"deleted_at,omitzero"`

	// Reached is what was first found by this path, and Held what would be freed if its pointers were cleared.
	// The difference is also reached from elsewhere, mostly from SharedWith.
	Reached     int64  `json:"reached"`
	Held        int64  `json:"held"`
	HeldObjects int64  `json:"held_objects"`
	SharedWith  string `json:"shared_with,omitempty"`
	// Own is the part of Reached that it points to itself: a slice's array, a map's tables, a string's bytes.
	Own int64 `json:"own"`
	// Used is the part of Own that the lengths of strings, slices and maps cover.
	Used int64 `json:"used"`
	// Entries counts the elements of containers, deferred calls, or the goroutines that are in a function.
	Entries int64 `json:"entries,omitempty"`

	// Origins are where most of Reached was allocated, by samples, the largest first.
	Origins []Origin `json:"origins,omitempty"`
}

// IsBytes reports whether a holder is a slice of bytes, whose elements are no entries to a programmer.
func (h Holder) IsBytes() bool { return h.Type == "[]uint8" }

// An Origin is a call stack that allocated about so many bytes of a holder's.
type Origin struct {
	Stack Stack `json:"stack"`
	Bytes int64 `json:"bytes"`
}

// Bounds on a snapshot's tree.
const MostHolders, MostHolderDepth = 600, 24

// Check returns an error unless the holders are a forest within those bounds.
func (s *Snapshot) Check() error {
	above := -1
	for i, h := range s.Holders {
		if i == MostHolders || h.Depth < 0 || h.Depth > min(above+1, MostHolderDepth) {
			return errors.New("its holders are not a tree")
		}
		above = h.Depth
	}
	return nil
}

// Children returns the indexes of the holders directly below the i'th, or of the roots for -1.
func (s *Snapshot) Children(i int) (children []int) {
	depth := 0
	if i >= 0 {
		depth = s.Holders[i].Depth + 1
	}
	for j := i + 1; j < len(s.Holders) && s.Holders[j].Depth >= depth; j++ {
		if s.Holders[j].Depth == depth {
			children = append(children, j)
		}
	}
	return children
}

// Deepest returns the index of the last holder on the way down from the i'th that reaches over half of what that does.
func (s *Snapshot) Deepest(i int) int {
	half := s.Holders[i].Reached / 2
	for i+1 < len(s.Holders) && s.Holders[i+1].Depth > s.Holders[i].Depth && s.Holders[i+1].Reached > half {
		i++
	}
	return i
}

// Path returns the holders from a root down to the i'th.
func (s *Snapshot) Path(i int) []Holder {
	path := []Holder{s.Holders[i]}
	for ; i >= 0; i-- {
		if s.Holders[i].Depth < path[0].Depth {
			path = append([]Holder{s.Holders[i]}, path...)
		}
	}
	return path
}

// Named returns the holder with a name. It is zero if that was too small to be listed, or s is nil.
func (s *Snapshot) Named(name string) Holder {
	for i := 0; s != nil && i < len(s.Holders); i++ {
		if s.Holders[i].Name == name {
			return s.Holders[i]
		}
	}
	return Holder{}
}

// SnapshotAt returns a capture's snapshot of a moment, or nil.
func (c *Capture) SnapshotAt(m Moment) *Snapshot {
	for i := range c.Snapshots {
		if c.Snapshots[i].Moment == m {
			return &c.Snapshots[i]
		}
	}
	return nil
}

// MainSnapshot returns the snapshot that a report is about, or nil. It is that of the end, unless the peak was much larger.
func (c *Capture) MainSnapshot() *Snapshot {
	last, peak := c.SnapshotAt(Last), c.SnapshotAt(Peak)
	if last == nil || peak != nil && float64(peak.Bytes) > 1.1*float64(last.Bytes) {
		return peak
	}
	return last
}

// GrowthSnapshots returns two snapshots between which to measure growth, or two nils. They are
// those at the two ends of a load, or else the main one and the last that was smaller or well before it.
func (c *Capture) GrowthSnapshots() (from, to *Snapshot) {
	if from, to = c.SnapshotAt(LoadStart), c.SnapshotAt(Last); from != nil && to != nil {
		return from, to
	}
	to = c.MainSnapshot()
	for _, m := range []Moment{Peak, Rising} {
		if from = c.SnapshotAt(m); from != nil && to != nil && from.At < to.At && (from.Bytes < to.Bytes*9/10 || from.At < to.At/2) {
			return from, to
		}
	}
	return nil, nil
}
