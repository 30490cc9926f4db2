package gclog

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

// Captures returns a capture for each process. It is an error if there are processes, but none between --from and --to.
func (l *Log) Captures() ([]*model.Capture, error) {
	all := l.grouper.finish()
	isEmpty := func(p *process) bool { return p.gc.totals.Cycles == 0 && p.others.lines == 0 }
	processes := slices.DeleteFunc(slices.Clone(all), isEmpty)
	if len(processes) == 0 && len(all) > 0 {
		return nil, l.emptyWindow(all)
	}
	return l.processCaptures(processes), nil
}

func (l *Log) emptyWindow(all []*process) error {
	first, last := all[0].first.Start, int64(0)
	for _, p := range all {
		first = min(first, p.first.Start)
		last = max(last, p.now, p.last.Start)
	}
	return fmt.Errorf("nothing in %s began between --from and --to; they count from the start of the process, "+
		"and the log runs from %s to %s",
		l.files[all[0].files[0]].name, time.Duration(first), time.Duration(last))
}

func (l *Log) processCaptures(processes []*process) (captures []*model.Capture) {
	var ran int64
	for _, p := range processes {
		ran += p.gc.ran()
	}
	for i, name := range l.names(processes) {
		p := processes[i]
		c := &model.Capture{
			Info: model.Info{
				Name: name, Kind: model.Process, Group: name, Probes: []model.Probe{}, Totals: metric.Set{},
				GOMAXPROCS: int(cmp.Or(p.gc.last.Procs, p.others.procs)), Log: new(model.LogFacts),
			},
			End:    &model.End{LostCycles: p.gc.totals.Cycles - int64(len(p.gc.kept))},
			Cycles: p.gc.kept, Series: p.gc.series(), Overflow: p.others.overflow,
		}
		for _, file := range p.files {
			c.Inputs = append(c.Inputs, model.Input{Kind: model.Log, Name: l.files[file].name})
		}
		p.gc.put(c.Totals, c.Log)
		p.others.put(c.Totals, c.Log)
		if l.options.Requests > 0 && p.gc.ran() > 0 {
			if ran == p.gc.totals.Cycles { // so its other totals are of the same requests
				c.Totals.Count(metric.LoadRequests, l.options.Requests)
			}
			c.Totals.Put(metric.LoadRequestsPerGC, float64(l.options.Requests)/float64(ran), metric.Counted)
		}
		if f := l.files[p.files[0]]; len(l.files) == 1 && f.Records == 1 && c.Overflow == nil {
			c.Log.Fields = explain(f.firstText)
		}
		c.Limits = l.caveats(p, processes)
		captures = append(captures, c)
	}
	return captures
}

// names calls each process by its latest file and, as far as is needed to tell them apart, its source and a count.
func (l *Log) names(processes []*process) []string {
	const longestSource = 60
	names := make([]string, len(processes))
	count := func() map[string]int {
		n := map[string]int{}
		for _, name := range names {
			n[name]++
		}
		return n
	}
	for i, p := range processes {
		names[i] = l.files[p.files[len(p.files)-1]].name
	}
	sharing := count()
	for i, p := range processes {
		if sharing[names[i]] > 1 && p.source != "" {
			names[i] += fmt.Sprintf(": %.*s", longestSource, p.source)
		}
	}
	sharing, seen := count(), map[string]int{}
	for i, name := range names {
		seen[name]++
		if sharing[name] > 1 {
			names[i] += fmt.Sprint(" #", seen[name])
		}
	}
	return names
}

// caveats says what should temper trust in a process's figures.
func (l *Log) caveats(p *process, all []*process) (list []string) {
	say := func(format string, args ...any) { list = append(list, fmt.Sprintf(format, args...)) }
	counted := func(n int64, noun string) string { return unit.Counted(float64(n), noun) }
	stats := &p.gc

	if missing := stats.ran() - stats.totals.Cycles; missing > 0 {
		say("The log lacks %s between numbers %d and %d. Totals leave them out, and no rate is taken across a gap.",
			counted(missing, "cycle"), stats.first.Number, stats.last.Number)
	}
	for _, file := range p.files {
		f := l.files[file]
		if all[slices.IndexFunc(all, func(q *process) bool { return slices.Contains(q.files, file) })] != p {
			continue // said already
		}
		if f.Damaged > 0 {
			say("%s has %s of gctrace cut or torn beyond repair, and left out. "+
				"To keep lines whole, send the program's own log to another stream.", f.name, counted(f.Damaged, "line"))
		}
		list = append(list, f.notes...)
	}
	if n := l.grouper.seen.count; n > 0 && p == all[0] {
		say("%s came more than once, and counted once.", counted(n, "cycle"))
	}
	if slices.ContainsFunc(all, p.interleavesWith) {
		say("Processes with no names to part them printed at the same time. " +
			"Their cycles were told apart by number, time and heap, and their other lines by place, so some may be swapped.")
	}
	anotherRan := func(q *process) bool { return q != p && q.gc.ran() > 0 }
	if l.options.Requests > 0 && stats.ran() > 0 && slices.ContainsFunc(all, anotherRan) {
		say("--requests is taken as the sum for all the processes, so requests for each collection is theirs together.")
	}
	if stats.totals.Cycles == 0 {
		if p.cycles == 0 && p.others.overflow == nil {
			say("It has no GC lines. For those, add gctrace=1 to GODEBUG.")
		}
		return list
	}
	return append(list, stats.caveats()...)
}

// caveats says how far the figures of some cycles can be trusted.
func (stats *cycleStats) caveats() (list []string) {
	const smallHeap = 16 << 20
	say := func(format string, args ...any) { list = append(list, fmt.Sprintf(format, args...)) }
	if stats.totals.PauseMax == 0 {
		say("Every pause is printed as 0, so the machine's clock is too coarse for them. They are absent, not none.")
	}
	if stats.untimed > 0 {
		say("%s printed no true start, and count in totals but not in rates.", unit.Counted(float64(stats.untimed), "cycle"))
	}
	if stats.minProcs != stats.maxProcs {
		say("GOMAXPROCS changed, between %d and %d. Shares are of the Ps at each time.", stats.minProcs, stats.maxProcs)
	}
	if stats.oversubscribed > stats.totals.Cycles/2 {
		say("GOMAXPROCS is %d but the machine has fewer CPUs, "+
			"so the GC's share of the CPUs is larger than its share of the Ps. Lower GOMAXPROCS.", stats.last.Procs)
	}
	paused := float64(stats.totals.PauseTotal) * float64(stats.last.Procs)
	if paused > float64(stats.totals.Assist+stats.totals.Background) && stats.totals.Cycles > 1 {
		say("Most of the GC's share is pauses, counted on every P. They include the wait for goroutines to stop, " +
			"which a busy machine lengthens, so the share is an upper bound.")
	}
	precision := "gctrace cuts times to two digits and sizes to whole MiB, so sums are up to 10% low."
	if stats.totals.HeapMax < smallHeap {
		precision += " On a heap this small, allocation and overshoot are rough."
	}
	return append(list, precision)
}

// interleavesWith reports whether another process printed among this one's lines, under the same name.
func (p *process) interleavesWith(q *process) bool {
	return q != p && q.source == p.source && p.cycles > 0 && q.cycles > 0 &&
		len(p.files) == 1 && slices.Equal(p.files, q.files) && q.from < p.to && p.from < q.to
}
