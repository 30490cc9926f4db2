//go:build unix

// Package signals lets a child get each signal once, as if gotoll were not there.
//
// The child shares gotoll's process group, so that it keeps the terminal. A
// signal to the group, such as Ctrl-C, reaches it directly, and one to gotoll
// alone must be passed on. Go does not say which kind arrived, so a witness,
// a second process in the group, shows which by dying of them too.
package signals

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// witnessWait is how long the witness has to report a signal.
const witnessWait = 250 * time.Millisecond

// notify catches the signals that would end gotoll. One that is ignored, as
// under nohup, is left so, for the child to inherit.
func notify() chan os.Signal {
	caught := make(chan os.Signal, 16)
	all := []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGABRT}
	signal.Notify(caught, slices.DeleteFunc(all, signal.Ignored)...)
	return caught
}

// A Relay holds gotoll's signals.
type Relay struct {
	caught    chan os.Signal
	witnessed chan os.Signal
	done      context.Context
	stop      func()
	watching  sync.WaitGroup
}

// Start keeps signals from ending gotoll.
func Start() *Relay {
	r := &Relay{caught: notify(), witnessed: make(chan os.Signal, 16)}
	r.done, r.stop = context.WithCancel(context.Background())
	witness := r.newWitness()
	r.watching.Go(func() {
		// Without a witness, as where there is no shell, every signal is passed on.
		for ; witness != nil; witness = r.newWitness() {
			witness.Wait()
			if !witness.ProcessState.Sys().(syscall.WaitStatus).Signaled() {
				return
			}
			select {
			case r.witnessed <- witness.ProcessState.Sys().(syscall.WaitStatus).Signal():
			default:
			}
		}
	})
	return r
}

// newWitness starts a cat that waits for input that never comes. A copy of
// gotoll would take CPU from the program as it starts.
func (r *Relay) newWitness() *exec.Cmd {
	cmd := exec.CommandContext(r.done, "/bin/sh", "-c", "ulimit -c 0; PATH=/bin:/usr/bin:$PATH; exec cat")
	if _, err := cmd.StdinPipe(); err != nil || cmd.Start() != nil {
		return nil
	}
	return cmd
}

// To passes signals on to a process until Stop.
func (r *Relay) To(p *os.Process) {
	go func() {
		for {
			select {
			case <-r.done.Done():
				return
			case sig := <-r.caught:
				if !r.reachedGroup(sig) {
					p.Signal(sig)
				}
			}
		}
	}()
}

func (r *Relay) reachedGroup(sig os.Signal) bool {
	for timeout := time.After(witnessWait); ; {
		select {
		case seen := <-r.witnessed:
			if seen == sig {
				return true
			}
		case <-timeout:
			return false
		}
	}
}

// Stop ends the witness. Signals stay caught, so that a second Ctrl-C does not cost the report.
func (r *Relay) Stop() {
	r.stop()
	r.watching.Wait()
}

// Die ends this process by a signal, so that its parent sees what befell the
// child. A shell does it, as Go's runtime would handle most signals itself.
// Die returns only if there is no shell.
func Die(sig syscall.Signal) {
	syscall.Exec("/bin/sh", []string{"sh", "-c", "ulimit -c 0; kill -" + strconv.Itoa(int(sig)) + " $$"}, nil)
}
