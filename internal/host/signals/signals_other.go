//go:build !unix

// Package signals lets a child get each signal once, as if gotoll were not there.
// Here a console's Ctrl-C reaches every process on it, so none is passed on.
package signals

import (
	"os"
	"os/signal"
	"syscall"
)

// A Relay holds gotoll's signals.
type Relay struct{}

// Start keeps Ctrl-C from ending gotoll.
func Start() *Relay {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	return &Relay{}
}

// To does nothing on this system.
func (*Relay) To(*os.Process) {}

// Stop does nothing on this system.
func (*Relay) Stop() {}

// Die returns, as no process here ends by a signal.
func Die(syscall.Signal) {}
