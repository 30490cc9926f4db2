// Package godebug keeps GODEBUG's traces, which are meant for the program,
// from mixing gotoll's own GC cycles into the program's log. Import it for its effect.
//
// The runtime reads those switches only as it starts, so gotoll starts again
// without them. That must happen before the analysers' packages are initialised,
// which allocate enough for a cycle. They need far more of the standard library
// than this package does, so it comes first.
package godebug

import (
	"os"
	"strings"
	"syscall"
)

// held carries the user's GODEBUG past the start of gotoll's own runtime.
const held = "GOTOLL_HELD_GODEBUG"

func init() {
	if self, err := os.Executable(); err == nil && strings.Contains(os.Getenv("GODEBUG"), "trace=") {
		os.Setenv(held, os.Getenv("GODEBUG"))
		os.Unsetenv("GODEBUG")
		syscall.Exec(self, os.Args, os.Environ())
	}
	if value, ok := os.LookupEnv(held); ok {
		os.Setenv("GODEBUG", value)
		os.Unsetenv(held)
	}
}
