package lab

import (
	"fmt"
	"runtime"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func stackGrowth(Settings, *target) plan {
	const (
		sizeMin, sizeLimit = "stack.size_min", "stack.size_limit"
		moves, timeAgain   = "stack.moves", "stack.growth_time"
		adapted            = "stack.size_adapted"
		largeFrameMoves    = "stack.large_frame_moves"
	)
	grow := []yield{
		count(moves, "moves in growing to 1 MiB").from("moves"),
		seconds("stack.growth_time_fresh", "all of them, into fresh memory").from("time_fresh"),
		seconds(timeAgain, "all of them, for the next goroutine").from("time_again"),
		count("stack.moves_reused", "its moves into a stack that the first freed").from("reused"),
	}
	for from := smallestStack() / kib; from < 1024; from *= 2 {
		move := fmt.Sprintf("move from %d KiB to %s: ", from, unit.Bytes(float64(2*from*kib)))
		used := metric.Name(fmt.Sprintf("stack.move_used_%dk", from))
		grow = append(grow,
			size(used, move+"the recursion's bytes").detailIf(true).from(fmt.Sprint("used_", from)),
			seconds(moveTime(from), move+"time").detailIf(true).from(fmt.Sprint("time_", from)))
	}
	env := words(oneP, gcOff)
	return plan{
		variants: []variant{{
			name: "starting size", args: words("start"), env: env, once: true,
			yields: []yield{size(sizeMin, "a new goroutine's stack").was("2 KiB").from("size")},
		}, {
			name: "adaptive starting size", args: words("adapt"), env: env, once: true,
			yields: []yield{size(adapted, "the same once a GC has seen 500 using 10 KiB").from("size")},
		}, {
			name: "growing", args: words("grow"), env: env, yields: grow,
		}, {
			name: "shrinking", args: words("shrink"), env: env, once: true,
			yields: []yield{
				size("stack.size_after_gc", "an idle 1 MiB stack after one GC").from("size"),
				count("stack.shrink_cycles", "GCs until it shrinks no more").from("cycles"),
			},
		}, {
			name: "overflow", args: words("overflow"), env: env, once: true,
			dies: "stack overflow", needs: needs{memory: gib + 100*mib},
			yields: []yield{size(sizeLimit, "the largest before overflow").was("1 GB").from("size")},
		}, {
			name: "log of each move", args: words("life"), env: env, once: true,
			buildMode: buildMode{probed: true}, explain: explainMoves,
			yields: []yield{count(largeFrameMoves, "moves to fit one frame of 100 KiB").from("large_frame_moves")},
		}},
		publishedFor: "go1.13",
		claims: []claim{
			{"A stack starts at 2 KiB", sizeOf(sizeMin), equal(2 * kib)},
			{"It always does, whatever other goroutines use", sizeOf(adapted), equal(2 * kib)},
			{"It doubles one step at a time, so a frame of 100 KiB takes 6 moves", countOf(largeFrameMoves), atLeast(6)},
			{"It can grow to 1 GB", sizeOf(sizeLimit), atLeast(1e9)},
		},
		advice: []advice{
			func(f *figures) string {
				return fmt.Sprintf("Reuse workers for deep calls: growing a stack to 32 KiB takes %s.",
					unit.Seconds(timeToReach(f, 32)))
			},
			say("Bound recursion on input that you do not control: past %s the whole program dies.", sizeLimit),
		},
	}
}

// smallestStack returns the bytes of the first stack that a move can be from.
// Windows needs room on each for its own use: the runtime's stackSystem.
func smallestStack() int {
	if runtime.GOOS == "windows" {
		return 8 * kib
	}
	return 2 * kib
}

func moveTime(fromKiB int) metric.Name {
	return metric.Name(fmt.Sprintf("stack.move_time_%dk", fromKiB))
}

// timeToReach sums the moves up to a stack of that many KiB.
func timeToReach(f *figures, size int) (seconds float64) {
	for from := smallestStack() / kib; from < size; from *= 2 {
		seconds += f.of(moveTime(from))
	}
	return seconds
}

// explainMoves keeps the moves of the goroutines that the program started. The
// first of them is the one with the large frame.
func explainMoves(got readings, s *report.Subject, result *report.LabResult) {
	if s.StackLog == nil {
		return
	}
	for _, step := range s.StackLog.Steps {
		if step.Go == nil {
			continue
		}
		result.Moves = append(result.Moves, step)
		if step.Goroutine == result.Moves[0].Goroutine {
			got["large_frame_moves"]++
		}
	}
}
