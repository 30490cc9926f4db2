package process

import (
	"cmp"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/input/gclog"
)

// A traceWatcher reads the GC's own log from the standard error of a program without probes.
type traceWatcher struct {
	run     *Run
	binary  origin.Binary
	why     string // the program has no probes; for the user
	keep    func(*model.Capture) error
	in, out *os.File // the pipe that is the program's standard error
	drained chan struct{}
	series  series

	mu        sync.Mutex
	log       gclog.Reader
	closed    bool
	previous  model.Cycle
	mixed     bool // cycle numbers fell, so several processes wrote
	cycles    []model.Cycle
	totals    model.GCTotals
	allocated int64
}

// watchTrace turns on the GC's log in the Run's command, and takes over its standard error.
func watchTrace(r *Run, binary origin.Binary, why string, keep func(*model.Capture) error) (watcher, func(), error) {
	in, out, packets, err := writePipe()
	if err != nil {
		return nil, nil, err
	}
	w := &traceWatcher{run: r, binary: binary, why: why, keep: keep, in: in, out: out, drained: make(chan struct{})}
	debug := lookupEnv(r.cmd.Env, "GODEBUG")
	s := &sieve{
		program: cmp.Or[io.Writer](r.cmd.Stderr, io.Discard), runtime: w.line, packets: packets,
		showGC: turnsOn(debug, "gctrace"), showPacer: turnsOn(debug, "gcpacertrace"),
	}
	r.cmd.Env = append(r.cmd.Env, "GODEBUG="+strings.TrimPrefix(debug+",gctrace=1,gcpacertrace=1", ","))
	r.cmd.Stderr = out
	go func() {
		defer close(w.drained)
		s.drain(in)
	}()
	return w, w.release, nil
}

// turnsOn reports whether a value of GODEBUG turns a trace on. As in the runtime's parsegodebug, the last setting stands.
func turnsOn(debug, name string) bool {
	level, _ := strconv.Atoi(lookupEnv(strings.Split(debug, ","), name))
	return level > 0
}

func lookupEnv(env []string, name string) (value string) {
	for _, v := range env {
		if rest, ok := strings.CutPrefix(v, name+"="); ok {
			value = rest
		}
	}
	return value
}

// release reads the pipe to its end. A process that the program left behind may hold it open.
func (w *traceWatcher) release() {
	w.out.Close()
	if w.in.SetReadDeadline(time.Now().Add(time.Second)) == nil {
		<-w.drained
	}
	select {
	case <-w.drained:
	case <-time.After(time.Second):
	}
	w.in.Close()
}

func (w *traceWatcher) line(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c, ok := w.log.Line(text)
	if !ok || w.closed {
		return
	}
	w.mixed = w.mixed || c.Number <= w.previous.Number
	w.allocated += max(c.End-w.previous.Live, 0)
	w.previous = c
	w.cycles = keepRecent(w.cycles, c)
	w.totals.Add(c)
}

func (w *traceWatcher) poll() {
	if m := w.run.programMeter(); m.cpu > 0 && !w.closed {
		w.series.add(model.Point{At: int64(time.Since(m.born)), CPU: int64(m.cpu), RSS: m.rss})
	}
}

func (w *traceWatcher) beforeWindow() {}

func (w *traceWatcher) openWindow() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cycles, w.series = nil, series{}
	w.totals, w.allocated = model.GCTotals{}, 0
	return nil
}

func (w *traceWatcher) closeWindow() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	return nil
}

func (w *traceWatcher) finish(complete func(*model.Capture)) (map[string]string, error) {
	w.release()
	w.closeWindow()
	c := w.capture()
	complete(c)
	return nil, w.keep(c)
}

func (w *traceWatcher) capture() *model.Capture {
	c := &model.Capture{
		Info: model.Info{
			Group: w.run.name, GoVersion: w.binary.Build.GoVersion, Probes: []model.Probe{}, Totals: metric.Set{},
			Limits: []string{
				"Measured without probes, so the bill, the lines, stacks, pools and goroutines are missing: " + w.why + ".",
				"GC figures come from gctrace, which cuts times to two digits and the live heap to whole MiB. " +
					"Allocation after the last cycle is not seen.",
			},
		},
		End:    &model.End{LostCycles: w.totals.Cycles - int64(len(w.cycles))},
		Cycles: w.cycles, Series: w.series.all(),
	}
	describe(c, w.binary)
	w.totals.Put(c.Totals)
	if w.mixed {
		c.Limits = append(c.Limits, "Go processes that it started wrote to the same log, and their GC cycles are counted in.")
	} else if w.totals.Cycles > 0 {
		c.Totals.Put(metric.AllocBytes, float64(w.allocated), metric.Modelled)
		c.GOMAXPROCS = int(w.previous.Procs)
	}
	return c
}
