//go:build !linux && !darwin

package process

import (
	"os"
	"syscall"
)

func processAttributes(_, _ bool) *syscall.SysProcAttr { return nil }

// signalGroup kills the process where there is no gentler signal, as on Windows.
func signalGroup(leader *os.Process, sig syscall.Signal) {
	if leader.Signal(sig) != nil {
		leader.Kill()
	}
}

func peakRSS(*os.ProcessState) int64 { return 0 }
