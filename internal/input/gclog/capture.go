package gclog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

// Captures returns a capture for each process, and for each benchmark in a
// file without cycles. If the files gave nothing, the error says what they seem to be.
func (l *Log) Captures() ([]*model.Capture, error) {
	var unusable []error
	var benchmarks []*model.Capture
	for _, f := range l.files {
		if f.unusable != nil {
			unusable = append(unusable, f.unusable)
		}
		if f.cycles == 0 {
			benchmarks = append(benchmarks, f.benchmarks...)
		}
	}
	all := l.sorter.finish()
	processes := slices.DeleteFunc(slices.Clone(all), func(p *process) bool { return p.gc.totals.Cycles == 0 && p.others.lines == 0 })
	captures := append(l.processCaptures(processes), benchmarks...)
	switch {
	case len(captures) == 0 && len(all) > 0:
		return nil, l.emptyWindow(all)
	case len(captures) == 0:
		return nil, errors.Join(unusable...)
	}
	for _, err := range unusable {
		captures[0].Limits = append(captures[0].Limits, "Left out: "+err.Error())
	}
	return captures, nil
}

func (l *Log) emptyWindow(all []*process) error {
	first, last := all[0].first.Start, int64(0)
	for _, p := range all {
		first, last = min(first, p.first.Start), max(last, p.now, p.last.Start)
	}
	return fmt.Errorf("nothing in %s began between --from and --to; they count from the start of the process, and the log runs from %s to %s",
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
		if f := l.files[p.files[0]]; len(l.files) == 1 && f.records == 1 && c.Overflow == nil {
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
		if seen[name]++; sharing[name] > 1 {
			names[i] += fmt.Sprint(" #", seen[name])
		}
	}
	return names
}

// caveats says what should temper trust in a process's figures.
func (l *Log) caveats(p *process, all []*process) (list []string) {
	say := func(format string, args ...any) { list = append(list, fmt.Sprintf(format, args...)) }
	counted := func(n int64, noun string) string { return unit.Counted(float64(n), noun) }
	g := &p.gc

	if missing := g.ran() - g.totals.Cycles; missing > 0 {
		say("The log lacks %s between numbers %d and %d. Totals leave them out, and no rate is taken across a gap.", counted(missing, "cycle"), g.first.Number, g.last.Number)
	}
	for _, file := range p.files {
		f := l.files[file]
		if all[slices.IndexFunc(all, func(q *process) bool { return slices.Contains(q.files, file) })] != p {
			continue // said already
		}
		if f.damaged > 0 {
			say("%s has %s of gctrace cut or torn beyond repair, and left out. To keep lines whole, send the program's own log to another stream.", f.name, counted(f.damaged, "line"))
		}
		if f.cutOff {
			say(cutNote, f.name)
		}
		if f.cycles > 0 && len(f.benchmarks) > 0 {
			say("%s also has results of %s, which a log cannot tie to cycles. `gotoll test -bench` can.", f.name, counted(int64(len(f.benchmarks)), "benchmark"))
		}
	}
	if n := l.sorter.repeats.count; n > 0 && p == all[0] {
		say("%s came more than once, and counted once.", counted(n, "cycle"))
	}
	if slices.ContainsFunc(all, p.isTangledWith) {
		say("Processes with no names to part them printed at the same time. Their cycles were told apart by number, time and heap, and their other lines by place, so some may be swapped.")
	}
	if l.options.Requests > 0 && g.ran() > 0 && slices.ContainsFunc(all, func(q *process) bool { return q != p && q.gc.ran() > 0 }) {
		say("--requests is taken as the sum for all the processes, so requests for each collection is theirs together.")
	}
	if g.totals.Cycles == 0 {
		if p.cycles == 0 && p.others.overflow == nil {
			say("It has no GC lines. For those, add gctrace=1 to GODEBUG.")
		}
		return list
	}

	if g.totals.PauseMax == 0 {
		say("Every pause is printed as 0, so the machine's clock is too coarse for them. They are absent, not none.")
	}
	if g.untimed > 0 {
		say("%s printed no true start, and count in totals but not in rates.", counted(g.untimed, "cycle"))
	}
	if g.fewestPs != g.mostPs {
		say("GOMAXPROCS changed, between %d and %d. Shares are of the Ps at each time.", g.fewestPs, g.mostPs)
	}
	if g.crowded > g.totals.Cycles/2 {
		say("GOMAXPROCS is %d but the machine has fewer CPUs, so the GC's share of the CPUs is larger than its share of the Ps. Lower GOMAXPROCS.", g.last.Procs)
	}
	if paused, marking := float64(g.totals.PauseTotal)*float64(g.last.Procs), float64(g.totals.Assist+g.totals.Background); paused > marking && g.totals.Cycles > 1 {
		say("Most of the GC's share is pauses, counted on every P. They include the wait for goroutines to stop, which a busy machine lengthens, so the share is an upper bound.")
	}
	precision := "gctrace cuts times to two digits and sizes to whole MiB, so sums are up to 10% low."
	if g.totals.HeapMax < smallHeap {
		precision += " On a heap this small, allocation and overshoot are rough."
	}
	say("%s", precision)
	return list
}

const smallHeap = 16 << 20

// isTangledWith reports whether another process printed among this one's lines, under the same name.
func (p *process) isTangledWith(q *process) bool {
	return q != p && q.source == p.source && p.cycles > 0 && q.cycles > 0 &&
		len(p.files) == 1 && slices.Equal(p.files, q.files) && q.from < p.to && p.from < q.to
}
