//go:build unix

package toolchain

import (
	"os/exec"
	"syscall"
)

// endAsGroup makes cancelling a command reach every process that it started.
// After the command has ended, kill ends those that ignored the interrupt.
func endAsGroup(cmd *exec.Cmd) (kill func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	return func() {
		if cmd.Process != nil {
			syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
	}
}
