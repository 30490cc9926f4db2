package bill

import "gotoll/internal/core/report"

// addLog passes on what a runtime's log told beside its metrics.
func (b *biller) addLog() {
	b.subject.Log = b.Log
	if o := b.Overflow; o != nil {
		b.subject.Overflow = &report.Overflow{Limit: o.Limit, Depth: o.Depth, RoundBytes: o.RoundBytes, Repeats: []report.Location{}}
		for _, f := range o.Stack {
			b.subject.Overflow.Repeats = append(b.subject.Overflow.Repeats, report.LocationOf(f))
		}
	}
}
