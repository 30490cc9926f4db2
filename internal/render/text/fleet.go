package text

import (
	"io"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

// Fleet writes what to change first, and then the dearest services.
func Fleet(w io.Writer, f *report.Fleet, o Options) error {
	p := o.page()
	p.line("%s by %s   the %s to %s", unit.Counted(float64(len(f.Services)), "service"), strings.Join(f.By, "/"),
		unit.Seconds(f.Seconds), f.At.Format("2006-01-02 15:04 MST"))
	p.gap()
	p.prose("", f.Summary)
	p.gap()
	rows := [][]string{
		{"", "", "GC", "of", "", "live", "", "", "", "cores", "RSS"},
		{"service", "instances", "cores", "CPU", "allocation", "heap", "goroutines", "stacks", "GOGC", "saved", "after"},
	}
	shown := top(p, f.Services, 15)
	for _, s := range shown {
		m := s.Metrics
		rows = append(rows, append([]string{
			cut(s.Name, 40), unit.Count(float64(s.Instances)), wording.Cores(m, metric.GCCores), wording.Figure(m, metric.GCCoresShare), wording.BytesPerSecond(m, metric.AllocRate),
			wording.Figure(m, metric.GCLive), wording.Figure(m, metric.GoroutineAlive), wording.Figure(m, metric.StackBytes),
		}, wording.AdviceCells(s)...))
	}
	p.table("lrrrrrrrlrr", rows)
	p.more(len(f.Services) - len(shown))
	p.gap()
	for _, caveat := range f.Caveats {
		p.prose("Note: ", caveat)
	}
	p.gap()
	p.prose("", "Cores and allocation are for all instances, and the rest for the mean one. ≈ sampled, ~ modelled; other figures are counted.")
	return p.writeTo(w)
}
