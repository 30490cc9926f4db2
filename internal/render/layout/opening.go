package layout

import (
	"cmp"
	"fmt"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// facts say how a subject ran.
func (s subject) facts() []string {
	setting := report.Setting{GOGC: s.GOGC, GOMEMLIMIT: cmp.Or(s.GOMEMLIMIT, "off")}
	return nonEmpty(s.GoVersion, when(s.GOMAXPROCS > 0, fmt.Sprint("GOMAXPROCS=", s.GOMAXPROCS)),
		when(s.GOGC != "", setting.Words()))
}

// opening is what the first screen starts with: the verdicts, each with its evidence, and the main figures.
func (s subject) opening() []Block {
	blocks := s.crash()
	// The first verdict points to what to do, unless it is a crash, which says so itself.
	pointer := func() Prose {
		if len(blocks) > 0 || !s.isJudged() {
			return ""
		}
		return firstStep([]subject{s})
	}
	blocks = append(blocks, s.bill(pointer())...)
	blocks = append(blocks, s.logVerdict(pointer())...)
	blocks = append(blocks, s.memoryBill(pointer())...)
	blocks = append(blocks, s.latencyBill(pointer())...)
	if len(blocks) == 0 {
		blocks = []Block{Verdict{Headline: s.headline(), Pointer: pointer()}}
	}
	return slices.Concat(s.failure(), blocks, []Block{s.figures()}, s.ownWork())
}

// headline gives the most telling figure of a subject that has no share of the CPU to give.
func (s subject) headline() string {
	switch m := s.Metrics; {
	case m.Of(metric.GCPauseTotal) > 0:
		return unit.Counted(m.Of(metric.GCCycles), "GC cycle") + s.fill(" paused it for %s in all", metric.GCPauseTotal)
	case m.Of(metric.MemoryLive) > 0:
		return "It had " + s.total(metric.MemoryLive) + " of live heap"
	case m.Has(metric.AllocBytes):
		return "It allocated " + s.each(metric.AllocBytes) + when(s.isBenchmark(), " per operation")
	case m.Of(metric.WaitLock) > 0 && !m.Has(metric.GoroutineAlive):
		return "Goroutines waited " + s.total(metric.WaitLock) + " for locks"
	case m.Has(metric.GoroutineAlive):
		return "It had " + s.counted(metric.GoroutineAlive, "goroutine")
	}
	return toChange([]subject{s})
}

func (s subject) figures() Figures {
	f := Figures{Name: s.Name, Topics: Topics{List: slices.Concat(s.inputs(), s.load(), s.spare().List)}}
	cpu := s.stat("CPU", metric.ProcessCPU, "%s CPU")
	objects := phrase("in %s", s.counted(metric.AllocObjects, "object"))
	allocated := s.stat("Allocated", metric.AllocBytes, "%s allocated").with(objects)
	started := s.stat("Goroutines started", metric.GoroutineCreated, "")
	memory, cycles := s.memoryStat(), s.cycleStat()
	if s.isBenchmark() {
		f.PerOperation.add(s.stat("Time", metric.ProcessWall, "%s"), cpu, allocated, started)
		memory.Phrase, cycles.Phrase = "", ""
		iterations := unit.Count(s.operations())
		f.Totals.add(Stat{Label: "Iterations", Value: iterations, Phrase: unit.Plural(iterations, "iteration")}, memory, cycles)
		return f
	}
	timed := cpu.with(s.fill("in %s", metric.ProcessWall))
	if cpu.Value == "" {
		timed = s.stat("Time", metric.ProcessWall, "%s")
	}
	started.Note = s.fill("%s at once", metric.GoroutinePeak)
	alive := Stat{Label: "Goroutines", Value: when(s.hasSnapshot() || s.isFrom(model.Scrape), s.total(metric.GoroutineAlive))}
	alive.Phrase = unit.Plural(alive.Value, "goroutine")
	ended := Stat{Label: "Ending", Value: s.ending(), Phrase: s.ending()}
	f.Totals.add(timed, memory, allocated, cycles, started, alive, ended)
	return f
}

// stat makes a figure of a metric. Its phrase is the value in a format, if there is one.
func (s subject) stat(label string, name metric.Name, format string) Stat {
	return Stat{Label: label, Value: s.each(name), Phrase: when(format != "", phrase(format, s.each(name)))}
}

// with adds a note that belongs to the phrase too.
func (s Stat) with(note string) Stat {
	s.Note, s.Phrase = note, Join(" ", s.Phrase, note)
	return s
}

func (s subject) memoryStat() Stat {
	stat := s.stat("Peak memory", metric.ProcessPeakRSS, "%s peak")
	if stat.Value == "" {
		stat = s.stat("Peak heap", metric.GCHeapMax, "")
	}
	stat.Note = s.fill("%s live at most", metric.GCLiveMax)
	return stat
}

func (s subject) cycleStat() Stat {
	stat := Stat{
		Label: "GC cycles", Value: s.total(metric.GCCycles), Phrase: unit.Counted(s.Metrics.Of(metric.GCCycles), "GC"),
	}
	if s.Log == nil && !s.Metrics.Has(metric.ProcessWall) { // the other figures cover another time
		stat = stat.with(s.fill("in %s", metric.TraceWall))
	}
	stat.Note = Join(", ", stat.Note, s.fill("longest pause %s", metric.GCPauseMax))
	return stat
}

// ending says how a process ended, unless that was well or is not known.
func (s subject) ending() string {
	switch {
	case s.Signal != "":
		return "ended by signal: " + s.Signal
	case s.ExitStatus != nil && *s.ExitStatus != 0:
		return fmt.Sprint("exit status ", *s.ExitStatus)
	}
	return ""
}

func (s subject) isFrom(kind model.InputKind) bool {
	return slices.ContainsFunc(s.Inputs, func(in model.Input) bool { return in.Kind == kind })
}

// inputs says what a subject was read from, and how long a time each part covers.
func (s subject) inputs() []Topic {
	// The name of a log or of benchmarks' output says as much.
	needsNaming := func(in model.Input) bool { return in.Kind != model.Log && in.Kind != model.BenchOutput }
	if !slices.ContainsFunc(s.Inputs, needsNaming) {
		return nil
	}
	// A profile that was fetched in pieces is one input.
	inputs := groupBy(s.Inputs, func(in model.Input) string { return string(in.Kind) + " " + in.Name })
	shown := few(s.depth, inputs, 6)
	text := list(shown, func(pieces []model.Input) string {
		var seconds float64
		for _, piece := range pieces {
			seconds += piece.Seconds
		}
		in := pieces[0]
		return Join(" ", string(in.Kind), when(in.Name != s.Name, in.Name),
			when(seconds > 0, "("+unit.Seconds(seconds)+")"))
	})
	if more := len(inputs) - len(shown); more > 0 {
		text += fmt.Sprintf(", and %d more", more)
	}
	return []Topic{{Label: "From:", Text: text}}
}

// load says what a server's load was, and what each request cost.
func (s subject) load() []Topic {
	requests := cmp.Or(s.Metrics[metric.LoadRequests], s.Metrics[metric.RequestCount])
	if requests.Value == 0 {
		return nil
	}
	each := func(name metric.Name, noun string) string {
		v, known := s.Metrics[name]
		if !known || v.Unit == metric.Count && v.Value < requests.Value/100 {
			return ""
		}
		value := unit.Figure(v.Value/requests.Value, v.Unit, metric.Weaker(v.Basis, requests.Basis))
		if v.Unit == metric.Count {
			return unit.Plural(value, noun)
		}
		return Join(" ", value, noun)
	}
	topics := []Topic{
		{Label: "Load", Figures: nonEmpty(
			s.fill("%s requests", metric.LoadRequests), s.fillIfAny("%s failed", metric.LoadErrors),
			s.total(metric.LoadRate),
			s.fill("latency %s median, %s p99, %s at most", metric.LoadP50, metric.LoadP99, metric.LoadMax),
		)},
		{Label: "Per request", Figures: nonEmpty(
			each(metric.ProcessCPU, "CPU"),
			Join(" in ", each(metric.AllocBytes, ""), each(metric.AllocObjects, "object")),
			each(metric.GoroutineCreated, "goroutine"), each(metric.StackGrowths, "stack growth"),
		)},
	}
	if !s.Metrics.Has(metric.LoadRequests) {
		topics[0] = Topic{Label: "Served", Figures: nonEmpty(s.fill("%s requests", metric.RequestCount),
			s.fill("in %s median, %s p99, %s at most", metric.RequestP50, metric.RequestP99, metric.RequestMax))}
	}
	if s.Metrics.Has(metric.LoadRequestsPerGC) && s.Metrics.Has(metric.ProcessWall) {
		pace := unit.Seconds(s.Metrics.Of(metric.ProcessWall) / s.Metrics.Of(metric.GCCycles))
		topics = append(topics, Topic{
			Label: "Collection", Text: s.fill("every %s requests, or ", metric.LoadRequestsPerGC) + pace,
		})
	}
	return topics
}
