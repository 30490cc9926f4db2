package report

import "gotoll/internal/core/metric"

// A Tuning says how one subject would fare under other GC settings, and which to use.
type Tuning struct {
	Header
	Subject string `json:"subject"`
	// Verdict is change, no-gain or cannot-fit, and Summary says it for people.
	Verdict string `json:"verdict"`
	Summary string `json:"summary"`
	Budget  int64  `json:"budget,omitempty"` // bytes of resident memory

	// Current is the run that the model was made from.
	Current Setting `json:"current"`
	// Inferred says that the input did not give the current setting.
	Inferred bool      `json:"inferred"`
	Settings []Setting `json:"settings"`
	Knee     Setting   `json:"knee"`
	// Recommended is absent only if the program cannot fit the budget.
	Recommended *Setting `json:"recommended,omitempty"`

	Trials   []Trial   `json:"trials"`
	Capacity *Capacity `json:"capacity,omitempty"`
	Caveats  []string  `json:"caveats"`
}

// NewTuning returns a tuning without settings.
func NewTuning(subject string) *Tuning {
	return &Tuning{Header: Header{Schema, "tuning"}, Subject: subject, Settings: []Setting{}, Trials: []Trial{}, Caveats: []string{}}
}

// A Setting is a GOGC and a GOMEMLIMIT, as the environment takes them, with what they lead to.
type Setting struct {
	GOGC       string     `json:"GOGC"`
	GOMEMLIMIT string     `json:"GOMEMLIMIT"`
	Metrics    metric.Set `json:"metrics"`
	// Ranges are given for the metrics that the model is unsure of.
	Ranges map[metric.Name]Range `json:"ranges,omitempty"`
	// Note says, for people, why a setting has no figures, or why a trial is ruled out.
	Note string `json:"note,omitempty"`
}

// Same reports whether two settings set the same values.
func (s Setting) Same(other Setting) bool {
	return s.GOGC == other.GOGC && s.GOMEMLIMIT == other.GOMEMLIMIT
}

// Words returns the setting as it goes before a command in a shell.
func (s Setting) Words() string {
	if s.GOMEMLIMIT == "off" {
		return "GOGC=" + s.GOGC
	}
	return "GOGC=" + s.GOGC + " GOMEMLIMIT=" + s.GOMEMLIMIT
}

// A Range is the least and the most that a metric is expected to be.
type Range struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// A Capacity says how many more goroutines like the program's own fit in the budget.
type Capacity struct {
	Each metric.Value `json:"bytes_each"`
	More metric.Value `json:"more"`
	// What all of those would add to each cycle.
	Scan *metric.Value `json:"cycle_scan,omitempty"`
	CPU  *metric.Value `json:"cycle_cpu,omitempty"`
}

// A Trial is a setting that was run in pairs with the current one. Its metrics are measured.
type Trial struct {
	Setting
	// Verdict is that of its proof, in which memory may be spent on a gain.
	Verdict   ProofVerdict `json:"verdict,omitempty"`
	Predicted Changes      `json:"predicted"`
	Measured  Changes      `json:"measured"`
	Pairs     int          `json:"pairs"`
	// HighestRSS is the largest peak of any of its runs, in bytes.
	HighestRSS float64 `json:"highest_rss,omitempty"`
}
