package report

import (
	"time"

	"gotoll/internal/core/metric"
)

// A Fleet ranks services by what GC costs them.
type Fleet struct {
	Header
	Summary string `json:"summary"`
	// The window is the Seconds before At.
	At      time.Time `json:"at"`
	Seconds float64   `json:"seconds"`
	By      []string  `json:"by"` // the labels that tell services apart

	// Services are the dearest first.
	Services []*Service `json:"services"`
	Caveats  []string   `json:"caveats"`
}

// A Service is the instances that share the values of some labels.
type Service struct {
	Name      string            `json:"name"`
	Labels    map[string]string `json:"labels"`
	Instances int               `json:"instances"`
	Metrics   metric.Set        `json:"metrics"`
	// Current and Recommended are absent if the series are too few to tell. They are the same if tuning would gain nothing.
	Current     *Setting `json:"current,omitempty"`
	Recommended *Setting `json:"recommended,omitempty"`
	// Inferred says that no series gave the current setting.
	Inferred bool `json:"inferred"`
}
