package report

import "gotoll/internal/core/metric"

// A Lab holds the runtime's unit costs, as measured on one machine.
type Lab struct {
	Header
	Machine Machine `json:"machine"`
	Repeats int     `json:"repeats"`
	// Results are by experiment, and within one by toolchain.
	Results []*LabResult `json:"results"`
	Caveats []string     `json:"caveats"`
}

// NewLab returns a lab report without results.
func NewLab(machine Machine, repeats int) *Lab {
	return &Lab{Header: Header{Schema, "lab"}, Machine: machine, Repeats: repeats, Results: []*LabResult{}, Caveats: []string{}}
}

// A Machine is where the experiments ran.
type Machine struct {
	OS    string `json:"os"`
	CPU   string `json:"cpu,omitempty"`
	Cores int    `json:"cores"`
	// GOMAXPROCS is that of each variant that does not need a number of its own.
	GOMAXPROCS int `json:"gomaxprocs"`
}

// A LabResult is one experiment on one toolchain.
type LabResult struct {
	Experiment string `json:"experiment"`
	Measures   string `json:"measures"`
	GoVersion  string `json:"go_version"`
	Arch       string `json:"arch"`
	// Toolchain tells this result from the experiment's others.
	Toolchain string `json:"toolchain"`

	Metrics map[metric.Name]Figure `json:"metrics"`
	// Rows explain every metric that the experiment can give, in the order to read them.
	Rows []LabRow `json:"rows"`

	// PublishedFor is the Go version of the published figures and claims, where it is known.
	PublishedFor string  `json:"published_for,omitempty"`
	Verdict      Verdict `json:"verdict"`
	Claims       []Claim `json:"claims"`
	// Advice is what to do about it, the most important sentence first.
	Advice []string `json:"advice"`

	// From one run of a probed build.
	Gets  []PoolGets  `json:"gets,omitempty"`
	Moves []StackStep `json:"moves,omitempty"`

	Skipped []Omission `json:"skipped"`
	Failed  []Omission `json:"failed"`
}

// A Figure is the median of a metric over some processes, unless its row says otherwise.
type Figure struct {
	metric.Value
	// Low and High bound the median with at least 95% confidence. That takes six processes.
	Low     *float64  `json:"low,omitempty"`
	High    *float64  `json:"high,omitempty"`
	Samples []float64 `json:"samples,omitempty"` // one for each process, in order
}

// A LabRow explains a metric.
type LabRow struct {
	Metric    metric.Name `json:"metric"`
	Unit      metric.Unit `json:"unit"`
	Meaning   string      `json:"meaning"`
	Published string      `json:"published,omitempty"`
	Detail    bool        `json:"detail,omitempty"` // an overview may leave it out
}

// A Verdict says whether what was published is true of what was measured.
type Verdict string

// The verdicts. Only a whole experiment can hold partly.
const (
	Holds       Verdict = "holds"
	HoldsPartly Verdict = "holds-partly"
	DoesNotHold Verdict = "does-not-hold"
	Unclear     Verdict = "unclear"  // the measurement's interval lies on both sides
	Untested    Verdict = "untested" // a variant that it needs was skipped or failed
)

// A Claim is a published statement, judged.
type Claim struct {
	Claim    string  `json:"claim"`
	Verdict  Verdict `json:"verdict"`
	Measured string  `json:"measured,omitempty"`
	HoldsIf  string  `json:"holds_if"`
}

// PoolGets says where the Gets of one variant were served from.
type PoolGets struct {
	Variant string `json:"variant"`
	Values  Values `json:"values"` // all counted
}

// An Omission is a variant that gave no figures.
type Omission struct {
	Variant string `json:"variant"`
	Reason  string `json:"reason"`
}

// HasTimes reports whether any figure depends on how fast the machine ran.
func (l *Lab) HasTimes() bool {
	for _, r := range l.Results {
		for _, f := range r.Metrics {
			if f.Basis == metric.Sampled {
				return true
			}
		}
	}
	return false
}
