package layout

import (
	"fmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

// collector says what the GC did.
func (s subject) collector() []Block {
	if s.Log != nil {
		return append(s.logFigures(), s.cycleTable()...)
	}
	var summary Topics
	summary.add("GC", s.cycles())
	return append(summary.blocks(), s.cycleTable()...)
}

// cycles sums up the GC in a line, or returns "" if it never ran.
func (s subject) cycles() string {
	n := s.Metrics.Of(metric.GCCycles)
	if n == 0 {
		return ""
	}
	counts := Join(", ", unit.Counted(n, "cycle"), s.fillIfAny("%s forced", metric.GCForced),
		s.fillIfAny("%s held back by the CPU limiter", metric.GCLimited))
	if !s.Metrics.Has(metric.GCPauseMax) {
		return counts
	}
	return Join("; ", counts, s.fill("paused %s in all, %s at most", metric.GCPauseTotal, metric.GCPauseMax),
		s.fill("heap up to %s, %s live", metric.GCHeapMax, metric.GCLiveMax))
}

// maxDrawnAndListed is the number of cycles above which a document that draws them does not list them too.
const maxDrawnAndListed = 2000

// cycleTable lists each GC cycle, if everything is asked for.
func (s subject) cycleTable() []Block {
	if s.depth != everything || len(s.Cycles) == 0 || s.Pictures != nil && len(s.Cycles) > maxDrawnAndListed {
		return nil
	}
	table := tabulate(s.Cycles, noLimit, func(c model.Cycle) row {
		goal := numberCell("-", 0)
		if c.Goal > 0 {
			goal = bytesCell(c.Goal)
		}
		return row{
			numbers("cycle", numberCell(fmt.Sprint(c.Number), float64(c.Number))),
			numbers("at", numberCell(fmt.Sprintf("%.3f s", float64(c.Start)/1e9), float64(c.Start))),
			numbers("pause", nanosCell(c.Pause1)), numbers("mark", nanosCell(c.Mark)),
			numbers("pause", nanosCell(c.Pause2)),
			numbers("assist", nanosCell(c.Assist)), numbers("background", nanosCell(c.Background)),
			numbers("idle", nanosCell(c.Idle)),
			numbers("trigger", bytesCell(c.Trigger)), numbers("goal", goal), numbers("live", bytesCell(c.Live)),
			words("cause", textCell(when(c.Forced, "forced"))).obvious(),
		}
	})
	return []Block{Group{Lead: Extra{Prose("Each cycle")}, Blocks: []Block{table}}}
}

// trace gives what only an execution trace tells.
func (s subject) trace() []Block {
	if !s.Metrics.Has(metric.TraceWall) {
		return nil
	}
	var topics Topics
	if s.Metrics.Of(metric.GCCycles) > 0 {
		var marking string
		if s.Log == nil { // else these are the log's figures
			topics.add("Pauses", s.fill("%s median, %s p90, %s p99", metric.GCPauseP50, metric.GCPauseP90,
				metric.GCPauseP99))
			marking = s.fill("%s marking", metric.GCAssistTime)
		}
		topics.add("Assists", Join(", ", marking,
			s.fill("%s parked and %s sweeping, by goroutines that allocated", metric.GCAssistWait, metric.GCSweepTime)))
		topics.add("MMU", phrase("the GC left the program %s", Join(", ", s.fill("%s of the worst 1 ms", metric.GCMMU1ms),
			s.fill("%s of 10 ms", metric.GCMMU10ms), s.fill("%s of 100 ms", metric.GCMMU100ms))))
	}
	topics.add("Scheduler", unit.Counted(s.Metrics.Of(metric.SchedSwitches), "switch"),
		s.fill("ready to running in %s median, %s p99, %s at most", metric.SchedDelayP50, metric.SchedDelayP99,
			metric.SchedDelayMax),
		s.fillIfAny("the world stopped for %s outside the GC", metric.SchedStopTime))
	return []Block{Group{Lead: Prose(s.fill("In the trace's %s", metric.TraceWall)), Blocks: topics.blocks()}}
}
