package text

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

// logTable lists processes that are known by their logs, and returns those worth
// showing in full: the one whose GC cost most, and the first that crashed.
func (p *page) logTable(subjects []*report.Subject) []*report.Subject {
	byCost := slices.SortedStableFunc(slices.Values(subjects), func(a, b *report.Subject) int {
		return cmp.Compare(b.Metrics.Of(metric.GCCPU), a.Metrics.Of(metric.GCCPU))
	})
	rows := [][]string{{"Processes, by the GC's time", "cycles", "in", "GC's time", "busy share", "longest pause", "most live"}}
	shown := top(p, byCost, 8)
	for _, s := range shown {
		v := subjectPage{page: p, Subject: s}
		rows = append(rows, []string{
			"  " + s.Name, v.each(metric.GCCycles), v.each(metric.LogCovered), v.each(metric.GCCPU),
			v.each(metric.GCShareBusy), v.each(metric.GCPauseMax), v.each(metric.GCLiveMax),
		})
	}
	p.table("lrrrrrr", rows)
	p.more(len(subjects) - len(shown))
	if i := slices.IndexFunc(byCost, func(s *report.Subject) bool { return s.Overflow != nil }); i > 0 {
		return []*report.Subject{byCost[i], byCost[0]}
	}
	return byCost[:1]
}

// isOnlyLog reports whether a log, with the dump of its crash, is all that there is.
// The rules that it cannot feed are then summed up in a sentence.
func (p *subjectPage) isOnlyLog() bool {
	return p.Log != nil && (len(p.Sites) == 0 || p.Overflow != nil)
}

// hasVerdict reports whether to speak of findings. That there are none means nothing after a crash, or without cycles to judge.
func (p *subjectPage) hasVerdict() bool {
	return len(p.Findings) > 0 || !p.isOnlyLog() || p.Overflow == nil && p.Metrics.Of(metric.GCCycles) > 1
}

// logLead writes what a log has to say first: a crash, one line's meaning, or the GC's share.
func (p *subjectPage) logLead() {
	if p.Log == nil {
		return
	}
	p.overflow()
	if len(p.Log.Fields) > 0 {
		p.fields()
	} else if p.Log.Whole != nil {
		p.windows()
	}
}

func (p *subjectPage) overflow() {
	o := p.Overflow
	if o == nil {
		return
	}
	p.gap()
	depth := ""
	if o.Depth > 0 {
		depth = ", " + unit.Counted(float64(o.Depth), "call") + " deep"
	}
	p.line("It crashed: a goroutine's stack outgrew its limit of %s%s", unit.Bytes(float64(o.Limit)), depth)
	if len(o.Repeats) == 0 {
		p.prose("  ", wording.NoRepeats)
		return
	}
	var rows [][]string
	for _, l := range top(p.page, o.Repeats, 6) {
		rows = append(rows, []string{"  " + l.Position(), cut(cmp.Or(l.Source, l.Function), 60)})
	}
	p.table("ll", rows)
	p.more(len(o.Repeats) - len(rows))
	what, round := "This call repeats", ""
	if len(o.Repeats) > 1 {
		what = "These calls repeat"
	}
	if o.RoundBytes > 0 {
		round = ", taking " + unit.Bytes(float64(o.RoundBytes)) + " of stack each time"
	}
	p.prose("  ", what+round+". "+wording.EndRecursion)
}

func (p *subjectPage) fields() {
	p.gap()
	widest := 0
	for _, f := range p.Log.Fields {
		widest = max(widest, min(length(f.Text), 30))
	}
	for _, f := range p.Log.Fields {
		p.prose(fmt.Sprintf("  %*s  ", widest, cut(f.Text, widest)), f.Meaning)
	}
	if p.Metrics.Has(metric.GCPauseTotal) {
		p.gap()
		p.prose("", "This cycle paused the program for "+p.value(metric.GCPauseTotal)+" in all. "+wording.OneCycle)
	}
}

func (p *subjectPage) windows() {
	p.gap()
	share, when := p.value(metric.GCShare), ""
	if p.Log.Busy != nil {
		share, when = p.value(metric.GCShareBusy), " while busy"
	}
	p.line("The GC took %s of %s%s; the log's own %s is an average since the process began",
		share, unit.Counted(float64(p.GOMAXPROCS), "P"), when, p.value(metric.GCSharePrinted))
	rows := [][]string{{"", "from", "to", "a cycle every", "allocating", "GC's share", ""}}
	for i, w := range []*model.Window{p.Log.Whole, p.Log.Busy, p.Log.Worst} {
		if w == nil {
			continue
		}
		m := w.Metrics
		rows = append(rows, []string{
			"  " + []string{"in all", "busy", "worst"}[i], moment(w.From), moment(w.To), unit.Seconds(1 / m.Of(metric.GCRate)),
			unit.Figure(m.Of(metric.AllocRate), metric.Bytes, m[metric.AllocRate].Basis) + "/s",
			unit.Percent(m.Of(metric.GCShare)), p.bar(m.Of(metric.GCShare)),
		})
	}
	p.table("lrrrrrl", rows)
	if idle := p.Metrics.Of(metric.GCShareIdle); idle >= noticeable {
		p.line("  Marking on idle Ps took %s more in all, which uses CPU but delays nothing.", unit.Percent(idle))
	}
}

// moment prints a time from the start of the process as the log does, for a search or for --from and --to.
func moment(seconds float64) string {
	if seconds >= 100 {
		return fmt.Sprintf("@%.0fs", seconds)
	}
	return fmt.Sprintf("@%.2fs", seconds)
}

// logFigures writes the rest of what a log tells, a topic to a line.
func (p *subjectPage) logFigures() {
	if len(p.Log.Fields) > 0 {
		return
	}
	p.gap()
	topic := func(title string, name metric.Name, text func() string) {
		if p.Metrics.Has(name) {
			p.prose(fmt.Sprintf("%-11s", title), text())
		}
	}
	topic("Cycles", metric.GCCycles, p.cycleCounts)
	topic("Pauses", metric.GCPauseMax, func() string {
		return p.fill("%s median, %s p90, %s p99, %s at most; %s in all", metric.GCPauseP50, metric.GCPauseP90, metric.GCPauseP99, metric.GCPauseMax, metric.GCPauseTotal)
	})
	topic("Live heap", metric.GCLiveMax, p.liveHeap)
	topic("Heap", metric.GCHeapMax, p.heapAndGoal)
	topic("Assists", metric.GCAssistShare, func() string {
		return p.fill("%s of marking was done by goroutines that allocated, %s in all", metric.GCAssistShare, metric.GCAssistTime)
	})
	topic("Scanning", metric.GCScanMean, func() string { return p.fill("%s searched for pointers in a cycle, on average", metric.GCScanMean) })
	if p.Metrics.Has(metric.ScavengerReturned) || p.Metrics.Has(metric.ScavengerReleased) {
		p.prose("Scavenger  ", join("; ", p.phrase("%s returned to the system", metric.ScavengerReturned),
			p.phrase("%s stands returned", metric.ScavengerReleased), p.phrase("%s of the rest is in use", metric.ScavengerInUse)))
	}
	topic("Scheduler", metric.SchedSnapshots, func() string {
		return p.fill("%s goroutines queued (%s at most), %s of Ps idle, up to %s threads, by ", metric.SchedQueueMean,
			metric.SchedQueueMax, metric.SchedIdleShare, metric.SchedThreadsMax) + unit.Counted(p.Metrics.Of(metric.SchedSnapshots), "snapshot")
	})
	topic("Stacks", metric.StackGrowths, p.stackCopies)
	p.inits()
	p.gap()
	if p.Metrics.Has(metric.GCCycles) && len(p.Sites) == 0 {
		p.line("A log names no lines, so only the GC's rules ran.")
		p.line("  For the lines that allocate: gotoll attach URL, or gotoll run PACKAGE")
		p.line("  For other GC settings:       gotoll tune FILE")
	}
}

// fill puts the values of metrics into a format.
func (p *subjectPage) fill(format string, names ...metric.Name) string {
	values := make([]any, len(names))
	for i, name := range names {
		values[i] = p.value(name)
	}
	return fmt.Sprintf(format, values...)
}

func (p *subjectPage) cycleCounts() string {
	parts := []string{fmt.Sprintf("%s, from gc %d to gc %d", p.value(metric.GCCycles), p.Log.FirstCycle, p.Log.LastCycle)}
	if p.Metrics.Of(metric.GCForced) > 0 {
		parts = append(parts, p.value(metric.GCForced)+" forced by the program")
	}
	return join("; ", append(parts, p.phrase("%s started by the two-minute timer", metric.GCTimed), p.phrase("one for every %s requests", metric.LoadRequestsPerGC))...)
}

func (p *subjectPage) liveHeap() string {
	if p.Metrics.Of(metric.GCLiveMax) == 0 {
		return "under 1 MiB throughout"
	}
	text := fmt.Sprintf("%s at first, %s at last, %s at most", p.printedSize(metric.GCLiveFirst), p.printedSize(metric.GCLiveLast), p.printedSize(metric.GCLiveMax))
	trend, known := p.Metrics[metric.GCLiveTrend]
	if !known {
		return text
	}
	if math.Abs(trend.Value) <= trend.Margin {
		return text + "; no clear trend in the later half"
	}
	// A rate for longer than the log lasted would be a forecast.
	per, seconds := "a second", 1.0
	if covered := p.Metrics.Of(metric.LogCovered); covered >= 7200 {
		per, seconds = "an hour", 3600
	} else if covered >= 120 {
		per, seconds = "a minute", 60
	}
	verb := map[bool]string{true: "rising", false: "falling"}[trend.Value > 0]
	return fmt.Sprintf("%s; in the later half, %s by %s ±%s %s", text, verb,
		unit.Figure(math.Abs(trend.Value)*seconds, metric.Bytes, trend.Basis), unit.Bytes(trend.Margin*seconds), per)
}

// printedSize prints a size that the log has cut to whole MiB.
func (p *subjectPage) printedSize(name metric.Name) string {
	if p.Metrics.Of(name) == 0 {
		return "under 1 MiB"
	}
	return p.value(name)
}

func (p *subjectPage) heapAndGoal() string {
	text := p.printedSize(metric.GCHeapMax) + " at most, garbage included; "
	switch n := p.Metrics.Of(metric.GCOvershoots); {
	case !p.Metrics.Has(metric.GCOvershoots):
		return text + "no goal, as the GC is off"
	case n == 0:
		return text + "no cycle is seen to end over its goal"
	default:
		return text + fmt.Sprintf("%s ended over the goal, by up to %s on %s", unit.Counted(n, "cycle"), p.value(metric.GCOvershootMax), unit.Bytes(float64(p.Log.OvershotGoal)))
	}
}

func (p *subjectPage) stackCopies() string {
	text := fmt.Sprintf("%s, which copied %s; %s", unit.Counted(p.Metrics.Of(metric.StackGrowths), "growth"), p.value(metric.StackCopied),
		unit.Counted(p.Metrics.Of(metric.StackShrinks), "shrink"))
	var moves []string
	for _, m := range top(p.page, slices.SortedStableFunc(slices.Values(p.Log.Moves), func(a, b model.Resize) int { return cmp.Compare(b.Count, a.Count) }), 4) {
		moves = append(moves, fmt.Sprintf("%s to %s ×%s", unit.Bytes(float64(m.From)), unit.Bytes(float64(m.To)), unit.Count(float64(m.Count))))
	}
	return join("; ", text, p.phrase("the largest was %s", metric.StackSizeMax), strings.Join(moves, ", "))
}

func (p *subjectPage) inits() {
	if len(p.Log.Inits) == 0 {
		return
	}
	p.gap()
	rows := [][]string{{"Initialising " + unit.Counted(float64(len(p.Log.Inits)), "package"), p.value(metric.InitTime), p.value(metric.InitBytes),
		unit.Counted(p.Metrics.Of(metric.InitObjects), "object")}}
	for _, init := range top(p.page, p.Log.Inits, 5) {
		rows = append(rows, []string{"  " + cut(init.Package, 60), unit.Seconds(float64(init.Nanos) / 1e9), unit.Bytes(float64(init.Bytes)), unit.Counted(float64(init.Objects), "object")})
	}
	p.table("lrrr", rows)
}
