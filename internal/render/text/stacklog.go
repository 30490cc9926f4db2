package text

import (
	"fmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

func (p *subjectPage) stackLog() {
	log := p.StackLog
	if log == nil {
		return
	}
	p.gap()
	switch listed := len(log.Steps); {
	case log.Total == 0:
		p.line("No stack grew or shrank.")
	case int64(listed) == log.Total:
		p.line("Each growth and shrink of a stack, in order: %s", unit.Count(float64(listed)))
	default:
		p.line("The first %s of %s growths and shrinks of stacks, in order; --trace-stacks=N lists N",
			unit.Count(float64(listed)), unit.Count(float64(log.Total)))
	}
	p.stackSteps(log.Steps)
}

func (p *page) stackSteps(steps []report.StackStep) {
	if len(steps) == 0 {
		return
	}
	rows := [][]string{{"ms", "goroutine", "from", "to", "in use", "caused by"}}
	starters := map[int64]bool{}
	for _, s := range steps {
		// A goroutine's number is never reused, so its origin needs saying only once.
		goroutine := fmt.Sprint(s.Goroutine)
		if s.Go != nil && !starters[s.Goroutine] {
			goroutine += " from " + s.Go.Position()
		} else if s.Owner != "" {
			goroutine += " " + s.Owner
		}
		starters[s.Goroutine] = true
		rows = append(rows, []string{
			fmt.Sprintf("%8.3f", s.Seconds*1e3), goroutine,
			unit.Bytes(float64(s.From)), unit.Bytes(float64(s.To)), unit.Precise(float64(s.Used), metric.Bytes), wording.StepCause(s, p.short),
		})
	}
	p.table("rlrrrl", rows)
}
