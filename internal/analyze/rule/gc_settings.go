package rule

import (
	"fmt"
	"math"
	"strings"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// The three rules here advise a setting of the GC, from the model that gotoll tune uses.

// A betterSetting is the model's advice for a subject. It is advice to change only if its verdict says so.
type betterSetting struct {
	pacer.Advice
	cycles float64 // that the subject ran
	inCode bool    // the program sets GOGC itself
	// floorBudget is the peak memory that the edit heap-floor needs, such as 48MiB. It is empty if that edit would have no effect.
	floorBudget string
	editable    bool // gotoll fix can reach the program's package main
}

func (e *evidence) betterSetting() betterSetting {
	advice, _ := pacer.Advise(e.Capture) // without a verdict if there are too few cycles
	s := betterSetting{Advice: advice, cycles: e.total(metric.GCCycles), inCode: e.GCInCode}
	s.editable = e.Built && e.Kind == model.Process && e.metrics.Has(metric.ProcessPeakRSS)
	if setting, _ := pacer.SettingOf(e.Capture); setting == (pacer.Setting{Percent: 100}) && !s.inCode {
		s.floorBudget = pacer.FloorBudget(e.total(metric.ProcessPeakRSS), pacer.FloorRoom(e.total(metric.GCLiveMax)))
	}
	return s
}

// settingRemedy returns a remedy that quotes the model's setting, and what it would save, where the model has one.
func settingRemedy(id report.RemedyID, when, advice string) remedies[betterSetting] {
	return remedies[betterSetting]{{
		id: id, when: when, advice: advice,
		detail: betterSetting.words, next: betterSetting.step,
	}}
}

func (s betterSetting) words() string {
	if s.Verdict != pacer.Change {
		return ""
	}
	return "Set " + s.effect()
}

// effect words the setting, and what it would change.
func (s betterSetting) effect() string {
	var saving string
	switch {
	case s.Busy: // the CPU figures are not to be quoted
	case s.Observed.CPU > 0:
		saving = " and ~" + unit.Percent(s.Saving/s.Observed.CPU) + " less CPU"
	default:
		saving = " and ~" + unit.Seconds(s.Saving) + " less CPU"
	}
	cycles := unit.Plural(unit.Figure(math.Round(s.Cycles.Value), metric.Count, metric.Modelled), "cycle")
	words := fmt.Sprintf("%s: %s in place of %s%s, for ~%s of memory at the peak. `gotoll tune` weighs other settings.",
		s.Setting, cycles, unit.Count(s.cycles), saving, unit.Bytes(s.RSS.Value))
	if s.inCode {
		words += " The program calls debug.SetGCPercent, so change that call."
	}
	return words
}

func (s betterSetting) step() step {
	if s.Verdict != pacer.Change || s.inCode {
		return step{kind: proveEdit}
	}
	return step{kind: proveSettings, settings: strings.Fields(s.Setting.String())}
}

func gcSmallHeap() Rule {
	return Rule{
		ID: GCSmallHeap, Fires: "a tiny heap is collected too often",
		Help: Help{
			Mechanism: pacerMechanism + "With a few MiB live, a busy program reaches that goal hundreds of times a " +
				"second. Each cycle has fixed costs: two pauses, waking the workers, scanning stacks and globals, " +
				"and emptying pools and caches. A few more MiB of heap remove most of those cycles.",
			Threshold: "There are 20 cycles with at most 32 MiB live, collection takes 5% of the CPU, and the model " +
				"of `gotoll tune` finds a better setting. It does not fire for a benchmark, whose heap is not that " +
				"of the real program, or for a program that keeps changing its GOGC.",
			Before: "./server", After: "GOGC=800 ./server", InShell: true,
			Leave: "When memory is scarcer than CPU, or the heap is far larger in production than in this run.",
		},
		Remedies: smallHeapRemedies().describe(),
		needs:    []need{needSeveralCycles}, find: findSmallHeap,
	}
}

func smallHeapRemedies() remedies[betterSetting] {
	const floor = "Give the heap a floor: `gotoll fix --memory` writes a few lines that raise GOGC only while the heap " +
		"is small."
	return append(remedies[betterSetting]{{
		id: "heap-floor", when: "A small heap is collected too often, with the default settings.",
		applies: func(s betterSetting) bool { return s.floorBudget != "" },
		advice:  floor + " Or set the GOGC that the finding gives.",
		detail:  func(s betterSetting) string { return floor + " Or set " + s.effect() },
		edits:   []report.Edit{report.EditHeapFloor},
		next: func(s betterSetting) step {
			if !s.editable {
				return s.step()
			}
			return step{spendMemory, []string{s.floorBudget}, new(s.step())}
		},
	}}, headroomRemedies()...)
}

func (e *evidence) hasSmallHeap() bool {
	trigger := func(c model.Cycle) int64 { return c.Trigger }
	return len(e.Cycles) >= 20 && e.median(trigger) <= 64<<20 && e.median(live) <= 32<<20
}

func findSmallHeap(e *evidence) []finding {
	if !e.hasSmallHeap() {
		return nil
	}
	f, ok := e.higherGOGC(0.05, 0, smallHeapRemedies())
	if !ok {
		return nil
	}
	f.say("Only %s is live, so the GC runs %s.", e.liveHeap(), e.pace())
	return []finding{f}
}

func gcHeadroom() Rule {
	return Rule{
		ID: GCHeadroom, Fires: "more memory would spare much of the collection",
		Help: Help{
			Mechanism: pacerMechanism + "A cycle costs about the same however much it frees, so twice the room " +
				"between the live heap and the goal halves the cost. A batch program that builds up its data pays as " +
				"well: the GC marks all of that data again each time the heap doubles.",
			Threshold: "Collection takes 15% of the CPU, by CPU samples, and the model of `gotoll tune` finds a " +
				"setting that saves 8%. It does not fire for a benchmark, for a program that keeps changing its " +
				"GOGC, or where `gc-small-heap` or another rule explains the cost.",
			Before: "./indexer", After: "GOGC=300 ./indexer", InShell: true,
			Leave: "When memory is scarcer than CPU, or the input can be far larger than in this run. " +
				"Then give `gotoll tune` a budget with --memory.",
		},
		Remedies: headroomRemedies().describe(),
		needs:    []need{needCycles, needCPU}, find: findHeadroom,
	}
}

func headroomRemedies() remedies[betterSetting] {
	return settingRemedy("raise-gogc", "More memory would save much CPU, and a heap floor would not do.",
		"Set the higher GOGC that the finding gives.")
}

func findHeadroom(e *evidence) []finding {
	if len(e.Cycles) < 4 || e.hasSmallHeap() || e.total(metric.CPUSamples) < fewSamples {
		return nil
	}
	f, ok := e.higherGOGC(0.15, 0.08, headroomRemedies())
	if !ok {
		return nil
	}
	f.say("The GC runs %s, and usually finds %s live.", e.pace(), e.liveHeap())
	return []finding{f}
}

// higherGOGC starts a finding that advises the model's setting, if cycles take at least one share
// of the CPU and the setting saves at least another. Its cost is that of the cycles that the setting spares.
func (e *evidence) higherGOGC(leastShare, leastSaving float64, remedy remedies[betterSetting]) (finding, bool) {
	share := e.shareOfCycles(func(c model.Cycle) bool { return !c.Forced })
	if e.gcExplained || e.GCVaried || e.Kind == model.Benchmark || share < leastShare {
		return finding{}, false
	}
	better := e.betterSetting()
	if better.Verdict != pacer.Change || better.Saving <= 0 || better.Saving < leastSaving*better.Observed.CPU {
		return finding{}, false
	}
	spared := 1 - better.Cycles.Value/better.Observed.Cycles.Value
	if spared < 0.3 {
		return finding{}, false
	}
	f := newFinding(nil)
	e.costsCycles(&f, share*spared)
	f.Cost += ", in cycles that more memory would spare"
	remedy.advise(&f, better)
	return f, true
}

func gcLimitThrash() Rule {
	return Rule{
		ID: GCLimitThrash, Fires: "a memory limit makes cycles run back to back",
		Help: Help{
			Mechanism: pacerMechanism + "As the live heap nears the limit, the room between the two shrinks to " +
				"nothing, and each cycle marks the whole heap to free almost none of it. The runtime caps the GC at " +
				"about half of the CPU and then lets the heap pass the limit. The program does not crash, but it " +
				"becomes very slow.",
			Threshold: "The limit leaves under half of the live heap as room in 10 cycles, or in three quarters of a " +
				"short log's, and those cycles take 15% of the CPU.",
			Before: "GOMEMLIMIT=100MiB ./server # with 95 MiB live", After: "GOMEMLIMIT=200MiB ./server", InShell: true,
			Leave: "When it is a short spike, and the limit is what keeps the process from being killed.",
		},
		Remedies: thrashRemedies().describe(),
		needs:    []need{needSeveralCycles}, find: findThrash,
	}
}

func thrashRemedies() remedies[betterSetting] {
	return settingRemedy("raise-memory-limit", "The live heap is near GOMEMLIMIT, or over it.",
		"Raise GOMEMLIMIT to twice the live heap, or keep less live.")
}

func findThrash(e *evidence) []finding {
	if len(e.Cycles) < leastCycles {
		return nil
	}
	setting, inferred := pacer.SettingOf(e.Capture)
	squeezed := squeezedCycles(e.Cycles, setting)
	share := e.shareOfCycles(func(c model.Cycle) bool { return squeezed[c.Number] })
	// People paste only a few lines of a log. The first has no cycle before it, and cannot be judged.
	enough := min(10, 0.75*float64(len(e.Cycles)-1))
	if float64(len(squeezed)) < enough || share < 0.15 {
		return nil
	}

	e.gcExplained, e.thrashing = true, true
	f := newFinding(nil)
	e.costsCycles(&f, share)
	f.takeTotals(e.metrics, metric.GCLimited)
	limit := "GOMEMLIMIT is "
	if inferred {
		limit = "The goals show a memory limit of ~"
	}
	f.say("%s%s, and up to %s is live, so %s ran with almost nothing to free.", limit, unit.Bytes(float64(setting.Limit)),
		unit.Bytes(e.total(metric.GCLiveMax)), unit.Counted(float64(len(squeezed)), "cycle"))
	thrashRemedies().advise(&f, e.betterSetting())
	return []finding{f}
}

// squeezedCycles returns the numbers of the cycles whose goal a memory limit held close to the live heap.
func squeezedCycles(cycles []model.Cycle, setting pacer.Setting) map[int64]bool {
	if setting.Limit == 0 {
		return nil
	}
	room := 0.5 // as a share of the live heap
	if setting.Percent != pacer.Off {
		room = min(room, float64(setting.Percent)/200) // with a low GOGC the room is small by choice
	}
	squeezed := map[int64]bool{}
	for i, c := range cycles[1:] {
		roomy := max(float64(cycles[i].Live)*(1+room), 1<<20)
		if !c.Forced && c.Goal > 0 && float64(c.Goal) < roomy {
			squeezed[c.Number] = true
		}
	}
	return squeezed
}
