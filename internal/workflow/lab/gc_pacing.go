package lab

import (
	"fmt"
	"math"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
)

func gcPacing(Settings, *target) plan {
	const live, withStack, withGlobals = "pacing.live", "pacing.goal_with_stack", "pacing.goal_with_globals"
	name := func(what string, setting any) metric.Name {
		return metric.Name(fmt.Sprint("pacing.", what, "_", setting))
	}
	churn := func(label string, setting any, env ...string) variant {
		return variant{
			name: label, args: words("churn"), env: append(env, oneP), needs: needs{memory: 256 * mib},
			cycles: func(got readings, cycles []model.Cycle) {
				got["trigger"] = float64(cycles[0].Trigger) // the cycle whose goal was printed
			},
			yields: []yield{
				size(name("goal", setting), label+": goal").from("goal"),
				size(name("trigger", setting), label+": first cycle starts at").detailIf(setting != 100).from("trigger"),
				count(name("cycles", setting), label+": cycles for 512 MiB").from("cycles"),
			},
		}
	}
	p := plan{variants: []variant{{
		name: "live heap", args: words("goal"), once: true, yields: []yield{size(live, "live heap").from("live")},
	}}}
	percents := []int{50, 100, 200, 400}
	for _, percent := range percents {
		v := churn(fmt.Sprint("GOGC=", percent), percent, fmt.Sprint("GOGC=", percent))
		v.yields[0].published = fmt.Sprint(1+float64(percent)/100, " × live")
		p.variants = append(p.variants, v)
	}
	for _, v := range []variant{
		churn("GOMEMLIMIT=56MiB", "limit", "GOMEMLIMIT=56MiB"),
		churn("GOGC=off GOMEMLIMIT=128MiB", "off_limit", gcOff, "GOMEMLIMIT=128MiB"),
	} {
		v.needs.release, v.needs.feature = "go1.19", "GOMEMLIMIT"
		p.variants = append(p.variants, v)
	}
	p.variants = append(p.variants, variant{
		name: "deep stack", args: words("deep-stack"), once: true,
		yields: []yield{size(withStack, "GOGC=100, 8 MiB of stack: goal").was("2 × live").from("goal")},
	}, variant{
		name: "large globals", args: words("goal"), once: true, buildMode: buildMode{tags: "globals"},
		yields: []yield{size(withGlobals, "GOGC=100, 8 MiB of global pointers: goal").was("2 × live").from("goal")},
	})

	// How far the goal is from the formula's, at the worst of the settings.
	deviation := quantity{print: func(v float64) string { return unit.Percent(v) + " off" }}
	deviation.measure = func(f *figures) estimate {
		var worst float64
		for _, percent := range percents {
			worst = max(worst, math.Abs(f.ratio(name("goal", percent), live).mid/(1+float64(percent)/100)-1))
		}
		return exactly(worst)
	}
	goal := name("goal", 100)
	p.claims = []claim{
		{"The goal is live × (1 + GOGC/100)", deviation, atMost(0.02)},
		{"A cycle may start before the goal is reached", fraction(name("trigger", 100), goal), atMost(0.99)},
		{"By that formula, 8 MiB of stack leaves the goal at 100%", fraction(withStack, goal), atMost(1.02)},
		{"So does 8 MiB of globals", fraction(withGlobals, goal), atMost(1.02)},
	}
	p.advice = []advice{
		func(f *figures) string {
			return fmt.Sprintf("Spend spare memory on GOGC: 400 ran %s cycles, not %s, in %s the heap.",
				f.text(name("cycles", 400)), f.text(name("cycles", 100)), times(f.ratio(name("goal", 400), goal).mid))
		},
		say("Keep GOMEMLIMIT well above the live heap: 56 MiB for 32 MiB live ran %s cycles.",
			name("cycles", "limit")),
	}
	return p
}
