package process

import (
	"maps"
	"slices"
	"time"

	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/measure/probe"
)

// A Glance returns the capture of a running program so far, or nil if there is none yet,
// and its files as in a Result. It reads what the program has already written, and never stops it.
type Glance func() (*model.Capture, map[string]string)

// Born returns when the program was started.
func (r *Run) Born() time.Time { return r.meter.born }

func (r *Run) glance() (*model.Capture, map[string]string) {
	r.mu.Lock()
	if r.meter.ended || r.window != nil {
		r.mu.Unlock()
		return nil, nil
	}
	decode, usage := r.watcher.glance(), r.programMeter().usage()
	r.mu.Unlock()

	// The slow part must not hold up the polls, or the closing of a window.
	c, files := decode()
	if c != nil {
		c.Name, c.Kind, c.Built = r.name, model.Process, r.program.Built
		maps.Copy(c.Totals, usage)
	}
	return c, files
}

func (w *probeWatcher) glance() Glance {
	if w.root == nil || !w.root.status.Started {
		return func() (*model.Capture, map[string]string) { return nil, nil }
	}
	p, windowed := *w.root, w.run.programMeter().windowed
	cycles, series := slices.Clone(p.cycles), p.series.all()
	return func() (*model.Capture, map[string]string) {
		snapshot, err := p.counters.Snapshot()
		if err != nil {
			return nil, nil // it has just ended
		}
		binary := w.binaryOf(snapshot)
		origins := origin.New(w.run.program.Workspace, binary)
		decoder := snapshot.Decoder(origins, func() *probe.Symbols { return w.symbolsFor(&p, snapshot) })
		c := decodeProcess(decoder, cycles, windowed)
		c.Series, c.End.LostCycles = series, 0 // the latest cycles are only not yet polled
		describe(c, binary)
		return c, origins.Files
	}
}

func (w *traceWatcher) glance() Glance {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := w.capture()
	c.Cycles = slices.Clone(c.Cycles)
	return func() (*model.Capture, map[string]string) { return c, nil }
}
