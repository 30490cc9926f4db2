package report

// Fixes is what came of trying edits at the lines that cost a workload most.
type Fixes struct {
	Header
	Command []string `json:"command"`
	// Fixes has the kept edits first, in the order in which their diffs apply.
	Fixes []*Fix `json:"fixes"`
	// Diff holds the kept edits together, for git apply in the folder DiffDir, and Together is their proof.
	Diff     string `json:"diff"`
	DiffDir  string `json:"diff_dir"`
	Together *Proof `json:"together,omitempty"`
	// Counts compares a probed run of the kept edits together with one of the code as it was.
	Counts Changes `json:"counts,omitempty"`
	// Per is "operation" or "request" if all counts are given for each, and empty if they are of a whole run.
	Per string `json:"per,omitempty"`
	// Tested lists the packages whose tests ran with the kept edits.
	Tested  []string `json:"tested,omitempty"`
	Written bool     `json:"written"`
	// WithMemory is the command that would also try heap-floor, if that may pay and --memory was not given.
	WithMemory []string `json:"with_memory,omitempty"`
	// Advice is the findings for which there is no edit.
	Advice []Advice `json:"advice"`
	// Refused lists the other lines that have the shape for an edit, which gotoll would not write.
	Refused []Refused `json:"refused,omitempty"`
	Caveats []string  `json:"caveats"`
}

// NewFixes returns a result without fixes.
func NewFixes(command []string) *Fixes {
	return &Fixes{
		Header:  Header{Schema, "fixes"},
		Command: command, Fixes: []*Fix{}, DiffDir: ".", Advice: []Advice{}, Caveats: []string{},
	}
}

// A Fix is one edit that was tried, on top of those that had been accepted by then.
type Fix struct {
	Rule RuleID `json:"rule"`
	Edit Edit   `json:"edit,omitempty"`
	// At is the line whose cost it answers, in the file as it was before any edit.
	At          Location `json:"at"`
	Description string   `json:"description"`
	Diff        string   `json:"diff"`
	// Verdict is its proof's, or Unproved if it did not get that far.
	Verdict ProofVerdict `json:"verdict"`
	Kept    bool         `json:"kept"`
	// Reason is the measured saving, or why the edit was dropped.
	Reason string `json:"reason"`
	// Counts compares one probed run with the edit and one without it.
	Counts Changes `json:"counts,omitempty"`
	// Proof is that of this edit alone, unless ProvedTogether says that it is that of all the kept edits.
	Proof          *Proof `json:"proof,omitempty"`
	ProvedTogether bool   `json:"proved_together,omitempty"`
}

// Unproved is the verdict of an edit that was dropped without a proof of its own.
const Unproved ProofVerdict = "unproved"

// Advice is a finding that is left to the user.
type Advice struct {
	Finding
	NoEdit string `json:"no_edit"` // why
}

// Refused is a line that got no edit, with the reason.
type Refused struct {
	At     Location `json:"at"`
	Reason string   `json:"reason"`
}

// A Lead is a line at which some edits are worth trying, although it may cost too little for a finding.
type Lead struct {
	Rule  RuleID
	At    Location
	Edits []Edit
	Size  int64 // as Finding.EditBytes
	// Objects and Bytes are sampled estimates of what it allocates, with the calls near below it.
	Objects, Bytes float64
}
