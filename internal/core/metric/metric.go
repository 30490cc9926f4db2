// Package metric is the vocabulary that recordings, reports, budgets and the
// help share: each metric's name, unit and meaning.
package metric

import "slices"

// A Name is a metric's name as users type it.
type Name string

// A Unit says what a metric measures.
type Unit string

// The units. A ratio runs from 0 to 1.
const (
	Seconds   Unit = "seconds"
	Bytes     Unit = "bytes"
	Count     Unit = "count"
	Ratio     Unit = "ratio"
	PerSecond Unit = "per_second"
)

// A Basis says how a number was got.
type Basis string

// The bases, from the most to the least exact.
const (
	Counted  Basis = "counted"
	Sampled  Basis = "sampled"
	Modelled Basis = "modelled"
)

// Weaker returns the less exact of two bases. The empty basis yields to any.
func Weaker(a, b Basis) Basis {
	order := []Basis{Counted, Sampled, Modelled}
	if slices.Index(order, b) > slices.Index(order, a) {
		return b
	}
	return a
}

// A Value is a number that says what it is.
type Value struct {
	Value float64 `json:"value"`
	Unit  Unit    `json:"unit"`
	Basis Basis   `json:"basis"`
	// Margin is how far a sampled value may be off, at 95% confidence, in its unit.
	Margin float64 `json:"margin,omitempty"`
	// AtLeast marks a lower bound: some events were not counted, so the true value may be higher.
	AtLeast bool `json:"at_least,omitempty"`
}

// Z95 is the normal quantile for 95% confidence.
const Z95 = 1.96

// A Set holds the metrics that are known. One that is not known has no key.
type Set map[Name]Value

// Put sets a metric, with the unit that the vocabulary gives it.
func (s Set) Put(name Name, value float64, basis Basis) {
	s[name] = Value{Value: value, Unit: name.Unit(), Basis: basis}
}

// Count sets a counted metric.
func (s Set) Count(name Name, value int64) { s.Put(name, float64(value), Counted) }

// Nanos sets a counted metric in seconds.
func (s Set) Nanos(name Name, nanos int64) { s.Put(name, float64(nanos)/1e9, Counted) }

// Has reports whether a metric is known.
func (s Set) Has(name Name) bool {
	_, ok := s[name]
	return ok
}

// Of returns a metric's value, or zero if it is not known.
func (s Set) Of(name Name) float64 { return s[name].Value }

// Busy reports whether a process waited for cores so much, for over a quarter
// of its CPU time, that its elapsed times are inflated.
func (s Set) Busy() bool { return s.Of(ProcessCPU) > 0.1 && s.Of(ProcessQueued) > s.Of(ProcessCPU)/4 }

// A Definition explains a metric.
type Definition struct {
	Name    Name
	Unit    Unit
	Meaning string
}

// Lookup returns the definition of a metric.
func Lookup(name Name) (Definition, bool) {
	i := slices.IndexFunc(definitions, func(d Definition) bool { return d.Name == name })
	if i < 0 {
		return Definition{}, false
	}
	return definitions[i], true
}

// Unit returns the unit of a metric, or "" for a name outside the vocabulary.
func (n Name) Unit() Unit {
	d, _ := Lookup(n)
	return d.Unit
}

// All returns every definition, in the order of the manual.
func All() []Definition { return slices.Clone(definitions) }

// Names returns every metric's name.
func Names() []string {
	names := make([]string, len(definitions))
	for i, d := range definitions {
		names[i] = string(d.Name)
	}
	return names
}

// Parts returns the exclusive parts of the toll, which add up to TollTotal.
func Parts() []Name {
	return []Name{
		TollAlloc, TollGCMark, TollGCAssist, TollGCIdle, TollGCSweep,
		TollWriteBarrier, TollStack, TollPool, TollScheduler, TollOther,
	}
}
