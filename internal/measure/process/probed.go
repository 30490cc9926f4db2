package process

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/host/scratch"
	"gotoll/internal/measure/probe"
)

// A probeWatcher reads the counter files of a program and of the probed processes that it starts.
type probeWatcher struct {
	run     *Run
	binary  origin.Binary
	keep    func(*model.Capture) error
	dir     string
	folder  *probe.Folder
	trail   string // the file that would lead Rescue to dir
	isGuest bool   // the counters are not this gotoll's to remove

	heap   *probe.HeapFiles // nil unless snapshots are taken
	noHeap error            // why they are not, if they were asked for

	root     *process // the first to claim a file
	children []*process
	claimed  int
	missed   int                   // processes that got no file
	foreign  int                   // processes whose files have another layout
	replaced map[int]time.Duration // by PID: CPU time used before an exec
	reading  sync.Mutex            // guards symbols, which a glance uses too
	symbols  map[string]*probe.Symbols
	files    map[string]string // as in a Result
	window   *probe.Snapshot   // taken when the window closed
	err      error             // the first
}

// A process is one that has claimed a counter file.
type process struct {
	number     int
	counters   *probe.Counters
	status     probe.Status
	meter      *meter // nil until it has started
	ownsMeter  bool   // and polls it; otherwise the Run does
	executable string
	cycles     []probe.Cycle
	series     series
	memory     footprints
}

// capacityVar sets the bytes in each counter file, in place of probe.DefaultCapacity.
const capacityVar = "GOTOLL_TABLE_BYTES"

// watchProbes prepares a folder of counter files, and names it in the environment of the Run's command.
func watchProbes(r *Run, binary origin.Binary, keep func(*model.Capture) error) (watcher, func(), error) {
	capacity := int64(probe.DefaultCapacity)
	if text := os.Getenv(capacityVar); text != "" {
		capacity, _ = strconv.ParseInt(text, 10, 64)
		if capacity < 1<<20 || capacity > 16<<30 {
			return nil, nil, fmt.Errorf("%s=%s: give a number of bytes from 1048576 to 17179869184", capacityVar, text)
		}
	}
	dir, err := scratch.Memory()
	if err != nil {
		return nil, nil, err
	}
	settings := probe.Settings{Capacity: capacity, StackLog: r.program.StackLog, AllocRate: r.program.AllocRate, Census: r.program.Census}
	var heap *probe.HeapFiles
	var noHeap error
	if r.program.Heap {
		heap, noHeap = prepareSnapshots(r.program, dir)
	}
	if heap != nil {
		settings.HeapKey, settings.AllocRate = heap.Key, cmp.Or(settings.AllocRate, snapshotAllocRate)
	}
	folder, err := probe.NewFolder(dir, settings)
	if err != nil {
		heap.Close()
		os.RemoveAll(dir)
		return nil, nil, fmt.Errorf("no room for the probes' counters (%w); free some space or set TMPDIR", err)
	}
	w := newProbeWatcher(r, binary, dir, folder, keep)
	w.trail, w.heap, w.noHeap = w.leaveTrail(), heap, noHeap
	r.cmd.Env = append(r.cmd.Env, folder.Env(origin.New(r.program.Workspace, binary).Prefixes())...)
	return w, w.release, nil
}

func newProbeWatcher(r *Run, binary origin.Binary, dir string, folder *probe.Folder, keep func(*model.Capture) error) *probeWatcher {
	return &probeWatcher{
		run: r, binary: binary, keep: keep, dir: dir, folder: folder,
		replaced: map[int]time.Duration{}, symbols: map[string]*probe.Symbols{}, files: map[string]string{},
	}
}

func (w *probeWatcher) release() {
	w.folder.Close()
	w.heap.Close()
	if !w.isGuest {
		os.Remove(w.trail)
		os.RemoveAll(w.dir)
	}
}

// drop lets go of a process's counters, and frees their storage.
func (w *probeWatcher) drop(p *process) {
	p.counters.Close()
	if !w.isGuest {
		w.folder.Remove(p.number)
	}
}

// poll takes in the processes that have started, reads each one, and collects the children that have ended.
func (w *probeWatcher) poll() {
	for claimed := w.claims(); w.claimed < claimed; w.claimed++ {
		counters, err := w.folder.Open(w.claimed)
		p := &process{number: w.claimed, counters: counters}
		switch {
		case err != nil && w.isGuest: // it ended, and is in the recording already
		case err != nil:
			w.missed++
		case w.claimed == 0:
			w.root = p
		default:
			w.children = append(w.children, p)
		}
	}
	if w.root != nil {
		w.pollProcess(w.root)
	}
	w.children = slices.DeleteFunc(w.children, func(p *process) bool {
		w.pollProcess(p)
		gone := p.ownsMeter && p.status.PID != 0 && !p.meter.alive
		if gone {
			w.pollProcess(p) // it may have ended between the two readings
			w.collectChild(p)
		}
		return gone
	})
}

// claims returns how many processes have asked for a file. One that is alone has no folder.
func (w *probeWatcher) claims() int {
	if w.folder == nil {
		return 0
	}
	return w.folder.Claimed()
}

// chooseMeter gives a process the Run's meter if that has one for it, so that none is polled twice.
func (w *probeWatcher) chooseMeter(p *process) {
	run, pid := w.run, p.status.PID
	if p == w.root && run.wrapped == nil && pid != run.meter.pid {
		run.findWrapped(pid)
	}
	p.meter = run.programMeter()
	if p != w.root && pid != p.meter.pid { // with the same id, it replaced the program by exec
		p.meter, p.ownsMeter = newMeter(), true
		p.meter.pid = pid
	}
	p.executable = executableOf(p.meter.pid)
}

func (w *probeWatcher) pollProcess(p *process) {
	status, err := p.counters.Status()
	if err != nil || !status.Started {
		return
	}
	p.status = status
	if p.meter == nil {
		w.chooseMeter(p)
	}
	if p.ownsMeter {
		p.meter.poll()
	}
	p.cycles = keepRecent(p.cycles, p.counters.NewCycles(status.Point.Cycles)...)
	if w.window == nil {
		point := status.Point
		point.At = int64(time.Since(p.meter.born))
		point.CPU, point.RSS, point.Throttled = int64(p.meter.cpu), p.meter.rss, p.meter.throttle.periods()
		now := status.Memory
		now.Resident, now.Files = p.meter.rss, p.meter.files
		if resident, files := residentIn(status.ProcStatus); resident > 0 { // as it exited
			now.Resident, now.Files = resident, files
		}
		p.memory.add(now, status.MostMemory)
		point.Memory = &now
		p.series.add(point)
	}
}

func (w *probeWatcher) beforeWindow() { w.takeSnapshot(probe.TollStartSlot) }

func (w *probeWatcher) openWindow() error {
	if w.root == nil || !w.root.status.Started {
		return w.silent()
	}
	w.root.series, w.root.memory = series{}, footprints{}
	w.pollProcess(w.root)
	return w.root.counters.OpenWindow()
}

func (w *probeWatcher) closeWindow() (err error) {
	if err := w.root.counters.CloseWindow(); err != nil {
		return err
	}
	w.window, err = w.root.counters.Snapshot()
	w.takeSnapshot(probe.TollLastSlot)
	return err
}

// silent returns the error for a program that never claimed a file.
func (w *probeWatcher) silent() error {
	return fmt.Errorf("%s has probes, but they counted nothing. It must be able to write to %s, named in its environment; "+
		"a full disk, a limit on virtual memory, or a wrapper that changes the user or the environment stops that",
		w.run.name, filepath.Dir(w.dir))
}

func (w *probeWatcher) finish(complete func(*model.Capture)) (map[string]string, error) {
	defer w.release()
	w.poll()
	if w.root == nil || !w.root.status.Started {
		return nil, w.silent()
	}
	if w.root.status.Replaced {
		w.replaced[w.root.status.PID] = w.root.status.CPU
	}
	for _, p := range w.children {
		w.collectChild(p)
	}
	w.collect(w.root, func(c *model.Capture) {
		if w.missed > 0 {
			c.Limit("%d of the probed processes that it started were not recorded: there is room for %d, fewer on a full disk.",
				w.missed, probe.MaxProcesses)
		}
		if w.foreign > 0 {
			c.Limit("%d of the processes that it started were not recorded, as another version of gotoll built them. "+
				"Build them again with this one.", w.foreign)
		}
		complete(c)
	})
	return w.files, w.err
}
