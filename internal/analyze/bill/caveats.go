package bill

import (
	"fmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

// EnoughSamples is the fewest CPU samples that keep every share's margin under 10 points.
const EnoughSamples = 100

// caveats says what should temper trust in a subject's figures.
func caveats(c *model.Capture, m metric.Set) []string {
	list := append([]string{}, c.Limits...)
	say := func(format string, args ...any) { list = append(list, fmt.Sprintf(format, args...)) }

	longer := "Give it more work"
	if c.Kind == model.Benchmark {
		longer = "Raise -benchtime"
	} else if len(c.Inputs) > 0 {
		longer = "Profile it for longer or under load"
	}
	switch samples := m.Of(metric.CPUSamples); {
	case !m.Has(metric.CPUSamples):
	case samples == 0:
		say("The run was too short for any CPU sample, so there is no bill; the counts hold. "+
			"%s, for a second of CPU or more.", longer)
	case samples < EnoughSamples:
		say("The run was too short for firm shares: %s. The counts hold. %s, for a second of CPU or more.",
			unit.Counted(samples, "CPU sample"), longer)
	}
	if uncovered := samplingOf(c).uncovered; uncovered > 0 {
		say("The CPU samples cover only %s of the CPU time. The bill is true of that part, "+
			"and its margin allows for the rest. Threads that run for moments go unsampled, "+
			"so measure a program under load and on a quiet machine.", unit.Percent(1-uncovered))
	}
	if m.Busy() {
		say("The machine was busy, with other work or with this program's own threads: "+
			"they waited %s for a core, against %s of running. "+
			"That inflates pauses, GC times and the scheduler's share; the counts hold.",
			unit.Seconds(m.Of(metric.ProcessQueued)), unit.Seconds(m.Of(metric.ProcessCPU)))
	}
	if c.Race {
		say("Built with -race, which takes much of the CPU, enlarges stack frames " +
			"and makes pools drop a quarter of their Puts. Measure without it.")
	}
	if unsampled(c) > 0 {
		say("Little or none of the allocation was sampled, so lines lack their bytes and their part of the GC. " +
			"Leave runtime.MemProfileRate at its default.")
	}
	if len(c.Probes) > 0 && len(c.Inputs) == 0 {
		for _, p := range model.FirstProbes() {
			if !c.Has(p) {
				say("The %s probe does not fit %s, so its figures are absent. Use %s, or a newer gotoll.",
					p, c.GoVersion, model.ProbedReleases)
			}
		}
	}

	if c.End == nil {
		say("The recording was cut short, so its totals may be too low.")
		return list
	}
	if c.End.Running {
		say("This process was still running when the program ended. Its figures go up to then.")
	}
	if lacksLastAllocations(c) {
		say("The process was not seen to exit by itself, so its bytes and objects allocated are lower bounds: " +
			"the runtime had not yet counted its last small objects. Let it exit, or stop it with SIGINT or SIGTERM.")
	}
	if n := c.End.LostEvents; n > 0 {
		say("The probes' tables or the disk filled up and %s lost, so counts are lower bounds. "+
			"Free some space or raise GOTOLL_TABLE_BYTES.", were(n, "event"))
	}
	if n := c.End.LostStacks; n > 0 {
		say("The probes' tables filled up and the call stacks of %s lost, so lines get less than their due. "+
			"Raise GOTOLL_TABLE_BYTES.", were(n, "event"))
	}
	if n := c.End.LostCycles; n > 0 {
		say("The records of %s dropped for lack of room. The totals include them.", were(n, "GC cycle"))
	}
	return list
}

func were(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun + " was"
	}
	return unit.Counted(float64(n), noun) + " were"
}
