// Package process supervises a program and turns what it sees into captures.
package process

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/measure/probe"
)

// A Program is an executable and how to run it.
type Program struct {
	Path    string
	Args    []string
	Dir     string
	Env     []string
	Wrapper []string // a command to run it through, as with go's -exec
	IsTest  bool     // it is the test binary of the package in Dir

	Workspace origin.Workspace
	Built     bool // by gotoll, from source
	// Unprobed says why the program was built without probes, if gotoll built it so.
	Unprobed string
	// TrailDir is a folder in which to leave what Rescue needs, or "".
	TrailDir string
	// StackLog is how many moves of stacks to list one by one.
	StackLog int
}

// Streams are a program's standard streams. An *os.File is handed over as it is.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Options say how to observe.
type Options struct {
	Streams
	// Keep takes each capture. If it is nil, only what the operating system counts is observed.
	Keep func(*model.Capture) error
	// Watch, unless it or Keep is nil, is given a way to look at the program once that has started.
	Watch func(Glance)
	// Detach gives the program a process group of its own, which Signal and Wait then act on.
	Detach bool
}

// A Result is how a run ended.
type Result struct {
	Status int            // 128+n for signal n
	Signal syscall.Signal // zero if it exited by itself
	Usage  metric.Set     // the process metrics, of the window if there was one
	// AllCPU is the CPU time of its whole life, with that of the children that it waited for.
	AllCPU time.Duration
	// Files gives the place on this machine of each source file of the user's in the captures.
	Files map[string]string
}

// A watcher gathers what a process says of its runtime.
type watcher interface {
	// poll is called from time to time, and before each of the others.
	poll()
	openWindow() error
	closeWindow() error
	// glance copies what the next poll may change, and leaves the rest of the work to its result.
	glance() Glance
	// finish passes on the captures. Each of the program's own goes through complete.
	finish(complete func(*model.Capture)) (files map[string]string, err error)
}

const pollEvery = 50 * time.Millisecond

// A Run is a program that was started.
type Run struct {
	program Program
	name    string
	cmd     *exec.Cmd
	detach  bool
	exited  chan struct{}

	mu      sync.Mutex
	meter   *meter
	wrapped *meter  // nil unless the program is a descendant of the process that was started
	watcher watcher // nil when only the operating system is asked
	window  metric.Set
}

// A NotGoError says that a file is no Go executable.
type NotGoError struct{ Path string }

func (e *NotGoError) Error() string {
	return fmt.Sprintf("%s is not a Go executable; give a Go package, .go files or an executable that Go built", e.Path)
}

// Start starts a program. The caller must call Wait.
func Start(p Program, o Options) (*Run, error) {
	info, err := buildinfo.ReadFile(p.Path)
	if err != nil {
		return nil, &NotGoError{p.Path}
	}
	binary := origin.Binary{Build: *info}
	r := &Run{program: p, name: strings.TrimSuffix(filepath.Base(p.Path), ".exe"), detach: o.Detach, exited: make(chan struct{})}
	if p.IsTest {
		binary.TestDir = p.Dir
		if pkg := binary.Package(); pkg != "" {
			r.name = pkg
		}
	}
	argv := slices.Concat(p.Wrapper, []string{p.Path}, p.Args)
	r.cmd = exec.Command(argv[0], argv[1:]...)
	r.cmd.Dir, r.cmd.Env = p.Dir, probe.WithoutEnv(p.Env)
	r.cmd.Stdin, r.cmd.Stdout, r.cmd.Stderr = o.In, o.Out, o.Err
	r.cmd.SysProcAttr = processAttributes(o.Detach, o.Detach || p.IsTest)
	r.cmd.WaitDelay = time.Second // for output that a process it left behind holds open

	abandon := func() {}
	if o.Keep != nil {
		if r.watcher, abandon, err = r.watch(binary, o); err != nil {
			return nil, err
		}
	}
	r.meter = newMeter()
	if err := r.cmd.Start(); err != nil {
		abandon()
		return nil, fmt.Errorf("cannot start %s: %w", r.name, err)
	}
	r.meter.pid = r.cmd.Process.Pid
	go r.supervise()
	if o.Watch != nil && r.watcher != nil {
		o.Watch(r.glance)
	}
	return r, nil
}

// watch chooses the best watcher that the executable allows.
func (r *Run) watch(binary origin.Binary, o Options) (w watcher, abandon func(), err error) {
	switch err := probe.Check(r.program.Path); {
	case err == nil:
		return watchProbes(r, binary, o.Keep)
	case errors.Is(err, probe.ErrUnprobed), errors.Is(err, probe.ErrOtherLayout):
		why := r.program.Unprobed
		if why == "" {
			why = fmt.Sprintf("%v; build it with `gotoll build`, or give `gotoll run` its package", err)
		}
		return watchTrace(r, binary, why, o.Keep)
	default:
		return nil, nil, err
	}
}

// supervise polls until the process has exited, and reaps it.
func (r *Run) supervise() {
	defer close(r.exited)
	done := make(chan struct{})
	var polling sync.WaitGroup
	polling.Go(func() {
		for wait := time.Millisecond; ; wait = min(2*wait, pollEvery) {
			select {
			case <-done:
				return
			case <-time.After(wait):
				r.locked(nil)
			}
		}
	})
	// Until it is reaped, the system still tells its CPU time apart from its children's.
	unreaped := awaitExit(r.meter.pid)
	if !unreaped {
		r.cmd.Wait()
	}
	ended := time.Now()
	close(done)
	polling.Wait()
	r.locked(func() error {
		if r.detach {
			signalGroup(r.cmd.Process, syscall.SIGKILL) // whatever it left behind
		}
		if unreaped {
			r.cmd.Wait()
		}
		r.meter.reaped(r.cmd.ProcessState, ended, unreaped)
		return nil
	})
}

// locked polls and then calls f, unless that is nil.
func (r *Run) locked(f func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.meter.poll()
	r.pollWrapped()
	if r.watcher != nil {
		r.watcher.poll()
	}
	if f == nil {
		return nil
	}
	return f()
}

// Process returns the running process.
func (r *Run) Process() *os.Process { return r.cmd.Process }

// Exited is closed when the process has ended.
func (r *Run) Exited() <-chan struct{} { return r.exited }

// Signal sends a signal to a detached program and the processes that it started.
func (r *Run) Signal(sig syscall.Signal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.meter.ended { // afterwards its id may be another's
		signalGroup(r.cmd.Process, sig)
	}
}

// OpenWindow starts the only stretch that the program's capture is to cover.
func (r *Run) OpenWindow() error {
	return r.locked(func() error {
		r.programMeter().restart()
		if r.watcher == nil {
			return nil
		}
		return r.watcher.openWindow()
	})
}

// CloseWindow ends that stretch.
func (r *Run) CloseWindow() error {
	return r.locked(func() error {
		r.window = r.programMeter().usage()
		if r.watcher == nil {
			return nil
		}
		return r.watcher.closeWindow()
	})
}

// Wait waits for the program to end and passes on its captures, after calling
// amend, unless that is nil, on the program's own. The result holds even with an error.
func (r *Run) Wait(amend func(*model.Capture)) (Result, error) {
	<-r.exited
	result := Result{Usage: r.window, AllCPU: r.cmd.ProcessState.UserTime() + r.cmd.ProcessState.SystemTime()}
	result.Status, result.Signal = ExitStatus(r.cmd.ProcessState)
	if result.Usage == nil {
		result.Usage = r.meter.usage()
		if r.wrapped != nil {
			wall := result.Usage[metric.ProcessWall] // polls miss the program's end
			result.Usage = r.wrapped.usage()
			result.Usage[metric.ProcessWall] = wall
		}
	}
	if r.watcher == nil {
		return result, nil
	}
	var err error
	result.Files, err = r.watcher.finish(func(c *model.Capture) {
		c.Name, c.Kind, c.End.Status = r.name, model.Process, &result.Status
		if result.Signal != 0 {
			c.End.Signal = result.Signal.String()
		}
		for name, value := range result.Usage {
			if !c.Totals.Has(name) {
				c.Totals[name] = value
			}
		}
		if r.program.StackLog > 0 && !c.Has(model.ProbeStack) {
			c.Limits = append(c.Limits, "--trace-stacks lists nothing, as it needs the stack probe.")
		}
		if amend != nil {
			amend(c)
		}
	})
	return result, err
}

// ExitStatus returns a process's status as a shell would, and the signal that ended it, if any.
func ExitStatus(state *os.ProcessState) (int, syscall.Signal) {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), status.Signal()
	}
	return state.ExitCode(), 0
}

// describe fills in what a binary's build information says.
func describe(c *model.Capture, binary origin.Binary) {
	c.Package = binary.Package()
	settings := map[string]string{}
	for _, s := range binary.Build.Settings {
		settings[s.Key] = s.Value
	}
	if settings["GOOS"] != "" {
		c.Platform = settings["GOOS"] + "/" + settings["GOARCH"]
	}
	c.Race = c.Race || settings["-race"] == "true"
}
