package report

import "gotoll/internal/core/metric"

// A RuleID is the stable name of a rule, such as "hot-allocation".
type RuleID string

// A RemedyID is the stable name of a piece of advice, such as "close-body".
type RemedyID string

// A Finding is one cause of cost, with what to do about it. Its sentences are for
// people and may change; scripts go by rule, remedy, values and command.
type Finding struct {
	Rule RuleID    `json:"rule"`
	At   *Location `json:"at,omitempty"`
	// Cause is the library's line at which the cost lies, if that is not At.
	Cause *Location `json:"cause,omitempty"`
	// ChangeAt is the line to edit, where that is not At.
	ChangeAt *Location `json:"change_at,omitempty"`
	// Behind is the line that holds the lock which At waits for, or that ends its wait.
	Behind *Location `json:"behind,omitempty"`
	// Route is the pattern of the requests that it is about.
	Route string `json:"route,omitempty"`
	// Holder is the path that keeps the finding's memory alive.
	Holder string `json:"holder,omitempty"`
	// Lines are those whose cost the finding adds up, if there are several: at most 20, the most expensive first.
	Lines []Location `json:"lines,omitempty"`

	Cost    string `json:"cost"`
	Summary string `json:"summary"`
	Why     string `json:"why,omitempty"` // the compiler's reason for allocating, and what becomes of the value
	// Remedy names the advice that Action gives. The manual lists the remedies.
	Remedy RemedyID `json:"remedy,omitempty"`
	Action string   `json:"action"`
	// Try is the next step, for people: a command that tries the action, after anything that must be done first.
	Try string `json:"try"`
	// TryLead and TryLine are the two parts of Try: what to do first, if anything, and the command as a shell takes it.
	TryLead string `json:"-"`
	TryLine string `json:"-"`
	// Command is the command of Try as a list of arguments, starting with "gotoll", that can be run as it is.
	// It is absent if the workload is not known, or if a secret was removed from it.
	Command []string `json:"command,omitempty"`

	Values Values                       `json:"values"`
	Basis  map[metric.Name]metric.Basis `json:"basis"`
	// Edits are those that gotoll fix may try for it.
	Edits []Edit `json:"-"`
	// EditBytes is the size that an edit needs: to start a stack or container at, or to cap pooled items at.
	EditBytes int64 `json:"edit_bytes,omitempty"`
}

// Skipped names a rule that lacked its data, and says how to get it.
type Skipped struct {
	Rule   RuleID `json:"rule"`
	Reason string `json:"reason"`
}
