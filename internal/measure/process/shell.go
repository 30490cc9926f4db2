package process

import (
	"context"
	"io"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// Shell runs a command of the user's and returns its exit status. When the
// context ends it is interrupted, and nothing that it started outlives it.
func Shell(ctx context.Context, command string, output io.Writer) (int, error) {
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	if runtime.GOOS == "windows" {
		cmd = exec.CommandContext(ctx, "cmd", "/c", command)
	}
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr, cmd.WaitDelay = processAttributes(true, true), time.Second
	cmd.Cancel = func() error {
		signalGroup(cmd.Process, syscall.SIGINT) // generators print their summary on it
		return nil
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	cmd.Wait()
	signalGroup(cmd.Process, syscall.SIGKILL) // a group keeps its id for as long as it has members
	status, _ := ExitStatus(cmd.ProcessState)
	return status, nil
}
