package report

import "gotoll/internal/core/metric"

// A Proof says whether a change helped.
type Proof struct {
	Header
	Command []string `json:"command"`
	Before  string   `json:"before"` // what each side is
	After   string   `json:"after"`

	Verdict ProofVerdict `json:"verdict"`
	// Cause is what settled the verdict, if the statistics alone did not.
	Cause   Cause  `json:"cause,omitempty"`
	Summary string `json:"summary"`
	Pairs   int    `json:"pairs"`
	// SameOutput is absent if it cannot be told, as the program differs from itself.
	SameOutput *bool `json:"same_output,omitempty"`
	// Failure says how a side failed, if one did.
	Failure string `json:"failure,omitempty"`
	// Seconds were spent on runs. SecondsNeeded, an estimate, would settle what is still open.
	Seconds       float64 `json:"seconds"`
	SecondsNeeded float64 `json:"seconds_needed,omitempty"`
	// PairSeconds is the mean time that a pair of runs took.
	PairSeconds float64 `json:"-"`

	Changes Changes `json:"changes"`
	// Benchmarks gives the time for each operation.
	Benchmarks []BenchmarkChange `json:"benchmarks"`
	// Counts is given by --counts, which times nothing. Changes then adds up one operation of each benchmark.
	Counts []Counted `json:"counts,omitempty"`
	// ChangedTests are the files of tests, benchmarks and their data that a patch changes.
	ChangedTests []string       `json:"changed_tests,omitempty"`
	Lines        []LineChange   `json:"lines"`
	Holders      []HolderChange `json:"holders,omitempty"` // with --heap
	Budgets      []Check        `json:"budgets"`
	Caveats      []string       `json:"caveats"`
	Runs         []Pair         `json:"runs"`
}

// A ProofVerdict says whether a change helped, in all or in one metric.
type ProofVerdict string

// The verdicts of a proof.
const (
	Better       ProofVerdict = "better"        // something is proved to gain, and nothing seems to lose
	Worse        ProofVerdict = "worse"         // something is proved to lose, and nothing to gain
	Mixed        ProofVerdict = "mixed"         // there are both gains and losses
	NoDifference ProofVerdict = "no-difference" // a worthwhile change is ruled out
	Inconclusive ProofVerdict = "inconclusive"
)

// A Cause is something other than the statistics that settles a proof's verdict.
type Cause string

// The causes, each with the verdict that it leads to.
const (
	BeforeFails   Cause = "before-fails"     // inconclusive
	AfterFails    Cause = "after-fails"      // worse
	OverMemory    Cause = "over-memory"      // worse: a run took more memory than it was allowed
	OtherOutput   Cause = "other-output"     // mixed, where it would have been better
	NotBuiltIn    Cause = "not-built-in"     // inconclusive: a change to the source left the executables the same
	NoGainInSight Cause = "no-gain-in-sight" // inconclusive: it was given up early
)

// NewProof returns a proof with nothing measured.
func NewProof(command []string, before, after string) *Proof {
	return &Proof{
		Header: Header{Schema, "proof"}, Command: command, Before: before, After: after, Changes: Changes{},
		Benchmarks: []BenchmarkChange{}, Lines: []LineChange{}, Budgets: []Check{}, Caveats: []string{}, Runs: []Pair{},
	}
}

// Ratio returns a metric's ratio of after to before, or 1 if it has none.
func (p *Proof) Ratio(name metric.Name) float64 {
	if ratio := p.Changes[name].Ratio; ratio != nil {
		return *ratio
	}
	return 1
}

// HighestPeak returns the most resident memory, in bytes, that any run of the side after was seen to take.
func (p *Proof) HighestPeak() (highest float64) {
	for _, pair := range p.Runs {
		highest = max(highest, pair.After.Values[metric.ProcessPeakRSS])
	}
	return highest
}

// OutputDiffers reports whether the sides are known to print or answer different things.
func (p *Proof) OutputDiffers() bool { return p.SameOutput != nil && !*p.SameOutput }

// A BenchmarkChange is what became of one benchmark's seconds for each operation.
type BenchmarkChange struct {
	Name string `json:"name"`
	Change
}

// Counted is what became of one benchmark's allocation for each operation.
type Counted struct {
	Name       string       `json:"name"`
	Iterations int          `json:"iterations"`
	Verdict    ProofVerdict `json:"verdict"`
	// Budgeted says that it is worse, but that a budget decides whether that fails.
	Budgeted bool `json:"budgeted,omitempty"`
	// Changes leave out the lines that moved by no more than they vary from run to run.
	Changes Changes      `json:"changes"`
	Lines   []LineChange `json:"lines"`
}

// Cause returns the line that did most for the benchmark's verdict, or nil.
func (c Counted) Cause() *LineChange {
	for i, l := range c.Lines {
		objects := l.Changes[metric.AllocObjects]
		switch {
		case c.Verdict == Better && l.Weight() > 0, c.Verdict != Better && l.Weight() < 0 && objects.After <= objects.Before:
		case c.Changes[metric.AllocObjects].Verdict == Worse && objects.After <= objects.Before:
		default:
			return &c.Lines[i]
		}
	}
	return nil
}

// A Pair is one run of each side's plain build.
type Pair struct {
	Before Run `json:"before"`
	After  Run `json:"after"`
}

// A Run is what was measured of one run.
type Run struct {
	Values     Values      `json:"values"`
	Benchmarks []Benchmark `json:"benchmarks,omitempty"`
}

// A Benchmark is one result of go test's.
type Benchmark struct {
	Name       string  `json:"name"`
	Iterations int     `json:"iterations"`
	Seconds    float64 `json:"seconds_per_op"`
}

// ValuesOf drops the units and bases of metrics.
func ValuesOf(set metric.Set) Values {
	values := Values{}
	for name, v := range set {
		values[name] = v.Value
	}
	return values
}
