package layout

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

// isOnlyLog reports whether a log, with the dump of its crash, is all that there is.
func (s subject) isOnlyLog() bool { return s.Log != nil && (len(s.Sites) == 0 || s.hasCrashed()) }

// logVerdict gives what a log has to say first: the meaning of its one line, or the GC's share.
func (s subject) logVerdict(pointer Prose) []Block {
	switch {
	case s.Log == nil:
	case len(s.Log.Fields) > 0:
		return s.oneLine()
	case s.Log.Whole != nil:
		return []Block{s.windows(pointer)}
	}
	return nil
}

func (s subject) oneLine() []Block {
	table := tabulate(s.Log.Fields, noLimit, func(f model.Field) row {
		return row{
			numbers("field", codeCell(f.Text)).obvious().clipped(30),
			words("meaning", textCell(f.Meaning)).obvious().wrapped(),
		}
	}).whole()
	blocks := []Block{Group{Lead: Verdict{Headline: s.headline()}, Blocks: []Block{table}}}
	if s.Metrics.Has(metric.GCPauseTotal) {
		blocks = append(blocks, Prose(s.fill("This cycle paused the program for %s in all. ", metric.GCPauseTotal)+
			"One line does not tell how often that happens, or the GC's true share: give gotoll the whole log."))
	}
	return blocks
}

// windows gives the GC's share of the Ps in the whole log, while the program was busy, and at its worst.
func (s subject) windows(pointer Prose) Group {
	share := metric.GCShare
	if s.Log.Busy != nil {
		share = metric.GCShareBusy
	}
	verdict := Verdict{
		Headline: s.fill("The GC took %s of ", share) + unit.Counted(float64(s.GOMAXPROCS), "P") +
			when(s.Log.Busy != nil, " while busy"),
		Joint:   "; ",
		Text:    Prose(s.fill("the log's own %s is an average since the process began", metric.GCSharePrinted)),
		Pointer: pointer,
	}
	type window struct {
		*model.Window
		name string
	}
	windows := []window{{s.Log.Whole, "in all"}, {s.Log.Busy, "busy"}, {s.Log.Worst, "worst"}}
	windows = where(windows, func(w window) bool { return w.Window != nil })
	blocks := tabulate(windows, noLimit, func(w window) row {
		period, allocating := 1/w.Metrics.Of(metric.GCRate), byteRate(w.Metrics, metric.AllocRate)
		if w.Metrics.Has(metric.AllocRate) && w.Metrics.Of(metric.AllocRate) == 0 {
			allocating.Text = tooLittleToLog
		}
		return row{
			words("window", textCell(w.name)).obvious(), numbers("from", moment(w.From)), numbers("to", moment(w.To)),
			numbers("a cycle every", numberCell(unit.Seconds(period), period)), numbers("allocating", allocating),
			measured("GC's share", metric.GCShare, valueCell(w.Metrics[metric.GCShare])),
			{column: Column{Picture: true}, cell: barCell(metric.TollGCMark, w.Metrics.Of(metric.GCShare))},
		}
	}).blocks()
	if s.Metrics.Of(metric.GCShareIdle) >= noticeable {
		blocks = append(blocks, Prose(s.fill("Marking on idle Ps took %s more in all, which uses CPU but delays nothing.", metric.GCShareIdle)))
	}
	return Group{Lead: verdict, Blocks: blocks}
}

// moment prints a time from the start of the process as the log does, for a search or for --from and --to.
func moment(seconds float64) Cell {
	if seconds >= 100 {
		return numberCell(fmt.Sprintf("@%.0fs", seconds), seconds)
	}
	return numberCell(fmt.Sprintf("@%.2fs", seconds), seconds)
}

// logFigures gives the rest of what a log tells, topic by topic.
func (s subject) logFigures() []Block {
	if len(s.Log.Fields) > 0 {
		return nil
	}
	t := Topics{LabelWidth: len("Live heap")}
	if s.Metrics.Has(metric.GCCycles) {
		t.add("Cycles", fmt.Sprintf("%s, from gc %d to gc %d", s.total(metric.GCCycles), s.Log.FirstCycle,
			s.Log.LastCycle),
			s.fillIfAny("%s forced by the program", metric.GCForced),
			s.fill("%s started by the two-minute timer", metric.GCTimed),
			s.fill("one for every %s requests", metric.LoadRequestsPerGC))
	}
	t.add("Pauses", s.fill("%s median, %s p90, %s p99, %s at most; %s in all",
		metric.GCPauseP50, metric.GCPauseP90, metric.GCPauseP99, metric.GCPauseMax, metric.GCPauseTotal))
	t.add("Live heap", s.liveHeap())
	t.add("Heap", s.heapAndGoal())
	t.add("Assists", s.fill("%s of marking was done by goroutines that allocated, %s in all", metric.GCAssistShare,
		metric.GCAssistTime))
	t.add("Scanning", s.fill("%s searched for pointers in a cycle, on average", metric.GCScanMean))
	t.add("Scavenger", s.fill("%s returned to the system", metric.ScavengerReturned),
		s.fill("%s stands returned", metric.ScavengerReleased), s.fill("%s of the rest is in use", metric.ScavengerInUse))
	t.add("Scheduler", Join(", by ", s.fill("%s goroutines queued (%s at most), %s of Ps idle, up to %s threads",
		metric.SchedQueueMean, metric.SchedQueueMax, metric.SchedIdleShare, metric.SchedThreadsMax),
		s.counted(metric.SchedSnapshots, "snapshot")))
	t.add("Stacks", s.stackCopies())
	blocks := append(t.blocks(), s.inits()...)
	if s.Metrics.Has(metric.GCCycles) && len(s.Sites) == 0 {
		var next Topics
		next.add("For the lines that allocate:", "gotoll attach URL, or gotoll run PACKAGE")
		next.add("For other GC settings:", "gotoll tune FILE")
		blocks = append(blocks, Group{
			Lead: Prose("A log names no lines, so only the GC's rules ran."), Blocks: next.blocks(),
		})
	}
	return blocks
}

func (s subject) liveHeap() string {
	if s.Metrics.Of(metric.GCLiveMax) == 0 {
		return s.fill("%s throughout", metric.GCLiveMax)
	}
	sizes := Join(", ", s.fill("%s at first, %s at last", metric.GCLiveFirst, metric.GCLiveLast),
		s.fill("%s at most", metric.GCLiveMax))
	return Join("; ", sizes, s.liveTrend())
}

func (s subject) liveTrend() string {
	trend, known := s.Metrics[metric.GCLiveTrend]
	if !known || math.Abs(trend.Value) <= trend.Margin {
		return when(known, "no clear trend in the later half")
	}
	// A rate for longer than the log lasted would be a forecast.
	per, seconds := "a second", 1.0
	if covered := s.Metrics.Of(metric.LogCovered); covered >= 7200 {
		per, seconds = "an hour", 3600
	} else if covered >= 120 {
		per, seconds = "a minute", 60
	}
	verb := "rising"
	if trend.Value < 0 {
		verb = "falling"
	}
	rate := unit.Figure(math.Abs(trend.Value)*seconds, metric.Bytes, trend.Basis)
	return fmt.Sprintf("in the later half, %s by %s ±%s %s", verb, rate, unit.Bytes(trend.Margin*seconds), per)
}

func (s subject) heapAndGoal() string {
	if !s.Metrics.Has(metric.GCHeapMax) {
		return ""
	}
	peak := s.total(metric.GCHeapMax) + " at most, garbage included; "
	overshoots, hasGoal := s.Metrics[metric.GCOvershoots]
	switch {
	case !hasGoal:
		return peak + "no goal, as the GC is off"
	case overshoots.Value == 0:
		return peak + "no cycle is seen to end over its goal"
	}
	return peak + fmt.Sprintf("%s ended over the goal, by up to %s on %s",
		unit.Counted(overshoots.Value, "cycle"), s.total(metric.GCOvershootMax), size(s.Log.OvershotGoal))
}

func (s subject) stackCopies() string {
	if !s.Metrics.Has(metric.StackGrowths) {
		return ""
	}
	moves := slices.SortedStableFunc(slices.Values(s.Log.Moves), func(a, b model.Resize) int {
		return cmp.Compare(b.Count, a.Count)
	})
	return Join("; ",
		unit.Counted(s.Metrics.Of(metric.StackGrowths), "growth")+s.fill(", which copied %s", metric.StackCopied),
		unit.Counted(s.Metrics.Of(metric.StackShrinks), "shrink"),
		s.fill("the largest was %s", metric.StackSizeMax),
		list(few(s.depth, moves, 4), func(m model.Resize) string {
			return s.times(size(m.From)+" to "+size(m.To), m.Count)
		}))
}

// inits lists the packages that were slowest to initialise, under a row for all of them.
func (s subject) inits() []Block {
	if len(s.Log.Inits) == 0 {
		return nil
	}
	rows := []model.Init{{
		Package: "Initialising " + unit.Counted(float64(len(s.Log.Inits)), "package"),
		Nanos:   int64(math.Round(s.Metrics.Of(metric.InitTime) * 1e9)),
		Bytes:   int64(s.Metrics.Of(metric.InitBytes)),
		Objects: int64(s.Metrics.Of(metric.InitObjects)),
	}}
	for _, init := range top(s.depth, s.Log.Inits, 5) {
		init.Package = "  " + init.Package
		rows = append(rows, init)
	}
	return tabulate(rows, noLimit, func(i model.Init) row {
		return row{
			words("package", textCell(i.Package)).obvious().clipped(62),
			numbers("time", nanosCell(i.Nanos)).obvious(), numbers("allocated", bytesCell(i.Bytes)).obvious(),
			numbers("in", numberCell(unit.Counted(float64(i.Objects), "object"), float64(i.Objects))).obvious(),
		}
	}).blocks()
}
