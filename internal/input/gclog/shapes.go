package gclog

import (
	"slices"
	"strings"
)

// A kind is what a line tells of.
type kind int

const (
	cycleLine    kind = iota // gcMarkTermination, under gctrace
	forcedTail               // the end of the line before, torn off
	stumpMark                // not a line: the place where one began that was not whole
	timerLine                // forcegchelper, before a cycle that the two-minute timer starts
	ancientLine              // gctrace up to Go 1.4
	pacerLine                // endCycle, under gcpacertrace; it comes before its cycle's line
	pacerNote                // the pacer's other lines, which give no figure
	scavLine                 // printScavTrace, and scvg before it
	schedLine                // schedtrace
	queueLine                // a P's line under scheddetail
	initLine                 // doInit, under inittrace
	stackLine                // stackalloc, under stackDebug
	copyLine                 // copystack, under stackDebug
	overflowLine             // newstack
)

// shapes are all the lines that are read. Of those that start alike, the commonest comes first.
var shapes = slices.Concat(cycleShapes(), pacerShapes(), scavengerShapes(), schedShapes(), []*shape{
	newShape(forcedTail, "(forced)"),
	newShape(timerLine, "GC forced"),
	newShape(ancientLine, "gc", number, "(", procs, "): ", pause1, "+"),
	newShape(initLine, "init ", initPackage, " @", initStart, " ms, ", initTime, " ms clock, ", initBytes, " bytes, ", initObjects, " allocs"),
	newShape(stackLine, "stackalloc "),
	newShape(copyLine, "copystack gp=", goroutine, " [", oldLow, " ", oldPointer, " ", oldHigh, "] -> [", newLow, " ", newPointer, " ", newHigh, "]/"),
	newShape(copyLine, "copystack gp=", goroutine, " [", oldLow, " ", oldPointer, " ", oldHigh, "]/", unusedWhole, " -> [", newLow, " ", newPointer, " ", newHigh, "]/"),
	newShape(overflowLine, "runtime: goroutine stack exceeds ", stackLimit, "-byte limit"),
})

func cycleShapes() []*shape {
	head := []any{number, " @", start, "s ", percent}
	heap := []any{" ms cpu, ", trigger, "->", heapEnd, "->", live, " MB, "}
	marking := []any{assist, "/", background, "/", idle, "+", pause2CPU, heap}
	three := []any{pause1, "+", mark, "+", pause2, " ms clock, ", pause1CPU, "+", marking}
	five := []any{pause1, "+", scanPhase, "+", barrierPhase, "+", mark, "+", pause2, " ms clock, ", pause1CPU, "+", scanCPU, "+", barrierCPU, "+", marking}
	roots := []any{goal, " MB goal, ", stacks, " MB stacks, ", globals, " MB globals, ", procs, " P"}
	noRoots := []any{goal, " MB goal, ", procs, " P"}
	return []*shape{
		newShape(cycleLine, "gc ", head, "%", ": ", three, roots),
		newShape(cycleLine, "gc ", head, "%", ": ", three, noRoots), // Go 1.6 to 1.17
		newShape(cycleLine, "gc ", head, "%", leakCheck, ": ", three, roots),
		newShape(cycleLine, "gc ", head, "%", ": ", five, noRoots), // Go 1.5
		newShape(cycleLine, "gc #", head, "%", ": ", five, noRoots),
		newShape(cycleLine, "gc #", head, "%", ": ", five, procs, " P"),
	}
}

const leakCheck = " (checking for goroutine leaks)"

// The pacer's shapes stop after the last number that is used.
func pacerShapes() []*shape {
	return []*shape{
		newShape(pacerLine, "pacer: ", markShare, "% CPU (", markShareGoal, " exp.) for ", scannedHeap, "+", scannedStacks, "+", scannedGlobals,
			" B work (", scanForecast, " B exp.) ", "in ", exactTrigger, " B -> ", exactEnd, " B (", deltaSign, "goal ", overGoal, ","),
		newShape(pacerLine, "pacer: H_m_prev=", lastLive, " h_t=", unusedFloat, " H_T=", exactTrigger, " h_a=", unusedFloat, " H_a=", exactEnd,
			" h_g=", unusedFloat, " H_g=", exactGoal, " u_a=", unusedFloat, " u_g=", unusedFloat, " W_a=", scannedHeap, " goal"), // up to Go 1.17
		newShape(pacerNote, "pacer: assist ratio=", assistRatio, " (scan ", scannable, " MB in ", trigger, "->", goal, " MB)"),
		newShape(pacerNote, "pacer: sweep done at heap size ", sweptHeap, "MB; allocated ", sweptMeanwhile, "MB "),
	}
}

func scavengerShapes() []*shape {
	total := []any{returned, " KiB work, ", released, " KiB total, ", inUseShare, "% util"}
	list := []*shape{
		newShape(scavLine, "scav ", returned, " KiB work (bg), ", returnedEagerly, " KiB work (eager), ", released, " KiB now, ", inUseShare, "% util"),
		newShape(scavLine, "scav ", total), // Go 1.14 to 1.20, some with a generation
		newShape(scavLine, "scav ", unusedWhole, " ", total),
	}
	for _, head := range [][]any{{"scvg: "}, {"scvg", unusedSigned, ": "}, {"forced scvg: "}} {
		list = append(list,
			newShape(scavLine, head, returnedMB, " MB released"),
			newShape(scavLine, head, returned, " KB released"),
			newShape(scavLine, head, "inuse: ", inUseMB, ", idle: ", unusedWhole, ", sys: ", unusedWhole, ", released: ", releasedMB, ", consumed: ", consumedMB, " (MB)"))
	}
	return list
}

func schedShapes() []*shape {
	list := []*shape{newShape(queueLine, "runqsize=", localQueues, " gfreecnt=")}
	head := []any{"SCHED ", schedTime, "ms: gomaxprocs=", procs, " idleprocs=", idleProcs, " threads=", threads, " spinningthreads=", spinning}
	for _, since120 := range [][]any{{" needspinning=", unusedWhole}, {}} {
		middle := []any{since120, " idlethreads=", idleThreads, " runqueue=", globalQueue}
		list = append(list, newShape(schedLine, head, middle, " [", localQueues, "]"), newShape(schedLine, head, middle, " gcwaiting="))
	}
	return list
}

// skipWords are the words of which every line of a shape has one, even when it
// is torn or its spaces are changed. Other lines need not be looked at.
// Some lack their first letters, which are common in programs' own lines.
func skipWords() []string {
	return []string{"gc ", "cpu,", "CPU,", "(forced", "C forced", "ndoff,", "cer:", "scav", "scvg", "SCHED", "qsize=", "init ", "ckalloc", "pystack", "k exceeds"}
}

// A family is the shapes that start with the same word.
type family struct {
	word   string
	shapes []*shape
}

// families are listed by the first byte of their word.
var families = func() (index [256][]*family) {
	for _, s := range shapes {
		head := s.tokens[0].text
		word := head[:strings.IndexAny(head+" ", " :")]
		list := &index[word[0]]
		i := slices.IndexFunc(*list, func(f *family) bool { return f.word == word })
		if i < 0 {
			i, *list = len(*list), append(*list, &family{word: word})
		}
		(*list)[i].shapes = append((*list)[i].shapes, s)
	}
	return index
}()

// familyAt returns the family whose word a text starts with, or nil.
func familyAt(text []byte) *family {
	for _, f := range families[text[0]] {
		if len(text) >= len(f.word) && text[1] == f.word[1] && string(text[:len(f.word)]) == f.word {
			return f
		}
	}
	return nil
}

// match reports whether a text starts with a whole line of the family.
func (f *family) match(m *match, text []byte) bool {
	for _, s := range f.shapes {
		if m.try(s, text) {
			return true
		}
	}
	return false
}
