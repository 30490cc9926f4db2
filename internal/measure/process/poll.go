package process

import (
	"sync"
	"syscall"
	"time"
)

// Polls start a millisecond apart, for short programs, and slow down to this.
const pollEvery = 50 * time.Millisecond

// supervise polls until the process has exited, and reaps it.
func (r *Run) supervise() {
	defer close(r.exited)
	done := make(chan struct{})
	var polling sync.WaitGroup
	polling.Go(func() { r.pollUntil(done, func() bool { return false }) })
	// Until it is reaped, the system still tells its CPU time apart from its children's.
	unreaped := awaitExit(r.meter.pid)
	if !unreaped {
		r.cmd.Wait()
	}
	ended := time.Now()
	close(done)
	polling.Wait()

	r.mu.Lock()
	defer r.mu.Unlock()
	r.poll()
	if r.detach {
		signalGroup(r.cmd.Process, syscall.SIGKILL) // whatever it left behind
	}
	if unreaped {
		r.cmd.Wait()
	}
	r.meter.reaped(r.cmd.ProcessState, ended, unreaped)
}

// pollUntil polls until a channel is closed, or a test holds after a poll.
func (r *Run) pollUntil(done <-chan struct{}, hasEnded func() bool) {
	for wait := time.Millisecond; !hasEnded(); wait = min(2*wait, pollEvery) {
		select {
		case <-done:
			return
		case <-time.After(wait):
			r.mu.Lock()
			r.poll()
			r.mu.Unlock()
		}
	}
}

// poll brings the meters and the watcher up to date. The caller holds r.mu.
func (r *Run) poll() {
	r.meter.poll()
	if r.wrapped != nil {
		r.wrapped.poll()
	} else if len(r.program.Wrapper) > 0 {
		r.findWrapped(0)
	}
	if r.watcher != nil {
		r.watcher.poll()
	}
}

// OpenWindow starts the only stretch that the program's capture is to cover.
func (r *Run) OpenWindow() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.poll()
	if r.watcher != nil {
		r.watcher.beforeWindow()
		r.poll()
	}
	r.programMeter().restart()
	if r.watcher == nil {
		return nil
	}
	return r.watcher.openWindow()
}

// CloseWindow ends that stretch.
func (r *Run) CloseWindow() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.poll()
	r.window = r.programMeter().usage()
	if r.watcher == nil {
		return nil
	}
	return r.watcher.closeWindow()
}
