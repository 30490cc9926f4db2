package lab

import "fmt"

func poolVsAlloc(Settings, *target) plan {
	const (
		freshTime, sliceTime, pointerTime = "pool.fresh_time", "pool.slice_time", "pool.pointer_time"
		sliceBytes, pointerBytes          = "pool.slice_put_bytes", "pool.pointer_put_bytes"
	)
	return plan{
		variants: []variant{{
			name: "made each time", args: words("fresh"),
			yields: []yield{
				seconds(freshTime, "made each time").was("137 ns").from("time"),
				size("pool.fresh_bytes", "made each time: allocated").was("1,024 B").from("bytes"),
			},
		}, {
			name: "pooled as a slice", args: words("slice"),
			yields: []yield{
				seconds(sliceTime, "pooled as a slice").was("32 ns").from("time"),
				size(sliceBytes, "pooled as a slice: allocated by each Put").was("24 B").from("bytes"),
			},
		}, {
			name: "pooled as a pointer", args: words("pointer"),
			yields: []yield{
				seconds(pointerTime, "pooled as a pointer").from("time"),
				size(pointerBytes, "pooled as a pointer: allocated by each Put").from("bytes"),
			},
		}},
		claims: []claim{
			{"Making the buffer takes 4.3 times as long as pooling it", multiple(freshTime, sliceTime), atLeast(2)},
			{"Putting a slice allocates 24 B", sizeOf(sliceBytes), equal(24)},
		},
		advice: []advice{
			func(f *figures) string {
				if f.ratio(freshTime, pointerTime).low <= 1 {
					return "Make 1 KiB buffers as you need them: a pool is not surely faster."
				}
				return fmt.Sprintf("Pool hot heap buffers: %s against %s for a new one.",
					f.text(pointerTime), f.text(freshTime))
			},
			func(f *figures) string {
				if f.of(sliceBytes) <= f.of(pointerBytes) {
					return "A slice can be put as it is."
				}
				return fmt.Sprintf("Put a pointer, as each Put of a slice allocates %s.", f.text(sliceBytes))
			},
		},
	}
}
