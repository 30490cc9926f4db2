package bill

import (
	"cmp"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// addStackLog comes after the totals of the stack probe.
func (b *biller) addStackLog() {
	if b.StackLogLimit == 0 {
		return
	}
	totals := b.subject.Metrics
	log := &report.StackLog{
		Limit: b.StackLogLimit, Total: int64(totals.Of(metric.StackGrowths) + totals.Of(metric.StackShrinks)),
		Steps: make([]report.StackStep, len(b.StackLog)),
	}
	place := func(f *model.Frame) *report.Location {
		if f == nil {
			return nil
		}
		return new(report.LocationOf(*f))
	}
	for i, s := range b.StackLog {
		step := report.StackStep{
			Seconds: float64(s.At) / 1e9, Goroutine: s.Goroutine, From: s.From, To: s.To, Used: s.Used,
			At: place(s.Entered), FrameBytes: s.FrameBytes, Cycle: s.Cycle, Go: b.yours(b.starter(s.Go)),
		}
		if s.To > s.From {
			step.Yours = cmp.Or(place(s.Call), step.Go)
		}
		if g := b.goSites[s.Go]; g != nil {
			step.Owner = g.Owner
		}
		log.Steps[i] = step
	}
	b.subject.StackLog = log
}
