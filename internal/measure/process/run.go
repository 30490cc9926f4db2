// Package process starts a program and watches it to its end. It makes captures of what the
// operating system counts (meter.go) and of what the program's runtime tells (watcher.go).
// Packages workload, repeat and loadtest build on it, and hand the captures to a recording.
package process

import (
	"debug/buildinfo"
	"fmt"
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
	"gotoll/internal/host/cgroup"
	"gotoll/internal/measure/probe"
)

// A Run is a program that was started. A goroutine polls it until it exits.
type Run struct {
	program Program
	name    string
	cmd     *exec.Cmd
	detach  bool
	exited  chan struct{} // closed once it has been reaped

	mu      sync.Mutex
	meter   *meter     // of the process that was started
	wrapped *meter     // nil unless the program is a descendant of the process that was started
	watcher watcher    // nil when only the operating system is asked
	window  metric.Set // the usage between OpenWindow and CloseWindow, once that is closed

	killsBefore int64 // by the kernel, for lack of memory
	killed      bool  // by gotoll
}

// Start starts a program. The caller must call Wait.
func Start(p Program, o Options) (*Run, error) {
	info, err := buildinfo.ReadFile(p.Path)
	if err != nil {
		return nil, &NotGoError{p.Path}
	}
	binary := origin.Binary{Build: *info}
	r := &Run{program: p, cmd: command(p, o), detach: o.Detach, exited: make(chan struct{})}
	r.name = strings.TrimSuffix(filepath.Base(p.Path), ".exe")
	if p.IsTest {
		binary.TestDir = p.Dir
		if pkg := binary.Package(); pkg != "" {
			r.name = pkg
		}
	}
	abandon := func() {}
	if o.Keep != nil {
		r.watcher, abandon, err = r.watch(binary, o)
		if err != nil {
			return nil, err
		}
	}
	r.meter, r.killsBefore = newMeter(), cgroup.Kills(os.DirFS("/"))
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

func command(p Program, o Options) *exec.Cmd {
	argv := slices.Concat(p.Wrapper, []string{p.Path}, p.Args)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = p.Dir, probe.WithoutEnv(p.Env)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = o.In, o.Out, o.Err
	cmd.SysProcAttr = processAttributes(o.Detach, o.Detach || p.IsTest)
	cmd.WaitDelay = time.Second // for output that a process it left behind holds open
	return cmd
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
		r.killed = r.killed || sig == syscall.SIGKILL
		signalGroup(r.cmd.Process, sig)
	}
}

// Wait waits for the program to end and passes on its captures, after calling
// amend, unless that is nil, on the program's own. The result holds even with an error.
func (r *Run) Wait(amend func(*model.Capture)) (Result, error) {
	<-r.exited
	state := r.cmd.ProcessState
	result := Result{Usage: r.finalUsage(), AllCPU: state.UserTime() + state.SystemTime()}
	result.Status, result.Signal = ExitStatus(state)
	if r.watcher == nil {
		return result, nil
	}
	var err error
	result.Files, err = r.watcher.finish(func(c *model.Capture) {
		c.Name, c.Kind = r.name, model.Process
		c.End.Status = &result.Status
		if result.Signal != 0 {
			c.End.Signal = result.Signal.String()
		}
		for name, value := range result.Usage {
			if !c.Totals.Has(name) {
				c.Totals[name] = value
			}
		}
		if r.program.StackLog > 0 && !c.Has(model.ProbeStack) {
			c.Limit("--trace-stacks lists nothing, as it needs the stack probe.")
		}
		if r.program.Heap && !c.Has(model.ProbeAlloc) {
			c.Limit("--heap took no snapshot, as it needs probes.")
		}
		r.addLimit(c, result.Signal)
		if amend != nil {
			amend(c)
		}
	})
	return result, err
}

// finalUsage returns what the operating system counted: of the window if there was one, else of the whole run.
func (r *Run) finalUsage() metric.Set {
	if r.window != nil {
		return r.window
	}
	usage := r.programMeter().usage()
	usage[metric.ProcessWall] = r.meter.usage()[metric.ProcessWall] // polls miss the end of a wrapped program
	return usage
}
