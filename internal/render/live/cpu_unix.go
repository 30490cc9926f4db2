//go:build unix

package live

import (
	"syscall"
	"time"
)

// cpuUsed returns the CPU time of gotoll's own process.
func cpuUsed() (used time.Duration, known bool) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err == nil
}
