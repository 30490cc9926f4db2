package lab

func stackLimits(Settings, *target) plan {
	const largestVar, largestMake = "stack.largest_var", "stack.largest_make"
	return plan{
		variants: []variant{{
			name: "var", args: words("var"), once: true,
			yields: []yield{size(largestVar, "the largest var b [N]byte").was("10 MiB").from("largest")},
		}, {
			name: "make", args: words("make"), once: true,
			yields: []yield{size(largestMake, "the largest make([]byte, N), N constant").was("65,535 B").from("largest")},
		}},
		publishedFor: "go1.13",
		claims: []claim{
			{"A variable of 10 MiB stays on the stack", sizeOf(largestVar), atLeast(10 * mib)},
			{"A make stays there up to 65,535 B", sizeOf(largestMake), equal(65535)},
		},
		advice: []advice{
			say("Keep local arrays within %s, and a make within %s.", largestVar, largestMake),
			say("Reuse any array over %s, as each call would allocate it on the heap.", largestVar),
		},
	}
}
