//go:build !unix

package toolchain

import "os/exec"

// endAsGroup does nothing here, where a console's Ctrl-C reaches every process on it.
func endAsGroup(*exec.Cmd) (kill func()) { return func() {} }
