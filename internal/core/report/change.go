package report

import "gotoll/internal/core/metric"

// A Change is what became of one metric.
type Change struct {
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Ratio is after over before, and in a proof Low and High bound it. Each is absent where it has no finite
	// value. Of timed pairs it is the median of their ratios, Before is a median, and After follows from the two.
	Ratio *float64 `json:"ratio,omitempty"`
	Low   *float64 `json:"low,omitempty"`
	High  *float64 `json:"high,omitempty"`

	Unit  metric.Unit  `json:"unit"`
	Basis metric.Basis `json:"basis"`
	// Partial says that one of the two figures is only a lower bound.
	Partial bool `json:"partial,omitempty"`
	// Pairs is how many pairs of runs it is from, and Probed says that they were of probed builds.
	Pairs  int  `json:"pairs,omitempty"`
	Probed bool `json:"probed,omitempty"`
	// Verdict judges this metric alone, if it has a say in a proof's.
	Verdict ProofVerdict `json:"verdict,omitempty"`
}

// NewChange returns the change between two values of a metric.
func NewChange(before, after metric.Value) Change {
	c := Change{Before: before.Value, After: after.Value, Unit: after.Unit, Basis: metric.Weaker(before.Basis, after.Basis)}
	c.Partial = before.AtLeast || after.AtLeast
	if before.Value != 0 {
		c.Ratio = new(after.Value / before.Value)
	} else if after.Value == 0 {
		c.Ratio = new(1.0)
	}
	return c
}

// Each returns a change in a total as that in one of n operations or requests.
func (c Change) Each(n float64) Change {
	c.Before /= n
	c.After /= n
	return c
}

// Changes are by metric.
type Changes map[metric.Name]Change

// A LineChange is a line whose costs changed by more than chance would explain.
type LineChange struct {
	Before  *Location `json:"before,omitempty"` // absent for a line that cost nothing then
	After   *Location `json:"after,omitempty"`
	Changes Changes   `json:"changes"`
}

// At returns the line as it is now, or else as it was.
func (c *LineChange) At() *Location {
	if c.After != nil {
		return c.After
	}
	return c.Before
}

// Weight returns how much more the line allocates, in bytes, with 64 for each object.
func (c *LineChange) Weight() float64 {
	objects, bytes := c.Changes[metric.AllocObjects], c.Changes[metric.AllocBytes]
	return 64*(objects.After-objects.Before) + bytes.After - bytes.Before
}

// A Comparison is how a subject differs from its base.
type Comparison struct {
	// Per is "operation" or "request" if totals are given for each, and empty if they are whole.
	Per     string         `json:"per,omitempty"`
	Changes Changes        `json:"changes"`
	Lines   []LineChange   `json:"lines"`             // the largest change first
	Holders []HolderChange `json:"holders,omitempty"` // the same, if both have snapshots of the heap
}

// A HolderChange is what became of a holder's heap.held. It is zero on a side where it was too small to be listed.
type HolderChange struct {
	Name   string  `json:"name"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
}

// A Check is a budget, held against one subject.
type Check struct {
	Budget  string `json:"budget"`
	Subject string `json:"subject,omitempty"`
	Kept    bool   `json:"kept"`
	Summary string `json:"summary"`
	// Lines are those most responsible for a broken budget.
	Lines []Blame `json:"lines"`
}

// A Blame is a line's part in a broken budget.
type Blame struct {
	At      Location `json:"at"`
	Summary string   `json:"summary"`
}

// AllKept reports whether no budget is broken.
func AllKept(checks []Check) bool {
	for _, c := range checks {
		if !c.Kept {
			return false
		}
	}
	return true
}
