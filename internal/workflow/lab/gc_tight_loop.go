package lab

import (
	"fmt"

	"gotoll/internal/core/metric"
)

func gcTightLoop(_ Settings, t *target) plan {
	const (
		preempted, preemptedLoop = "loop.pause", "loop.time"
		waiting, waitingLoop     = "loop.pause_no_preemption", "loop.time_no_preemption"
		release                  = "go1.14"
		waits                    = 0.5 // of the loop's time
	)
	// What the toolchain does unless it is told otherwise.
	var pause, loop metric.Name = preempted, preemptedLoop
	if !t.since(release) {
		pause, loop = waiting, waitingLoop
	}
	return plan{
		variants: []variant{{
			name: "with asynchronous preemption", args: words("collect"), env: words(twoPs),
			needs: needs{release: release, feature: "asynchronous preemption"},
			yields: []yield{
				seconds(preemptedLoop, "the loop").from("loop"),
				seconds(preempted, "a cycle's pauses during it").from("pause"),
			},
		}, {
			name: "without asynchronous preemption", args: words("collect"), env: words(twoPs, "GODEBUG=asyncpreemptoff=1"),
			yields: []yield{
				seconds(waitingLoop, "without preemption: the loop").detailIf(true).from("loop"),
				seconds(waiting, "without preemption: the pauses").was("the loop").from("pause"),
			},
		}},
		publishedFor: "go1.12",
		claims:       []claim{{"The pause lasts until a loop without calls ends", fraction(pause, loop), atLeast(waits)}},
		advice: []advice{
			func(f *figures) string {
				if f.ratio(pause, loop).mid >= waits {
					return fmt.Sprintf("Call runtime.Gosched in long loops: one stopped the world for %s.",
						f.text(pause))
				}
				return fmt.Sprintf("Long loops need no runtime.Gosched: the pauses took %s.", f.text(pause))
			},
			say("Never set GODEBUG=asyncpreemptoff=1 in production: it takes them from %s to %s.", preempted, waiting),
		},
	}
}
