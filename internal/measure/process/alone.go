package process

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/core/unit"
	"gotoll/internal/host/cgroup"
	"gotoll/internal/measure/probe"
)

// An Alone is a process that counts with no gotoll beside it, as GOTOLL=1 asks. It is never stopped or signalled.
type Alone struct {
	run     *Run
	watcher *probeWatcher
	root    fs.FS // the process's own, in which its container's limits are
}

// OpenAlone finds the counters of a process. The caller must call Close. An error says what to do.
func OpenAlone(pid int, ws origin.Workspace) (*Alone, error) {
	executable := fmt.Sprintf("/proc/%d/exe", pid) // which leads into another container too
	counters, err := openAlone(pid, executable)
	if err != nil {
		return nil, fmt.Errorf("process %d: %w", pid, err)
	}
	info, err := buildinfo.ReadFile(executable)
	status, statusErr := counters.Status()
	if err := errors.Join(err, statusErr); err != nil {
		counters.Close()
		return nil, fmt.Errorf("process %d: %w", pid, err)
	}
	a := &Alone{root: os.DirFS(fmt.Sprintf("/proc/%d/root", pid))}
	m := newMeter()
	m.pid, m.born, m.isGuest = pid, time.Now().Add(-counters.Age()), true
	m.throttle = throttle{root: a.root, quota: cgroup.QuotaOf(a.root, status.PID)}
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	a.run = &Run{
		program: Program{Path: executable, Workspace: ws}, meter: m,
		name: filepath.Base(strings.TrimSuffix(executableOf(pid), " (deleted)")),
		cmd:  &exec.Cmd{Env: strings.Split(string(environment), "\x00")},
	}
	a.watcher = newProbeWatcher(a.run, origin.Binary{Build: *info}, "", nil, nil)
	a.watcher.isGuest, a.watcher.root = true, &process{counters: counters, status: status, meter: m, executable: executable}
	a.run.watcher = a.watcher
	return a, nil
}

func openAlone(pid int, executable string) (*probe.Counters, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("--pid needs Linux; here, use `gotoll run`, or `gotoll attach URL` on its pprof handlers")
	}
	var counters *probe.Counters
	err := probe.Check(executable)
	if err == nil {
		counters, err = probe.OpenAlone(pid)
	}
	_, state, _ := strings.Cut(procStatus(pid), "\nState:\t")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no such process; from a debug container, share its process namespace, as `kubectl debug --target` does")
	case errors.Is(err, fs.ErrPermission):
		return nil, errors.New("it may not be read; run gotoll as the process's user, or as root with CAP_SYS_PTRACE")
	case errors.Is(err, probe.ErrUnprobed):
		return nil, fmt.Errorf("%w; build it with `gotoll build` and start it with GOTOLL=1, or use `gotoll attach URL` on its pprof handlers", err)
	case errors.Is(err, probe.ErrOtherLayout):
		return nil, fmt.Errorf("%w; use the gotoll that built it", err)
	case errors.Is(err, probe.ErrNotCounting):
		return nil, fmt.Errorf("%w; start it with GOTOLL=1 in its environment, outside `gotoll run`, where it may call memfd_create", err)
	case err == nil && strings.HasPrefix(strings.ToUpper(state), "T"): // a thread may be in the middle of a hook
		counters.Close()
		return nil, errors.New("it is stopped; let it go on first")
	}
	return counters, err
}

// Close lets go of the process.
func (a *Alone) Close() { a.watcher.root.counters.Close() }

// Measure returns the capture of a window, and its files as in a Result. The window ends early with
// the context or the process. watch, unless it is nil, is given a way to look at it meanwhile.
func (a *Alone) Measure(ctx context.Context, length time.Duration, watch func(Glance)) (*model.Capture, map[string]string, error) {
	r, w := a.run, a.watcher
	if err := w.root.counters.EmptyWindow(); err != nil {
		return nil, nil, fmt.Errorf("cannot open a window: %w", err)
	}
	if err := r.OpenWindow(); err != nil {
		return nil, nil, err
	}
	if watch != nil {
		watch(func() (*model.Capture, map[string]string) {
			c, files := r.glance()
			if c != nil {
				c.Load = new(model.Load)
			}
			return c, files
		})
	}
	window, end := context.WithTimeout(ctx, length)
	defer end()
	r.pollUntil(window.Done(), func() bool { return !r.meter.alive || w.root.status.Exited })
	if err := r.CloseWindow(); err != nil {
		return nil, nil, err
	}

	var capture *model.Capture
	w.keep = func(c *model.Capture) error {
		capture = c
		return nil
	}
	w.collect(w.root, func(c *model.Capture) {
		c.Name, c.Kind, c.Load = r.name, model.Process, new(model.Load)
		maps.Copy(c.Totals, r.window)
		if limit := cgroup.MemoryLimit(a.root, w.root.status.PID); limit > 0 {
			c.Totals.Count(metric.MemoryLimit, limit)
		}
		if window.Err() == nil {
			c.Limit("The process ended after %s of the window.", unit.Seconds(r.window.Of(metric.ProcessWall)))
		}
	})
	return capture, w.files, w.err
}
