package cli

import (
	"math"
	"runtime/debug"

	_ "gotoll/internal/host/godebug" // does the same for GODEBUG
)

// ignoreProgramSettings keeps the GC settings in the environment, which are meant
// for the program, from acting on gotoll: GOGC=off would let it grow without bound.
func ignoreProgramSettings() {
	debug.SetGCPercent(100)
	debug.SetMemoryLimit(math.MaxInt64)
}
