package bill

import (
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// addEvents bills the kinds of event that need no code of their own: see model.EventKind.BilledWith.
func (b *biller) addEvents() {
	for _, kind := range model.EventKinds() {
		if kind.BilledWith == "" || !b.Has(kind.BilledWith) {
			continue
		}
		b.startTotals(kind.Metrics()...)
		for row := range model.Rows(kind.List(b.Capture)) {
			line := b.payer(row.Sample())
			for _, column := range row.Values {
				if column.Metric != "" {
					b.total(column.Metric, column.Amount())
					add(column.Metric, column.Amount(), metric.Counted, line)
				}
			}
		}
	}
}

// addSwitches gives lines the switches at which goroutines waited there, and lists where locked threads waited.
func (b *biller) addSwitches() {
	if !b.Has(model.ProbeSched) {
		return
	}
	basis := metric.Sampled
	if b.From(model.Trace) {
		basis = metric.Counted
	}
	for _, r := range b.Resumes {
		add(metric.SchedSwitches, float64(r.Count), basis, b.waiter(r.Sample))
	}
	for _, h := range b.Handoffs {
		if at, ok := h.Stack.Caller(); ok {
			s := b.site(report.HandoffSite, at, h.Stack, 0)
			s.Add(metric.SchedHandoffs, float64(h.Count), metric.Counted)
			s.Add(metric.SchedHandoffTime, float64(h.Nanos)/1e9, metric.Counted)
		}
	}
}

// addAssists gives lines their assists and forced cycles. The totals of both come with the GC's cycles.
func (b *biller) addAssists() {
	if !b.Has(model.ProbeGC) {
		return
	}
	for _, a := range b.Assists {
		add(metric.GCAssistTime, float64(a.Nanos)/1e9, metric.Counted, b.payer(a.Sample))
	}
	for _, f := range b.ForcedGCs {
		count(metric.GCForced, f.Count, b.payer(f.Sample))
	}
}
