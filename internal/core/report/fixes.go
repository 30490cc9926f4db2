package report

// Fixes is what came of trying an edit for each finding.
type Fixes struct {
	Header
	Command []string `json:"command"`
	Fixes   []*Fix   `json:"fixes"`
	// Diff holds the kept edits together, for git apply in the folder DiffDir, and Together is their proof.
	Diff     string `json:"diff"`
	DiffDir  string `json:"diff_dir"`
	Together *Proof `json:"together,omitempty"`
	Written  bool   `json:"written"`
	// Advice is the findings for which there is no edit.
	Advice  []Advice `json:"advice"`
	Caveats []string `json:"caveats"`
}

// NewFixes returns a result without fixes.
func NewFixes(command []string) *Fixes {
	return &Fixes{Header: Header{Schema, "fixes"}, Command: command, Fixes: []*Fix{}, DiffDir: ".", Advice: []Advice{}, Caveats: []string{}}
}

// A Fix is one edit that was tried.
type Fix struct {
	Rule        RuleID   `json:"rule"`
	At          Location `json:"at"`
	Description string   `json:"description"`
	Diff        string   `json:"diff"`
	// Verdict is its proof's, or Unproved if it did not get that far.
	Verdict ProofVerdict `json:"verdict"`
	Kept    bool         `json:"kept"`
	// Reason is the measured saving, or why the edit was dropped.
	Reason string `json:"reason"`
	Proof  *Proof `json:"proof,omitempty"`
}

// Unproved is the verdict of an edit that did not build or pass the tests, or was not reached.
const Unproved ProofVerdict = "unproved"

// Advice is a finding that is left to the user.
type Advice struct {
	Finding
	NoEdit string `json:"no_edit"` // why
}
