package report

import "gotoll/internal/core/metric"

// A Proof says whether a change helped.
type Proof struct {
	Header
	Command []string `json:"command"`
	Before  string   `json:"before"` // what each side is
	After   string   `json:"after"`

	Verdict string `json:"verdict"`
	Summary string `json:"summary"`
	Pairs   int    `json:"pairs"`
	// SameOutput is absent if it cannot be told, as the program differs from itself.
	SameOutput *bool `json:"same_output,omitempty"`
	// Failure says how a side failed, if one did.
	Failure string `json:"failure,omitempty"`
	// Seconds were spent on runs. SecondsNeeded, an estimate, would settle an inconclusive proof.
	Seconds       float64 `json:"seconds"`
	SecondsNeeded float64 `json:"seconds_needed,omitempty"`

	Changes Changes `json:"changes"`
	// Benchmarks gives the time for each operation.
	Benchmarks []BenchmarkChange `json:"benchmarks"`
	Lines      []LineChange      `json:"lines"`
	Budgets    []Check           `json:"budgets"`
	Caveats    []string          `json:"caveats"`
	Runs       []Pair            `json:"runs"`
}

// NewProof returns a proof with nothing measured.
func NewProof(command []string, before, after string) *Proof {
	return &Proof{
		Header: Header{Schema, "proof"}, Command: command, Before: before, After: after, Changes: Changes{},
		Benchmarks: []BenchmarkChange{}, Lines: []LineChange{}, Budgets: []Check{}, Caveats: []string{}, Runs: []Pair{},
	}
}

// A BenchmarkChange is what became of one benchmark's seconds for each operation.
type BenchmarkChange struct {
	Name string `json:"name"`
	Change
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
