package lab

import (
	"fmt"
	"slices"

	"gotoll/internal/analyze/stats"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

func gcPhases(s Settings, _ *target) plan {
	const (
		pause1, pause2         = "gc.pause_start", "gc.pause_end"
		background, assists    = "gc.mark_share_background", "gc.mark_share_assist"
		markPointers, markFlat = "gc.mark_per_mib", "gc.mark_per_mib_flat"
	)
	run := func(name, arg string, cycles func(readings, []model.Cycle), yields ...yield) variant {
		return variant{
			name: name, args: words("-heap", fmt.Sprint(s.Heap), arg), cycles: cycles, yields: yields,
			needs: needs{memory: 4 * s.Heap},
		}
	}
	heapMiB := float64(s.Heap) / mib
	marking := func(got readings, cycles []model.Cycle) {
		nanos := stats.MedianOf(cycles, func(c model.Cycle) int64 { return c.Assist + c.Background + c.Idle })
		got["per_mib"] = nanos / 1e9 / heapMiB
	}
	sweeping := func(got readings, cycles []model.Cycle) {
		c := cycles[0]
		got["per_mib"] = (got["collection"] - float64(c.Pause1+c.Mark+c.Pause2)/1e9) / heapMiB
	}
	return plan{
		variants: []variant{
			run("allocating flat out", "churn", readPhases,
				seconds(pause1, "the pause that starts a cycle").was("10-30 µs").from("pause1"),
				seconds("gc.mark_time", "marking "+unit.Bytes(float64(s.Heap))+" beside the program").from("mark"),
				seconds(pause2, "the pause that ends it").was("60-90 µs").from("pause2"),
				share(background, "CPU during marking: background workers").was("25%").from("background"),
				share(assists, "CPU during marking: assists").from("assist"),
				share("gc.mark_share_idle", "CPU during marking: otherwise idle cores").from("idle")),
			run("marking pointers", "pointers", marking,
				seconds(markPointers, "CPU to mark a MiB of linked 64 B records").was("4 ms").from("per_mib")),
			run("marking without pointers", "flat", marking,
				seconds(markFlat, "the same in one slice without pointers").from("per_mib")),
			run("sweeping", "sweep", sweeping,
				seconds("gc.sweep_per_mib", "time to sweep a MiB of dead records").from("per_mib")),
		},
		publishedFor: "go1.12",
		claims: []claim{
			{"The first pause takes 10-30 µs", timeOf(pause1), bounds{10e-6 / 2, 2 * 30e-6}},
			{"The second takes 60-90 µs", timeOf(pause2), bounds{60e-6 / 2, 2 * 90e-6}},
			{"Background marking takes 25% of the CPU", quantityOf(background, metric.Ratio), bounds{0.2, 0.3}},
			{"Marking takes about 4 ms of CPU for each live MB", timeOf(markPointers), about(4e-3)},
		},
		advice: []advice{
			say("Keep big live data free of pointers: a MiB marks in %s, not %s.", markFlat, markPointers),
			func(f *figures) string {
				return fmt.Sprintf("The pauses come to %s a cycle; marking takes %s of the CPU for %s, "+
					"so allocate less to run fewer cycles.",
					unit.Seconds(f.of(pause1)+f.of(pause2)), unit.Percent(f.of(background)+f.of(assists)),
					unit.Seconds(f.of("gc.mark_time")))
			},
		},
	}
}

// readPhases describes the cycles that allocation set off. A share is of all
// the Ps' time during marking, not of the whole run.
func readPhases(got readings, cycles []model.Cycle) {
	cycles = slices.DeleteFunc(cycles, func(c model.Cycle) bool { return c.Forced })
	if len(cycles) == 0 {
		return
	}
	var totals model.GCTotals
	var capacity float64
	for _, c := range cycles {
		totals.Add(c)
		capacity += float64(c.Mark * c.Procs)
	}
	got["background"] = float64(totals.Background) / capacity
	got["assist"] = float64(totals.Assist) / capacity
	got["idle"] = float64(totals.Idle) / capacity
	got["pause1"] = stats.MedianOf(cycles, func(c model.Cycle) int64 { return c.Pause1 }) / 1e9
	got["mark"] = stats.MedianOf(cycles, func(c model.Cycle) int64 { return c.Mark }) / 1e9
	got["pause2"] = stats.MedianOf(cycles, func(c model.Cycle) int64 { return c.Pause2 }) / 1e9
}
