package repeat

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/host/toolchain"
	"gotoll/internal/input/bench"
	"gotoll/internal/input/logtext"
	"gotoll/internal/measure/process"
)

// A Benchmark is one result that a test binary printed.
type Benchmark struct {
	bench.Timing
	// Metrics are totals over its iterations: the time of its timer and, if it had a
	// process to itself, that process's CPU time and peak memory.
	Metrics metric.Set
	// Package is as in its capture. Only a probed trial sets it.
	Package string

	place string // of its package
	stem  string // its name without GOMAXPROCS
	procs string // its GOMAXPROCS, if -cpu set that
}

// Without a -benchtime, a quick run finds each benchmark's speed in this time.
// Later runs share a total between the benchmarks, within bounds for each.
const (
	scoutTime                = "30ms"
	totalSeconds             = 0.4
	leastSeconds, maxSeconds = 0.03, 0.3
)

// place names a test binary's package in a way that holds for a copy of the tree.
func (t *Trial) place(p process.Program) string {
	place, _ := filepath.Rel(t.Dir, p.Dir)
	return place
}

func (t *Trial) benchtime() string {
	flags := slices.Concat(t.Toolchain.Flags, t.Flags)
	value, given := flags.Value("benchtime")
	if !given {
		value, _ = flags.Value("test.benchtime")
	}
	return value
}

// invocations returns the processes of one run. Pinned benchmarks have one
// each, as a process takes a single count of iterations.
func (t *Trial) invocations(work Work) (programs []process.Program) {
	for _, p := range t.programs {
		switch {
		case work.Census:
			programs = append(programs, t.censusRuns(p, work.benchmarks)...)
		case len(work.benchmarks) > 0:
			for _, b := range work.benchmarks {
				if b.place == t.place(p) {
					programs = append(programs, withFlags(p, b.flags()...))
				}
			}
		case work.Quick && p.IsTest && t.benchtime() == "":
			programs = append(programs, withFlags(p, "-test.benchtime="+scoutTime))
		default:
			programs = append(programs, p)
		}
	}
	return programs
}

// withFlags gives a test binary more. The last flag wins, and none is read after the test's first own word.
func withFlags(p process.Program, flags ...string) process.Program {
	at := slices.IndexFunc(p.Args, func(arg string) bool { return !strings.HasPrefix(arg, "-test.") })
	if at < 0 {
		at = len(p.Args)
	}
	p.Args = slices.Concat(p.Args[:at], flags, p.Args[at:])
	return p
}

// flags returns those that make a test binary run this benchmark alone, once, with its iterations.
func (b Benchmark) flags() []string {
	flags := []string{"-test.run=^$", "-test.count=1", "-test.bench=" + pattern(b.Name)}
	flags = append(flags, fmt.Sprintf("-test.benchtime=%dx", b.Iterations))
	if b.procs != "" {
		flags = append(flags, "-test.cpu="+b.procs)
	}
	return flags
}

var procsSuffix = regexp.MustCompile(`-\d+$`)

// pattern returns the -bench flag that picks one printed name, which may or may not end in GOMAXPROCS.
func pattern(name string) string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
		if suffix := procsSuffix.FindString(level); i == len(levels)-1 && suffix != "" {
			levels[i] = "^" + regexp.QuoteMeta(strings.TrimSuffix(level, suffix)) + "(" + suffix + ")?$"
		}
	}
	return strings.Join(levels, "/")
}

// results picks benchmarks' results out of one test binary's output, however much else it prints.
type results struct {
	reader bench.Reader
	line   []byte // the start of the one being written
}

func (r *results) Write(p []byte) (int, error) {
	const longest = 4 << 10
	for part := range bytes.Lines(p) {
		r.line = append(r.line, part[:min(len(part), longest-len(r.line))]...)
		if part[len(part)-1] == '\n' {
			r.reader.Line(logtext.Line{Text: r.line})
			r.line = r.line[:0]
		}
	}
	return len(p), nil
}

// benchmarks returns the results of a binary that had some arguments. A name ends
// in GOMAXPROCS unless that is 1, and may end in a number of its own, as size-10
// does. GOMAXPROCS is one of those that -cpu lists, or else the same for every name.
func (r *results) benchmarks(place string, args toolchain.Flags) (all []Benchmark) {
	timings := r.reader.Timings()
	list, _ := args.Value("test.cpu")
	cpus := strings.Fields(strings.ReplaceAll(list, ",", " "))
	for _, timing := range timings {
		b := Benchmark{Timing: timing, Metrics: metric.Set{}, place: place, stem: timing.Name}
		b.Metrics.Put(metric.ProcessWall, timing.Seconds*float64(timing.Iterations), metric.Counted)
		suffix := procsSuffix.FindString(timing.Name)
		number := strings.TrimPrefix(suffix, "-")
		lacksSuffix := func(other bench.Timing) bool { return !strings.HasSuffix(other.Name, suffix) }
		switch {
		case number != "1" && slices.Contains(cpus, number):
			b.stem, b.procs = strings.TrimSuffix(b.Name, suffix), number
		case len(cpus) > 0:
			b.procs = "1"
		case !slices.ContainsFunc(timings, lacksSuffix):
			b.stem = strings.TrimSuffix(b.Name, suffix)
		}
		all = append(all, b)
	}
	return all
}

// Label names a benchmark among those of several packages.
func (b Benchmark) Label() string {
	if b.place == "." || b.place == "" {
		return b.Name
	}
	return b.Name + " in " + filepath.ToSlash(b.place)
}

// In returns the same benchmark's result in another run, whose environment may have given it another GOMAXPROCS.
func (b Benchmark) In(o *Outcome) (found Benchmark, ok bool) {
	for _, other := range o.Benchmarks {
		switch {
		case other.place != b.place || other.procs != b.procs:
		case other.Name == b.Name:
			return other, true
		case !ok && (b.stem == other.stem || b.stem == other.Name || b.Name == other.stem):
			found, ok = other, true
		}
	}
	return found, ok
}

// commonBenchmarks returns those that both runs have, each with the speed and iterations of the slower.
func commonBenchmarks(one, other *Outcome) (common []Benchmark) {
	for _, b := range one.Benchmarks {
		if twin, ok := b.In(other); ok {
			b.Iterations = min(b.Iterations, twin.Iterations)
			b.Seconds = max(b.Seconds, twin.Seconds)
			common = append(common, b)
		}
	}
	return common
}

// WithBenchmarks returns work that runs only some benchmarks, each for a fixed number of iterations.
func (t *Trial) WithBenchmarks(work Work, benchmarks []Benchmark) Work {
	work.benchmarks = slices.Clone(benchmarks)
	if t.benchtime() == "" {
		each := min(max(totalSeconds/float64(len(benchmarks)), leastSeconds), maxSeconds)
		for i, b := range benchmarks {
			work.benchmarks[i].Iterations = int(min(math.Ceil(each/b.Seconds), 1e9))
		}
	}
	return work
}

// timed returns the seconds for which benchmarks' timers ran.
func timed(benchmarks []Benchmark) (seconds float64) {
	for _, b := range benchmarks {
		seconds += b.Metrics.Of(metric.ProcessWall)
	}
	return seconds
}
