package process

import (
	"os"
	"syscall"
)

func processAttributes(ownGroup, _ bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: ownGroup}
}

func signalGroup(leader *os.Process, sig syscall.Signal) { syscall.Kill(-leader.Pid, sig) }

// peakRSS needs no scaling: Darwin counts it in bytes.
func peakRSS(state *os.ProcessState) int64 { return state.SysUsage().(*syscall.Rusage).Maxrss }
