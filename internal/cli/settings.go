package cli

import (
	"runtime/debug"

	_ "gotoll/internal/host/godebug" // does the same for GODEBUG
)

// memoryLimit makes gotoll's own GC work harder as it nears 1 GiB, so that garbage does not double the peak of a large input.
const memoryLimit = 768 << 20

// ignoreProgramSettings keeps the GC settings in the environment, which are meant
// for the program, from acting on gotoll: GOGC=off would let it grow without bound.
func ignoreProgramSettings() {
	debug.SetGCPercent(100)
	debug.SetMemoryLimit(memoryLimit)
}
