package model

// A Footprint is where a process's memory was at one moment, in bytes. A figure that is not known is left out.
type Footprint struct {
	// By the operating system.
	Resident int64 `json:"resident,omitempty"`
	Files    int64 `json:"files,omitempty"` // the part of Resident that is mapped from files

	// By the runtime, which counts what it has mapped and not given back, whether or not that was ever written.
	Objects int64 `json:"objects,omitempty"` // allocated and not yet freed, live or not
	Spans   int64 `json:"spans,omitempty"`   // that hold those objects
	Free    int64 `json:"free,omitempty"`
	Stacks  int64 `json:"stacks,omitempty"`
	Tables  int64 `json:"tables,omitempty"` // the runtime's own
	// Total is the sum of those four, from an input that tells it but not each of them.
	Total int64 `json:"total,omitempty"`
	// Live is what the last GC cycle found, and Goal the heap size at which the next is to end.
	Live int64 `json:"live,omitempty"`
	Goal int64 `json:"goal,omitempty"`
}

// Mapped returns all that the runtime counts.
func (f Footprint) Mapped() int64 {
	return max(max(f.Spans, f.Objects)+f.Free+f.Stacks+f.Tables, f.Total)
}
