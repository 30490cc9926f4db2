// Known does things whose counts are known in advance. The first argument
// picks one. Tests find lines by the @names in their comments.
package main

import (
	"os"
	"runtime/debug"
)

func main() {
	debug.SetGCPercent(-1) // cycles would change the starting size of stacks, and empty pools
	map[string]func(){
		"doublings": doublings, "leap": leap, "shrinks": shrinks, "deep": deep,
		"goroutines": goroutines, "handoffs": handoffs,
		"outcomes": outcomes, "contention": contention, "pools": pools, "mixture": mixture,
		"totals": totals, "live": live, "types": types, "lifetimes": lifetimes,
		"unprofiled": unprofiled, "parts": parts, "sites": manySites,
		"return": end(func() {}), "exit": end(func() { os.Exit(3) }), "panic": end(func() { panic("on purpose") }),
		"deadlock": end(func() { select {} }), "overflow": end(overflow), "wait": end(wait), "trap": end(trap), "exec": end(replace),
		"million": million, "many-pools": manyPools, "large-heap": largeHeap, "many-cycles": manyCycles,
		"children": children, "self": watchSelf,
		"killed": killed, "broken-pipe": brokenPipe, "idle": idle, "late-signals": lateSignals, "buffer": growBuffer,
	}[os.Args[1]]()
}
