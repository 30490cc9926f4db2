package lab

import (
	"fmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/unit"
)

func gcService(s Settings, _ *target) plan {
	// The requests are shared out among the repeats, which keeps the run short
	// and bounds the memory with the GC off.
	each := (s.Requests + s.Repeats - 1) / s.Repeats
	total := each * s.Repeats
	name := func(what, version string) metric.Name { return metric.Name("service." + what + "_" + version) }
	rate := func(version, label, published string) yield {
		r := row{name: name("rate", version), unit: metric.PerSecond, meaning: label + ": requests"}
		return r.was(published).from("rate")
	}

	var p plan
	for _, c := range []struct {
		version, label                  string
		rate, cycles, perCycle, rateOff string // as published
		garbage                         int64  // bytes that a request allocates, at most
	}{
		{"before", "before the fix", "1,882/s", "2,551", "3.98", "1.7× as fast", 200 * kib},
		{"after", "after the fix", "3,631/s", "1,402", "7.13", "", 16 * kib},
	} {
		args := words("-requests", fmt.Sprint(each), c.version)
		cycles := count(name("cycles", c.version), c.label+": cycles for "+unit.Count(float64(total))).from("cycles")
		cycles.sum = true
		if total == 10_000 {
			cycles.published = c.cycles
		}
		p.variants = append(p.variants, variant{
			name: c.label, args: args,
			yields: []yield{
				rate(c.version, c.label, c.rate), cycles,
				size(name("bytes", c.version), c.label+": allocated for a request").from("bytes"),
			},
		}, variant{
			name: c.label + ", GC off", args: args, env: words(gcOff), needs: needs{memory: int64(each+100) * c.garbage},
			yields: []yield{rate(c.version+"_gc_off", c.label+", GC off", c.rateOff)},
		})
		p.derived = append(p.derived, derived{
			count(name("requests_per_gc", c.version), c.label+": requests for each cycle").was(c.perCycle), metric.Counted,
			func(f *figures) float64 { return float64(total) / f.of(cycles.name) },
		})
	}
	fixed := multiple(name("rate", "after"), name("rate", "before"))
	off := multiple(name("rate", "before_gc_off"), name("rate", "before"))
	p.claims = []claim{
		{"Removing the needless allocation serves 1.9 times the requests", fixed, atLeast(1.5)},
		{"It leaves 55% of the cycles", fraction(name("cycles", "after"), name("cycles", "before")), atMost(0.75)},
		{"Without the GC, the faulty service is 1.7 times as fast: 4,188 ms → 2,398 ms", off, atLeast(1.3)},
	}
	p.advice = []advice{
		func(f *figures) string {
			byFix, byOff := fixed.measure(f).mid, off.measure(f).mid
			if byFix > byOff {
				return fmt.Sprintf("Fix allocation first: the fix served %s the requests, GOGC=off %s.", times(byFix), times(byOff))
			}
			return fmt.Sprintf("Try a higher GOGC first: off served %s the requests, the fix %s.", times(byOff), times(byFix))
		},
		func(f *figures) string {
			return fmt.Sprintf("The fix took a request from %s to %s, and saves the copying too; `gotoll run` finds such lines.",
				unit.Bytes(f.of(name("bytes", "before"))), unit.Bytes(f.of(name("bytes", "after"))))
		},
	}
	return p
}
