package cli

import (
	"math"
	"os"
	"runtime/debug"

	_ "gotoll/internal/host/godebug" // does the same for GODEBUG
	"gotoll/internal/input/recording"
)

// ignoreProgramSettings keeps the GC settings in the environment, which are meant
// for the program, from acting on gotoll: GOGC=off would let it grow without bound.
func ignoreProgramSettings() {
	debug.SetGCPercent(100)
	debug.SetMemoryLimit(math.MaxInt64)
}

// limitMemoryForInput makes gotoll's own GC work harder as it nears 1 GiB, so that garbage does not
// double the peak of a large input. A user who has raised the limit on input has the memory for it.
func limitMemoryForInput() {
	if os.Getenv(recording.LimitVar) == "" {
		debug.SetMemoryLimit(768 << 20)
	}
}
