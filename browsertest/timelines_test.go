package browsertest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/fixture"
)

// Parts of the timelines. The charts of a log are the heap, the pauses, the GC's CPU and the allocation rate.
const (
	heapChart       = ".chart:nth-child(1)"
	pauseChart      = ".chart:nth-child(2)"
	collectorChart  = ".chart:nth-child(3)"
	allocationChart = ".chart:nth-child(4)"
	plotArea        = " .u-over"
	viewInWords     = ".timelines .tools .aside"
)

// view returns the seconds that the zoomed timelines show.
func (b *tab) view() (from, to float64) {
	b.Helper()
	if _, err := fmt.Sscanf(b.text(viewInWords), "%f s to %f s", &from, &to); err != nil {
		b.Fatalf("the timelines are not zoomed: %q", b.text(viewInWords))
	}
	return from, to
}

func (b *tab) expectView(wantFrom, wantTo float64) {
	b.Helper()
	if from, to := b.view(); max(from-wantFrom, wantFrom-from, to-wantTo, wantTo-to) > 0.3 {
		b.Errorf("the view is from %v s to %v s; want about %v to %v", from, to, wantFrom, wantTo)
	}
}

// readings points at a chart, some share of the way across, and returns the values in its key.
func (b *tab) readings(chart string, across float64) string {
	b.Helper()
	b.mouse(b.moveTo(chart+plotArea, across))
	return strings.TrimSpace(eval[string](b, fmt.Sprintf(`all(%q).map((r) => r.textContent).join("")`, chart+" .key b")))
}

// inked returns the share of a chart's width, between two places, that has anything in colour.
// It looks only at a share of the height, from the top.
func (b *tab) inked(chart string, from, to, height float64) float64 {
	b.Helper()
	return eval[float64](b, fmt.Sprintf(`((canvas, over) => {
		const width = Math.round(over.offsetWidth * (%[3]v - %[2]v));
		const { data } = canvas.getContext("2d").getImageData(over.offsetLeft + over.offsetWidth * %[2]v, 0, width, canvas.height * %[4]v);
		const columns = new Set();
		for (let i = 0; i < data.length; i += 4) {
			if (data[i + 3] > 30 && Math.abs(data[i] - data[i + 2]) > 60) columns.add(i / 4 %% width);
		}
		return columns.size / width;
	})(one(%[1]q + " canvas"), one(%[1]q + " .u-over"))`, chart, from, to, height))
}

func TestTimelinesZoomTogether(t *testing.T) {
	inBrowsers(t, func(b *tab) {
		b.show(plainResults()["report"]) // of 20 s
		pictures := func() []string { return eval[[]string](b, `all(".chart canvas").map((c) => c.toDataURL())`) }
		whole := pictures()
		b.mouse(b.moveTo(pauseChart+plotArea, 0.25), down, b.moveTo(pauseChart+plotArea, 0.5), up)
		b.expectView(5, 10)
		zoomed := pictures()
		if len(zoomed) != 6 || slices.ContainsFunc(zoomed, func(p string) bool { return slices.Contains(whole, p) }) {
			b.Errorf("of %d charts, not all six zoomed", len(zoomed))
		}
		b.press(".charts", escape)
		b.expect(viewInWords, "Drag to zoom")
		b.press(".charts", "+")
		b.expectView(2.7, 10.7) // about the worst cycle
	})
}

func TestTouchZooms(t *testing.T) {
	inBrowsers(t, func(b *tab) {
		b.show(plainResults()["report"])
		at := func(across float64) object { return b.moveTo(heapChart+plotArea, across) }
		b.touch([]object{at(0.25), down, at(0.4), at(0.75), up})
		b.expectView(5, 15)
		b.touch([]object{at(0.4), down, at(0.35), at(0.3), up}, []object{at(0.6), down, at(0.65), at(0.7), up})
		b.expectView(7.5, 12.5)
		b.expect(".anatomy h3", "Cycle 67") // neither gesture picks one
		b.touch([]object{at(0.5), down, up})
		b.check(`/^Cycle (99|100|101)$/.test(text(".anatomy h3"))`)
	})
}

func TestACycleShowsItsAnatomy(t *testing.T) {
	inBrowsers(t, func(b *tab) {
		b.show(plainResults()["report"])
		b.expect(".anatomy", "Cycle 67", "pause, to finish47 ms")
		b.check(`all(".lanes .bar").length === 2`)
		b.mouse(b.moveTo(heapChart+plotArea, 100.0/199), down, up)
		b.expect(".anatomy", "Cycle 101", "at the end96 MiB")
		b.check(`!one(".lanes")`)
		b.press(".charts", arrowRight)
		b.expect(".anatomy h3", "Cycle 102")
	})
}

func TestARateReadsTheStepUnderThePointer(t *testing.T) {
	// The heap grows by 10 MiB in the first second, and by 30 in the next.
	url := pageOfLog(t, logLine(1, 0.02, "40->42->20")+logLine(2, 0.02, "28->30->20")+logLine(3, 0.02, "48->50->20"))
	inBrowsers(t, func(b *tab) {
		b.open(url)
		for across, want := range map[float64]string{0.05: "~10 MiB/s", 0.45: "~10 MiB/s", 0.55: "~30 MiB/s", 0.95: "~30 MiB/s"} {
			if got := b.readings(allocationChart, across); got != want {
				b.Errorf("%v of the way across, it reads %q; want %q", across, got, want)
			}
		}
	})
}

func TestAGapInALogIsBlank(t *testing.T) {
	var log strings.Builder
	for _, n := range []int{1, 2, 3, 4, 7, 8, 9, 10} {
		log.WriteString(logLine(n, 0.02, "40->42->20"))
	}
	url := pageOfLog(t, log.String())
	inBrowsers(t, func(b *tab) {
		b.open(url)
		for _, chart := range []string{heapChart, collectorChart, allocationChart} {
			before, gap, after := b.inked(chart, 0.02, 0.32, 1), b.inked(chart, 0.35, 0.65, 1), b.inked(chart, 0.68, 0.98, 1)
			if before != 1 || gap != 0 || after != 1 {
				b.Errorf("%s is drawn over %v of the time before the gap, %v of the gap and %v of the rest", chart, before, gap, after)
			}
			if got := b.readings(chart, 0.4) + b.readings(chart, 0.6); got != "" {
				b.Errorf("in the gap, %s reads %q", chart, got)
			}
		}
	})
}

func TestALongLogIsDrawnWhole(t *testing.T) {
	var log strings.Builder
	for n := 1; n <= 30_000; n++ {
		pause := 20.0
		if n == 1234 {
			pause = 95
		}
		log.WriteString(logLine(n, pause, fmt.Sprint("40->42->", 15+n%7)))
	}
	url := pageOfLog(t, log.String())
	inBrowsers(t, func(b *tab) {
		b.open(url)
		b.expect(".stats", "95 ms")
		b.expect(".anatomy", "Cycle 1,234", "the longest pause", "pause, to finish95 ms")
		b.expect("#timelines", "of 30,000 cycles")
		// The top of the heap's chart shows the heap in use, without the line of its live part.
		for chart, height := range map[string]float64{heapChart: 0.3, pauseChart: 1, collectorChart: 1, allocationChart: 1} {
			if share := b.inked(chart, 0, 1, height); share < 0.7 {
				b.Errorf("%s is drawn over %v of its width", chart, share)
			}
		}
	})
}

func TestARunThatLostItsFirstCyclesOpensOnTheRest(t *testing.T) {
	rec := fixture.Recording(200, 1, "")
	c := rec.Captures[0]
	c.Cycles, c.Lanes, c.End.LostCycles = c.Cycles[150:], nil, 150
	r := reportOf(rec)
	inBrowsers(t, func(b *tab) {
		b.show(r)
		b.expectView(15, 20)
		b.expect("#timelines", "the longest pause of the cycles shown", "Another 150 cycles are only in the totals")
	})
}

func TestSizesUnderAMiBAreNotNone(t *testing.T) {
	url := pageOfLog(t, logLine(1, 0.02, "0->0->0")+logLine(2, 0.02, "0->0->0")+logLine(3, 0.02, "0->0->0"))
	inBrowsers(t, func(b *tab) {
		b.open(url)
		b.expect(".anatomy", "at the end<1 MiB", "found live<1 MiB")
		b.expect("main", "does not show growth of under 1 MiB")
		b.check(`!text("main").includes("there was none") && all(".chart").length === 3`)
		if got := b.readings(heapChart, 0.4); got != "<1 MiB 42 MiB <1 MiB" {
			b.Errorf("the heap reads %q", got)
		}
	})
}
