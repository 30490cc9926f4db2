package process

import (
	"cmp"
	"errors"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/input/heapdump"
	"gotoll/internal/input/holders"
	"gotoll/internal/measure/probe"
)

// snapshotAllocRate is the mean bytes between samples of a heap whose holders are wanted. Small holders need their origins too.
const snapshotAllocRate = 64 << 10

// prepareSnapshots returns the files for a program's snapshots, or else why there can be none.
func prepareSnapshots(p Program, counters string) (*probe.HeapFiles, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("it needs Linux")
	}
	return probe.NewHeapFiles(counters, cmp.Or(p.TrailDir, os.TempDir()))
}

// takeSnapshot has the program take one in a slot, if they were asked for, and waits for it.
func (w *probeWatcher) takeSnapshot(slot uint64) {
	const patience = 5 * time.Minute
	if w.heap == nil || w.root == nil || !w.root.status.Started {
		return
	}
	counters := w.root.counters
	if s, err := counters.Snapshot(); err != nil || !s.TakesSnapshots() || counters.AskForSnapshot(slot) != nil {
		return
	}
	for began := time.Now(); counters.AwaitsSnapshot() && time.Since(began) < patience; time.Sleep(5 * time.Millisecond) {
		if resident, _ := residentIn(procStatus(w.root.meter.pid)); resident == 0 {
			return // it has died
		}
	}
}

// addHolders gives the program's capture what its snapshots show, or notes on why they show nothing.
func (w *probeWatcher) addHolders(c *model.Capture, origins *origin.Map) {
	if w.heap == nil {
		c.Limit("--heap took no snapshot: %v.", w.noHeap)
		return
	}
	counters, err := w.root.counters.Snapshot() // the last dump comes after a load's window
	if err != nil {
		c.Limit("--heap took no snapshot: %v.", err)
		return
	}
	dumps := w.heap.Dumps(counters)
	if len(dumps) == 0 {
		c.Limit("--heap took no snapshot: %s.", whyNoSnapshot(counters))
		return
	}
	var image heapdump.Image
	image.Text, image.Types, image.TypesEnd = counters.Loaded()
	finder, err := holders.NewFinder(holders.Process{
		Executable: w.run.program.Path, Image: image, Name: origins.Frame,
		Path:    func(file string) string { return origins.Files[file] },
		Sampled: counters.Decoder(origins, func() *probe.Symbols { return new(probe.Symbols) }).Sampled,
	})
	if err != nil {
		c.Limit("The snapshots of the heap were not used, as the executable could not be read: %v.", err)
		return
	}
	if !finder.HasTypes() {
		c.Limit("The executable has no DWARF, so holders lack the names of fields and locals. Build it without -s and -w.")
	}
	defer debug.SetGCPercent(debug.SetGCPercent(5)) // the graph is large, and quick to mark
	for _, d := range slices.Backward(dumps) {
		if !isNeeded(d, c, dumps) {
			continue
		}
		snapshot, err := finder.Holders(d.Contents, d.Number)
		if err != nil {
			c.Limit("A snapshot of the heap (%s) was not used: %v. It takes as much room in TMPDIR as the heap does.", d.Moment, err)
			continue
		}
		snapshot.Moment, snapshot.At = d.Moment, d.At
		c.Snapshots = slices.Insert(c.Snapshots, 0, snapshot)
		debug.FreeOSMemory() // or the next one's graph would come on top of this one's
	}
}

// isNeeded reports whether a report would use one of some dumps, given a capture with the later ones. Each takes seconds.
func isNeeded(d probe.Dump, c *model.Capture, all []probe.Dump) bool {
	trial := model.Capture{Snapshots: slices.Clone(c.Snapshots)}
	for _, other := range all {
		if other.Number <= d.Number {
			trial.Snapshots = append(trial.Snapshots, model.Snapshot{Moment: other.Moment, At: other.At, Bytes: other.Live})
		}
	}
	from, _ := trial.GrowthSnapshots()
	this := trial.SnapshotAt(d.Moment)
	return d.Moment == model.Last || this == trial.MainSnapshot() || this == from
}

func whyNoSnapshot(counters *probe.Snapshot) string {
	if !counters.TakesSnapshots() {
		return "its probe does not fit this version of Go; use " + model.ProbedReleases
	}
	return "the process ended abruptly, before its live heap had reached 1 MiB"
}

// leaveOutSnapshots takes the time of the snapshots out of a capture's totals.
func leaveOutSnapshots(c *model.Capture) {
	for name, nanos := range map[metric.Name]int64{metric.ProcessCPU: c.End.SnapshotCPU, metric.ProcessWall: c.End.SnapshotWall} {
		if v, known := c.Totals[name]; known {
			v.Value = max(v.Value-float64(nanos)/1e9, 0)
			c.Totals[name] = v
		}
	}
}
