package lab

import "fmt"

func contextSwitch(Settings, *target) plan {
	const (
		gosched, locked     = "switch.gosched", "switch.locked"
		channel, machine    = "switch.channel", "switch.state_machine"
		iterPull, timeSlice = "switch.iter_pull", "switch.time_slice"
	)
	run := func(arg, procs string, need needs, r row) variant {
		return variant{name: r.meaning, args: words(arg), env: words(procs), needs: need, yields: []yield{r.from("time")}}
	}
	return plan{
		variants: []variant{
			run("gosched", oneP, needs{}, seconds(gosched, "a switch by runtime.Gosched").was("97.66 ns")),
			run("locked", oneP, needs{}, seconds(locked, "the same, both locked to threads").was("25.4 µs")),
			run("channel", oneP, needs{}, seconds(channel, "a channel round trip on one P")),
			run("channel", twoPs, needs{cores: 2}, seconds("switch.channel_two_ps", "the same with two Ps to choose from")),
			run("channel-across", twoPs, needs{cores: 2}, seconds("switch.channel_across", "the same, forced across two Ps")),
			run("pull", oneP, needs{release: "go1.23", feature: "iter.Pull"}, seconds(iterPull, "a value from iter.Pull")),
			run("state-machine", oneP, needs{}, seconds(machine, "a value from a stackless state machine")),
			run("time-slice", oneP, needs{}, seconds(timeSlice, "how long a busy goroutine keeps its P")),
		},
		claims: []claim{
			{"A switch between goroutines takes 97.66 ns", timeOf(gosched), about(97.66e-9)},
			{"Between locked threads it takes 260 times as long", multiple(locked, gosched), about(260)},
		},
		advice: []advice{
			say("Avoid switching on locked threads: it takes %s, not %s.", locked, gosched),
			func(f *figures) string {
				pull := ""
				if f.has(iterPull) {
					pull = ", " + f.text(iterPull) + " from iter.Pull"
				}
				return fmt.Sprintf("Send small values in batches: one costs %s there and back by channel%s, and %s from a method.",
					f.text(channel), pull, f.text(machine))
			},
		},
	}
}
