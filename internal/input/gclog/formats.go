package gclog

import (
	"slices"
	"strings"
)

// A lineKind is what a line tells of. Each is noted with the runtime's function that prints it.
type lineKind int

const (
	cycleLine     lineKind = iota // gcMarkTermination, under gctrace
	forcedTail                    // the end of the line before, torn off
	fragmentStart                 // not a line: the place where one began that was not whole
	timerLine                     // forcegchelper, before a cycle that the two-minute timer starts
	tooOldLine                    // gctrace up to Go 1.4
	pacerLine                     // endCycle, under gcpacertrace; it comes before its cycle's line
	pacerNote                     // the pacer's other lines, which give no figure
	scavLine                      // printScavTrace, and scvg before it
	schedLine                     // schedtrace
	queueLine                     // a P's line under scheddetail
	initLine                      // doInit, under inittrace
	stackLine                     // stackalloc, under stackDebug
	copyLine                      // copystack, under stackDebug
	overflowLine                  // newstack
)

// formats are all the lines that are read. Of those that start alike, the commonest comes first.
var formats = slices.Concat(cycleFormats(), pacerFormats(), scavengerFormats(), schedFormats(), []*format{
	newFormat(forcedTail, "(forced)"),
	newFormat(timerLine, "GC forced"),
	newFormat(tooOldLine, "gc", number, "(", procs, "): ", pause1, "+"),
	newFormat(initLine, "init ", initPackage, " @", initStart, " ms, ", initTime, " ms clock, ",
		initBytes, " bytes, ", initObjects, " allocs"),
	newFormat(stackLine, "stackalloc "),
	newFormat(copyLine, "copystack gp=", goroutine, " [", oldLow, " ", oldPointer, " ", oldHigh,
		"] -> [", newLow, " ", newPointer, " ", newHigh, "]/"),
	newFormat(copyLine, "copystack gp=", goroutine, " [", oldLow, " ", oldPointer, " ", oldHigh, "]/", unusedWhole,
		" -> [", newLow, " ", newPointer, " ", newHigh, "]/"),
	newFormat(overflowLine, "runtime: goroutine stack exceeds ", stackLimit, "-byte limit"),
})

// cycleFormats returns the forms of gctrace's line. A cycle has threePhases phases, and in Go 1.5 had fivePhases.
func cycleFormats() []*format {
	head := []any{number, " @", start, "s ", percent}
	heap := []any{" ms cpu, ", trigger, "->", heapEnd, "->", live, " MB, "}
	marking := []any{assist, "/", background, "/", idle, "+", pause2CPU, heap}
	threePhases := []any{pause1, "+", mark, "+", pause2, " ms clock, ", pause1CPU, "+", marking}
	fivePhases := []any{
		pause1, "+", scanPhase, "+", barrierPhase, "+", mark, "+", pause2, " ms clock, ",
		pause1CPU, "+", scanCPU, "+", barrierCPU, "+", marking,
	}
	roots := []any{goal, " MB goal, ", stacks, " MB stacks, ", globals, " MB globals, ", procs, " P"}
	noRoots := []any{goal, " MB goal, ", procs, " P"}
	return []*format{
		newFormat(cycleLine, "gc ", head, "%", ": ", threePhases, roots),
		newFormat(cycleLine, "gc ", head, "%", ": ", threePhases, noRoots), // Go 1.6 to 1.17
		newFormat(cycleLine, "gc ", head, "%", leakCheck, ": ", threePhases, roots),
		newFormat(cycleLine, "gc ", head, "%", ": ", fivePhases, noRoots), // Go 1.5
		newFormat(cycleLine, "gc #", head, "%", ": ", fivePhases, noRoots),
		newFormat(cycleLine, "gc #", head, "%", ": ", fivePhases, procs, " P"),
	}
}

const leakCheck = " (checking for goroutine leaks)"

// The pacer's formats stop after the last number that is used.
func pacerFormats() []*format {
	return []*format{
		newFormat(pacerLine, "pacer: ", markShare, "% CPU (", markShareGoal, " exp.) for ",
			scannedHeap, "+", scannedStacks, "+", scannedGlobals,
			" B work (", scanForecast, " B exp.) ", "in ",
			exactTrigger, " B -> ", exactEnd, " B (", deltaSign, "goal ", overGoal, ","),
		newFormat(pacerLine, "pacer: H_m_prev=", lastLive, " h_t=", unusedFloat, " H_T=", exactTrigger,
			" h_a=", unusedFloat, " H_a=", exactEnd, " h_g=", unusedFloat, " H_g=", exactGoal,
			" u_a=", unusedFloat, " u_g=", unusedFloat, " W_a=", scannedHeap, " goal"), // up to Go 1.17
		newFormat(pacerNote, "pacer: assist ratio=", assistRatio, " (scan ", scannable, " MB in ", trigger, "->", goal, " MB)"),
		newFormat(pacerNote, "pacer: sweep done at heap size ", sweptHeap, "MB; allocated ", sweptMeanwhile, "MB "),
	}
}

func scavengerFormats() []*format {
	total := []any{returned, " KiB work, ", released, " KiB total, ", inUseShare, "% util"}
	list := []*format{
		newFormat(scavLine, "scav ", returned, " KiB work (bg), ", returnedEagerly, " KiB work (eager), ", released, " KiB now, ", inUseShare, "% util"),
		newFormat(scavLine, "scav ", total), // Go 1.14 to 1.20, some with a generation
		newFormat(scavLine, "scav ", unusedWhole, " ", total),
	}
	for _, head := range [][]any{{"scvg: "}, {"scvg", unusedSigned, ": "}, {"forced scvg: "}} {
		list = append(list,
			newFormat(scavLine, head, returnedMB, " MB released"),
			newFormat(scavLine, head, returned, " KB released"),
			newFormat(scavLine, head, "inuse: ", inUseMB, ", idle: ", unusedWhole, ", sys: ", unusedWhole,
				", released: ", releasedMB, ", consumed: ", consumedMB, " (MB)"))
	}
	return list
}

func schedFormats() []*format {
	list := []*format{newFormat(queueLine, "runqsize=", localQueues, " gfreecnt=")}
	head := []any{
		"SCHED ", schedTime, "ms: gomaxprocs=", procs, " idleprocs=", idleProcs,
		" threads=", threads, " spinningthreads=", spinning,
	}
	for _, since120 := range [][]any{{" needspinning=", unusedWhole}, {}} {
		middle := []any{since120, " idlethreads=", idleThreads, " runqueue=", globalQueue}
		list = append(list,
			newFormat(schedLine, head, middle, " [", localQueues, "]"),
			newFormat(schedLine, head, middle, " gcwaiting="))
	}
	return list
}

// Keywords returns words of which every line of a format has one, even when it
// is torn or its spaces are changed. Other lines need not be looked at.
// Some lack their first letters, which are common in programs' own lines.
func Keywords() []string {
	return []string{
		"gc ", "cpu,", "CPU,", "(forced", "C forced", "ndoff,", "cer:", "scav", "scvg",
		"SCHED", "qsize=", "init ", "ckalloc", "pystack", "k exceeds",
	}
}

// A formatGroup is the formats that start with the same word.
type formatGroup struct {
	word    string
	formats []*format
}

// groupsByFirstByte lists the groups by the first byte of their word.
var groupsByFirstByte = func() (index [256][]*formatGroup) {
	for _, f := range formats {
		head := f.tokens[0].text
		word := head[:strings.IndexAny(head+" ", " :")]
		list := &index[word[0]]
		i := slices.IndexFunc(*list, func(g *formatGroup) bool { return g.word == word })
		if i < 0 {
			i = len(*list)
			*list = append(*list, &formatGroup{word: word})
		}
		(*list)[i].formats = append((*list)[i].formats, f)
	}
	return index
}()

// groupAt returns the group whose word a text starts with, or nil.
func groupAt(text []byte) *formatGroup {
	for _, g := range groupsByFirstByte[text[0]] {
		if len(text) >= len(g.word) && text[1] == g.word[1] && string(text[:len(g.word)]) == g.word {
			return g
		}
	}
	return nil
}

// match reports whether a text starts with a whole line of the group.
func (g *formatGroup) match(m *match, text []byte) bool {
	for _, f := range g.formats {
		if m.try(f, text) {
			return true
		}
	}
	return false
}
