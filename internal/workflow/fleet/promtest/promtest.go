// Package promtest starts a real Prometheus on loopback, for fleet's tests and its benchmark.
package promtest

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// A Prometheus is an executable of the server.
type Prometheus struct {
	Path      string
	TakesOTLP bool // as version 3 does
}

// Find returns the server at a path, or of that name on PATH. Its error says how to get one.
// promtool must be on PATH too, in any version.
func Find(path string) (Prometheus, error) {
	p := Prometheus{Path: path}
	_, err := exec.LookPath("promtool")
	if err == nil {
		var help []byte
		help, err = exec.Command(path, "--help").CombinedOutput()
		p.TakesOTLP = bytes.Contains(help, []byte("web.enable-otlp-receiver"))
	}
	if err != nil {
		return p, fmt.Errorf("%w; `apt-get install prometheus` brings version 2, and docs/fleet.md says how to build 3", err)
	}
	return p, nil
}

// A Series is one series to backfill. Value takes the seconds since the first sample.
type Series struct {
	Name, Labels string // the labels as in an exposition, without braces
	Value        func(seconds float64) float64
	From, Until  time.Duration // outside which it has no samples; an Until of zero is the end
}

// Backfill writes samples, a step apart and up to end, into the storage of a server to be started in dir.
func Backfill(dir string, series []Series, end time.Time, span, step time.Duration) error {
	path := filepath.Join(dir, "samples.txt")
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer os.Remove(path)
	w := bufio.NewWriter(file)
	for _, s := range series {
		for at := s.From; at <= cmp.Or(s.Until, span); at += step {
			fmt.Fprintf(w, "%s{%s} %v %d\n", s.Name, s.Labels, s.Value(at.Seconds()), end.Add(at-span).Unix())
		}
	}
	fmt.Fprintln(w, "# EOF")
	if err := errors.Join(w.Flush(), file.Close()); err != nil {
		return err
	}
	promtool := exec.Command("promtool", "tsdb", "create-blocks-from", "openmetrics", path, filepath.Join(dir, "data"))
	if out, err := promtool.CombinedOutput(); err != nil {
		return fmt.Errorf("promtool: %w\n%s", err, out)
	}
	return nil
}

// Start starts a server that keeps its files in dir, and waits until it is ready.
func (p Prometheus) Start(dir, config string, flags ...string) (url string, stop func(), err error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	address, file := free.Addr().String(), filepath.Join(dir, "prometheus.yml")
	if err := errors.Join(free.Close(), os.WriteFile(file, []byte(config), 0o666)); err != nil {
		return "", nil, err
	}
	cmd := exec.Command(p.Path, append(flags, "--web.listen-address="+address, "--config.file="+file,
		"--storage.tsdb.path="+filepath.Join(dir, "data"), "--storage.tsdb.retention.time=100y", "--log.level=error")...)
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	url, stop = "http://"+address, func() {
		cmd.Process.Kill()
		cmd.Wait()
	}
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(50 * time.Millisecond) {
		if reply, err := http.Get(url + "/-/ready"); err == nil {
			reply.Body.Close()
			if reply.StatusCode == http.StatusOK {
				return url, stop, nil
			}
		}
	}
	stop()
	return "", nil, errors.New("prometheus was not ready in a minute")
}

// An Instance is a made-up Go process in a steady state, at GOGC=100. Sizes are MiB, and rates are for each second.
type Instance struct {
	Labels            string
	Live, Allocation  float64
	Cores, Goroutines float64
	GCCores           float64       // if not zero, it exports runtime/metrics
	Lifetime          float64       // if not zero, the seconds after which it restarts, again and again
	Limit             float64       // its GOMEMLIMIT, if it has one and exports runtime/metrics
	From, Until       time.Duration // when it is first scraped, and if not zero, last
}

// Series returns what client_golang would export of it.
func (in Instance) Series() (list []Series) {
	const mib = 1 << 20
	gauge := func(name string, value float64) {
		list = append(list, Series{name, in.Labels, func(float64) float64 { return value }, in.From, in.Until})
	}
	counter := func(name string, rate float64) {
		list = append(list, Series{name, in.Labels, func(seconds float64) float64 {
			if in.Lifetime == 0 {
				return rate * (seconds + 86400)
			}
			for seconds > in.Lifetime {
				seconds -= in.Lifetime
			}
			return rate * seconds
		}, in.From, in.Until})
	}
	counter("go_memstats_alloc_bytes_total", in.Allocation*mib)
	counter("go_gc_duration_seconds_count", in.Allocation/in.Live)
	counter("process_cpu_seconds_total", in.Cores)
	gauge("go_memstats_next_gc_bytes", 2*in.Live*mib)
	gauge("go_memstats_heap_alloc_bytes", 1.5*in.Live*mib)
	gauge("go_memstats_heap_objects", in.Live*mib/128)
	gauge("go_memstats_stack_inuse_bytes", in.Goroutines*8192)
	gauge("go_goroutines", in.Goroutines)
	gauge("process_resident_memory_bytes", (2*in.Live+20)*mib)
	if in.GCCores > 0 {
		counter("go_cpu_classes_gc_total_cpu_seconds_total", in.GCCores)
		gauge("go_gc_heap_live_bytes", in.Live*mib)
		gauge("go_gc_gogc_percent", 100)
		gauge("go_gc_gomemlimit_bytes", cmp.Or(in.Limit*mib, 1<<63))
	}
	return list
}
