//go:build !linux

package process

// Without /proc, a process's figures come only from reaping it.

import (
	"os"
	"time"
)

func awaitExit(int) bool                       { return false }
func cpuTime(int) (time.Duration, bool)        { return 0, false }
func procStatus(int) string                    { return "" }
func executableOf(int) string                  { return "" }
func findBelow(int, string) int                { return 0 }
func readQueued(int, map[string]time.Duration) {}
func resetPeakRSS(int)                         {}

func writePipe() (r, w *os.File, packets bool, err error) {
	r, w, err = os.Pipe()
	return r, w, false, err
}
