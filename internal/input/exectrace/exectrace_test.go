package exectrace

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/trace"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/input/gclog"
)

func sample(t testing.TB, version, name string) []byte {
	data, err := os.ReadFile(filepath.Join("../../fixture/testdata", version, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func mustRead(t *testing.T, data []byte) *model.Capture {
	t.Helper()
	c, err := Read(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// The runtime printed each cycle of the specimen while it traced it.
func TestCyclesAgreeWithGctrace(t *testing.T) {
	for _, version := range []string{"go1.11", "go1.21", "go1.22", "go1.27"} {
		var log gclog.Reader
		var want []model.Cycle
		for line := range strings.Lines(string(sample(t, version, "gc.log"))) {
			if cycle, ok := log.Line(line); ok {
				want = append(want, cycle)
			}
		}
		c := mustRead(t, sample(t, version, "trace.out"))
		if len(c.Cycles) != len(want) || c.Totals.Of(metric.GCForced) != 2 || len(c.Limits) > 0 {
			t.Fatalf("%s: %d cycles, %v forced, %q; want %d, 2 and no limits", version, len(c.Cycles), c.Totals.Of(metric.GCForced), c.Limits, len(want))
		}
		for i, got := range c.Cycles {
			w := want[i]
			if got.Live>>20 != w.Live>>20 || got.End>>20 != w.End>>20 || got.Procs != w.Procs {
				t.Errorf("%s: cycle %+v, want the sizes of %+v", version, got, w)
			}
			// The log cuts its times, and its pauses end before the threads are woken, where a trace's end after.
			if length, printed := float64(got.Pause1+got.Mark), float64(w.Pause1+w.Mark); math.Abs(length-printed) > printed/10+100e3 {
				t.Errorf("%s: cycle %d marked for %v ns, and the log says %v", version, w.Number, length, printed)
			}
		}
		const allocated = 5000 * 4096 // objects of 4 KiB, which take up to a fifth more
		if got := c.Totals[metric.AllocBytes]; got.Value < allocated*0.95 || got.Value > allocated*1.3 || got.Basis != metric.Modelled {
			t.Errorf("%s: alloc.bytes = %+v, want about %d", version, got, allocated)
		}
	}
}

// liveTrace traces this process as it does a little of everything, in three generations or more.
var liveTrace = sync.OnceValue(func() []byte {
	var out bytes.Buffer
	recorder := trace.NewFlightRecorder(trace.FlightRecorderConfig{})
	if err := trace.Start(&out); err != nil || recorder.Start() != nil {
		panic(fmt.Sprint("cannot trace: ", err))
	}
	var wg sync.WaitGroup
	for range 3 {
		for range 30 {
			wg.Go(busy)
		}
		recorder.WriteTo(io.Discard) // which ends a generation
	}
	wg.Wait()
	runtime.GC()
	runtime.ReadMemStats(new(runtime.MemStats))
	recorder.Stop()
	trace.Stop()
	return out.Bytes()
})

func busy() {
	next, stop := iter.Pull(slices.Values([]int{1, 2, 3}))
	defer stop()
	var kept [][]*int
	for _, ok := next(); ok; _, ok = next() {
		kept = append(kept, make([]*int, 16<<10))
		os.Getwd()
		time.Sleep(time.Millisecond)
	}
	runtime.KeepAlive(kept)
}

func TestALiveTraceCountsItsGoroutinesAcrossGenerations(t *testing.T) {
	c := mustRead(t, liveTrace())
	var started int64
	for _, g := range c.Goroutines {
		if len(g.Stack) > 0 && g.Stack[0].Function == "sync.(*WaitGroup).Go" {
			started += g.Created
		}
	}
	if started != 90 || c.Totals.Of(metric.GCForced) != 1 || len(c.Limits) > 0 {
		t.Errorf("%d goroutines, %v forced cycles and the notes %q; want 90, 1 and none", started, c.Totals.Of(metric.GCForced), c.Limits)
	}
}

func TestCutTraceIsReadUpToTheCut(t *testing.T) {
	const endOfGeneration = 52 // the byte that ends each, from Go 1.26
	data := liveTrace()
	whole, partial := mustRead(t, data).Totals.Of(metric.TraceWall), 0
	for _, cut := range slices.Backward(cuts(len(data))) {
		c, err := Read(bytes.NewReader(data[:cut]))
		switch {
		case err != nil && !strings.Contains(err.Error(), "cut off"):
			t.Fatalf("cut at %d: %v", cut, err)
		case err != nil:
		case c.Totals.Of(metric.TraceWall) >= whole:
			t.Fatalf("cut at %d of %d: it covers all the time", cut, len(data))
		case len(c.Limits) == 0 && data[cut-1] != endOfGeneration, len(c.Limits) > 0 && !strings.Contains(c.Limits[0], "up to the damage"):
			t.Fatalf("cut at %d: limits = %q", cut, c.Limits)
		default:
			partial++
		}
	}
	if partial == 0 {
		t.Error("no cut left anything to read")
	}
}

func cuts(length int) (at []int) {
	for i := headerBytes; i < length; i += length/50 + 1 {
		at = append(at, i)
	}
	return append(at, length-1)
}

func TestRefusals(t *testing.T) {
	old := sample(t, "go1.21", "trace.out")
	for data, want := range map[string]string{
		"go 1.10 trace\x00\x00\x00":                       "1.11 and later",
		"go 1.99 trace\x00\x00\x00":                       "update gotoll",
		"go 1.26 trace\x00\x00\x00":                       "no events",
		string(old) + string(make([]byte, maxOldBytes)):   "over the limit of 32 MiB",
		string(old[:len(old)/2]):                          "Before Go 1.22",
		string(sample(t, "go1.22", "trace.out")[:10_000]): "within its first second",
	} {
		if _, err := Read(strings.NewReader(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.16q: %v, want %q", data, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, version := range []string{"go1.21", "go1.22", "go1.27"} {
		f.Add(sample(f, version, "trace.out"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		for name, v := range c.Totals {
			if !(v.Value >= 0) || math.IsInf(v.Value, 0) || v.Unit == metric.Ratio && v.Value > 1 {
				t.Errorf("%s = %v", name, v.Value)
			}
		}
	})
}
