package lab

import (
	"fmt"
	"math"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/unit"
)

const (
	goroutineCostName = "goroutine-cost"
	// bytesPerGoroutine is a little over what a parked one takes on any release since Go 1.13.
	bytesPerGoroutine = 3 * kib
	// Under fewGoroutines, the bytes for each can be over 5% off, as memory comes in spans.
	fewGoroutines = 1000
)

func goroutineCost(s Settings, t *target) plan {
	const (
		bytesEach, bytesEach32 = "goroutine.bytes_each", "goroutine.bytes_each_32bit"
		startTime              = "goroutine.start_time"
		gcBefore, gcAfter      = "goroutine.gc_time_none", "goroutine.gc_time"
		fit                    = "goroutine.fit"
	)
	const addressable = 4 * gib // with 32 bits
	if t.arch != "" && t.arch == narrowArch() {
		s.Memory = min(s.Memory, addressable)
	}
	parked, memory := unit.Count(float64(s.Goroutines)), unit.Bytes(float64(s.Memory))
	park := variant{
		args: words("-goroutines", fmt.Sprint(s.Goroutines), "park"), env: words(oneP),
		needs: needs{memory: int64(s.Goroutines) * bytesPerGoroutine},
	}
	wide, narrow := park, park
	wide.name, wide.yields = "parked", []yield{
		size(bytesEach, "memory from the system for each of "+parked).was("4,708 B").from("system"),
		size("goroutine.stack_each", "stack of each").from("stack"),
		size("goroutine.heap_each", "heap of each").detailIf(true).from("heap"),
		seconds(startTime, "starting and parking one").was("1.84 µs").from("start"),
		seconds(gcBefore, "a GC cycle without them").from("gc_before"),
		seconds(gcAfter, "a GC cycle with them").from("gc_after"),
	}
	narrow.name, narrow.narrow, narrow.yields = "32 bits", true, []yield{
		size(bytesEach32, "32 bits: memory for each").was("4,537 B").from("system"),
		size("goroutine.stack_each_32bit", "32 bits: stack of each").detailIf(true).from("stack"),
		size("goroutine.heap_each_32bit", "32 bits: heap of each").detailIf(true).from("heap"),
		seconds("goroutine.start_time_32bit", "32 bits: starting and parking one").was("1.63 µs").from("start"),
		seconds("goroutine.gc_time_32bit", "32 bits: a GC cycle with them").detailIf(true).from("gc_after"),
	}

	fits := count(fit, "how many fit in "+memory)
	if s.Memory == 4*gib {
		fits = fits.was("932,000")
	}
	narrowMemory := min(s.Memory, addressable)
	fits32 := count("goroutine.fit_32bit", "32 bits: how many fit in "+unit.Bytes(float64(narrowMemory)))
	return plan{
		variants: []variant{wide, narrow},
		derived: []derived{
			{fits, metric.Modelled, func(f *figures) float64 {
				return math.Floor(float64(s.Memory) / f.of(bytesEach))
			}},
			{fits32, metric.Modelled, func(f *figures) float64 {
				return math.Floor(float64(narrowMemory) / f.of(bytesEach32))
			}},
		},
		publishedFor: "go1.6.2",
		claims: []claim{
			{"A parked goroutine takes 4,708 B (4,243 B in r60.3)", sizeOf(bytesEach), bounds{4000, 5000}},
			{"Starting one takes 1.84 µs (5.8 µs in r60.3)", timeOf(startTime), about(1.84e-6)},
			{"With 32 bits it takes nearly as much: 96%", fraction(bytesEach32, bytesEach), bounds{0.8, 1}},
		},
		advice: []advice{
			func(f *figures) string {
				return fmt.Sprintf("Budget %s for each waiting goroutine: about %s fit in %s.",
					unit.Bytes(f.of(bytesEach)), f.text(fit), memory)
			},
			func(f *figures) string {
				return fmt.Sprintf("Bound how many can pile up: %s of them take a GC cycle from %s to %s.",
					parked, f.text(gcBefore), f.text(gcAfter))
			},
		},
	}
}
