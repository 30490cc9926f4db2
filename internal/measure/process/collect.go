package process

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/measure/probe"
)

// collectChild is collect for a process that the program started, or replaced itself with.
func (w *probeWatcher) collectChild(p *process) {
	if !p.status.Started {
		w.missed++
		w.drop(p)
		return
	}
	w.collect(p, func(c *model.Capture) {
		c.End.Running = !p.status.Exited && p.meter.alive
		if cpu, ok := c.Totals[metric.ProcessCPU]; ok {
			cpu.Value -= w.replaced[p.status.PID].Seconds() // the clock runs on across exec
			c.Totals[metric.ProcessCPU] = cpu
		}
		delete(w.replaced, p.status.PID)
		if p.status.Replaced {
			w.replaced[p.status.PID] = p.status.CPU
		}
	})
}

// collect passes on a process's captures and releases its file.
func (w *probeWatcher) collect(p *process, complete func(*model.Capture)) {
	defer w.drop(p)
	windowed := p == w.root && w.window != nil
	snapshot := w.window
	if !windowed {
		var err error
		snapshot, err = p.counters.Snapshot()
		if errors.Is(err, probe.ErrOtherLayout) && p != w.root {
			w.foreign++
			return
		}
		if err != nil {
			w.err = cmp.Or(w.err, fmt.Errorf("reading the probes' counters: %w", err))
			return
		}
	}
	binary := w.binaryOf(snapshot)
	origins := origin.New(w.run.program.Workspace, binary)
	decoder := snapshot.Decoder(origins, func() *probe.Symbols { return w.symbolsFor(p, snapshot) })

	c := decodeProcess(decoder, p.cycles, windowed)
	if !windowed {
		addUsage(c, p, p.meter != w.run.meter || p != w.root)
		c.End.Flushed = new(p.status.Exited && !p.status.Replaced)
	}
	c.Name, c.Kind = fmt.Sprintf("%s (child %d)", filepath.Base(snapshot.Command()), p.number), model.Child
	c.Series = p.series.all()
	complete(c)
	p.memory.addTo(c)
	if p == w.root && (w.heap != nil || w.noHeap != nil) {
		w.addHolders(c, origins)
		leaveOutSnapshots(c)
	}

	// A process's benchmarks come before it, as they are what the user asked about.
	var captures []*model.Capture
	for _, b := range snapshot.Benchmarks() {
		bench := decoder.Benchmark(b)
		addCycles(bench, p.cycles, b.Windows...)
		if cpu := c.Totals.Of(metric.ProcessCPU); cpu > 0 && c.Totals.Has(metric.ProcessQueued) {
			// It is taken to have waited for cores as much as its process did.
			queued := c.Totals.Of(metric.ProcessQueued) * bench.Totals.Of(metric.ProcessCPU) / cpu
			bench.Totals.Put(metric.ProcessQueued, queued, metric.Modelled)
		}
		captures = append(captures, bench)
	}
	for i, c := range append(captures, c) {
		c.Group, c.Rank = w.run.name, p.number<<16+i
		c.Built, c.Modules = w.run.program.Built, origins.Modules
		if p == w.root {
			noteSettingsInCode(c, w.run.cmd.Env)
		}
		if w.run.program.IsTest { // a test's servers are slow on purpose
			c.Bands, c.Slowest = nil, nil
		}
		if c.Revision.Digests == nil {
			c.Revision = w.run.program.Revision
		}
		describe(c, binary)
		w.err = cmp.Or(w.err, w.keep(c))
	}
	maps.Copy(w.files, origins.Files)
}

// noteSettingsInCode marks the GC settings that a process did not get from its environment.
func noteSettingsInCode(c *model.Capture, env []string) {
	// As the runtime's readGOGC has it.
	text, given := lookupEnv(env, "GOGC"), "100"
	if percent, err := strconv.ParseInt(text, 10, 32); text == "off" || err == nil && percent < 0 {
		given = "off"
	} else if err == nil {
		given = strconv.FormatInt(percent, 10)
	}
	c.GCInCode = c.GOGC != given
	c.LimitInCode = c.GOMEMLIMIT != "off" && cmp.Or(lookupEnv(env, "GOMEMLIMIT"), "off") == "off"
}

// binaryOf describes a process's executable. Of the program's own, more is known than its counters say.
func (w *probeWatcher) binaryOf(snapshot *probe.Snapshot) origin.Binary {
	binary := snapshot.Binary()
	if binary.Build.Path == "" || binary.Build.Path == w.binary.Build.Path {
		binary.Build, binary.TestDir = w.binary.Build, w.binary.TestDir
	}
	return binary
}

// decodeProcess returns the capture of a process's window, or else of its whole life.
func decodeProcess(decoder *probe.Decoder, cycles []probe.Cycle, windowed bool) (c *model.Capture) {
	if windowed {
		c = decoder.Measured()
		addCycles(c, cycles, decoder.Window)
	} else {
		c = decoder.Process()
		addCycles(c, cycles)
	}
	return c
}

// addCycles gives a capture the cycles of some windows, or all if none is named.
func addCycles(c *model.Capture, cycles []probe.Cycle, windows ...probe.Window) {
	for _, cycle := range cycles {
		if len(windows) == 0 || slices.Contains(windows, cycle.Window) {
			c.Cycles = append(c.Cycles, cycle.Cycle)
		}
	}
	c.End.LostCycles = max(int64(c.Totals.Of(metric.GCCycles))-int64(len(c.Cycles)), 0)
}

// addUsage sets what the process's exit hook noted, which is exact, over what
// polls saw. For the program itself, its parent has the better times.
func addUsage(c *model.Capture, p *process, isChild bool) {
	if isChild {
		maps.Copy(c.Totals, p.meter.usage())
		delete(c.Totals, metric.ProcessWall) // polls missed its start
	}
	if peak := statusBytes(p.status.ProcStatus, "VmHWM"); peak > 0 {
		c.Totals.Count(metric.ProcessPeakRSS, peak)
	}
	if p.status.Exited && (isChild || p.status.Replaced) {
		c.Totals.Nanos(metric.ProcessWall, int64(p.status.Wall))
		if p.status.CPU > 0 {
			c.Totals.Nanos(metric.ProcessCPU, int64(p.status.CPU))
		}
	}
}

// symbolsFor finds the symbol table of a process's executable, or an empty one.
func (w *probeWatcher) symbolsFor(p *process, snapshot *probe.Snapshot) *probe.Symbols {
	w.reading.Lock()
	defer w.reading.Unlock()
	for _, path := range []string{p.executable, w.run.program.Path, snapshot.Command()} {
		if w.symbols[path] == nil {
			w.symbols[path] = probe.ReadSymbols(path)
		}
		if snapshot.Matches(w.symbols[path]) {
			return w.symbols[path]
		}
	}
	return new(probe.Symbols)
}
