// Package bench reads the results that `go test -bench` prints.
package bench

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
	"gotoll/internal/input/logtext"
)

// A Reader gathers the results in one file's lines. The zero value is ready.
//
// The testing package prints a benchmark's name before running it and the
// figures afterwards, so whatever the benchmark prints comes between the two.
// x/perf's benchfmt takes only lines that are whole.
type Reader struct {
	results map[key]*result
	order   []key

	pkg, goos, goarch string
	name              string // of the benchmark whose figures are awaited
	unread            int    // results that lack a name or a count
}

type key struct{ pkg, name string }

// A result sums the runs of one benchmark. Each sum is over its iterations.
type result struct {
	platform         string
	runs, withMemory int
	iterations       float64
	nanos            float64
	bytes, objects   float64
}

const mostBenchmarks = 100_000

// Words returns the words of which the lines that matter have one.
func (r *Reader) Words() []string { return []string{"Benchmark", "goos:", "goarch:", "pkg:", "s/op"} }

var (
	setting = regexp.MustCompile(`(?:^|[^\w])(goos|goarch|pkg): +([\w./~-]+)`)
	// As for a test, the word goes on with anything but a small letter.
	name = regexp.MustCompile(`(?:^|[^\w/.])(Benchmark(?:[^a-z\s]\S*)?)(?:\s|$)`)
	// ReportMetric takes any float, and its figures come before the allocation's.
	figures = regexp.MustCompile(`(?:^|\s)(\d{1,18})((?:\s+(?:-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|[-+]Inf|NaN) +[^\s\d"]\S*)+)`)
)

// Line reads a line. It wants no others than those with its Words.
func (r *Reader) Line(line logtext.Line) (wantsNext bool) {
	text := line.Text[:min(len(line.Text), longestLine)]
	if !bytes.Contains(text, []byte("Benchmark")) && !bytes.Contains(text, []byte("/op")) {
		r.readSetting(text)
		return false
	}
	at := name.FindSubmatchIndex(text)
	if at != nil {
		// The program's own words may hold a name too, but only a result's line has a tab or figures after it.
		if rest := text[at[3]:]; bytes.HasPrefix(bytes.TrimLeft(rest, " "), []byte("\t")) || figures.Match(rest) || r.name == "" {
			r.name, text = string(text[at[2]:at[3]]), rest
		}
	}
	if m := figures.FindSubmatch(text); m != nil && bytes.Contains(m[2], []byte(" ns/op")) {
		r.add(string(m[1]), strings.Fields(string(m[2])))
	}
	return false
}

const longestLine = 4 << 10

func (r *Reader) readSetting(text []byte) {
	if !bytes.Contains(text, []byte("goos:")) && !bytes.Contains(text, []byte("goarch:")) && !bytes.Contains(text, []byte("pkg:")) {
		return
	}
	if m := setting.FindSubmatch(text); m != nil {
		switch value := string(m[2]); string(m[1]) {
		case "goos":
			r.goos = value
		case "goarch":
			r.goarch = value
		default:
			r.pkg = value
		}
	}
}

func (r *Reader) add(count string, pairs []string) {
	k := key{r.pkg, r.name}
	r.name = ""
	n, _ := strconv.ParseFloat(count, 64)
	each := map[string]float64{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if v, err := strconv.ParseFloat(pairs[i], 64); err == nil && v >= 0 && v < 1e18 {
			each[strings.TrimRight(pairs[i+1], "`\"',;|*")] = v
		}
	}
	nanos, timed := each["ns/op"]
	if k.name == "" || n == 0 || !timed || r.results[k] == nil && len(r.order) == mostBenchmarks {
		r.unread++
		return
	}
	if r.results == nil {
		r.results = map[key]*result{}
	}
	if r.results[k] == nil {
		r.results[k], r.order = &result{}, append(r.order, k)
	}
	sum := r.results[k]
	if r.goos != "" && r.goarch != "" {
		sum.platform = r.goos + "/" + r.goarch
	}
	sum.runs, sum.iterations, sum.nanos = sum.runs+1, sum.iterations+n, sum.nanos+n*nanos
	size, sized := each["B/op"]
	if objects, ok := each["allocs/op"]; ok && sized {
		sum.withMemory, sum.bytes, sum.objects = sum.withMemory+1, sum.bytes+n*size, sum.objects+n*objects
	}
}

// Found reports whether there was any result.
func (r *Reader) Found() bool { return len(r.order) > 0 }

// A Timing is the mean of one benchmark's runs.
type Timing struct {
	Name       string
	Iterations int
	Seconds    float64 // for each operation
}

// Timings returns one for each benchmark, in the order in which they ran.
func (r *Reader) Timings() (all []Timing) {
	for _, k := range r.order {
		sum := r.results[k]
		all = append(all, Timing{k.name, int(sum.iterations) / sum.runs, sum.nanos / sum.iterations / 1e9})
	}
	return all
}

// Captures returns a capture for each benchmark, with its runs summed.
func (r *Reader) Captures(file string) (captures []*model.Capture) {
	for i, k := range r.order {
		sum := r.results[k]
		c := &model.Capture{End: new(model.End), Info: model.Info{
			Name: k.name, Kind: model.Benchmark, Package: k.pkg, Group: cmp.Or(k.pkg, file), Rank: i, Platform: sum.platform,
			Probes: []model.Probe{}, Totals: metric.Set{}, Inputs: []model.Input{{Kind: model.BenchOutput, Name: file}},
		}}
		c.Totals.Put(metric.BenchIterations, sum.iterations, metric.Counted)
		c.Totals.Put(metric.ProcessWall, sum.nanos/1e9, metric.Counted)
		if sum.withMemory == sum.runs {
			c.Totals.Put(metric.AllocBytes, math.Round(sum.bytes), metric.Counted)
			c.Totals.Put(metric.AllocObjects, math.Round(sum.objects), metric.Counted)
			c.Limits = []string{"go test rounds bytes and objects down for each operation. For the runtime's share and the lines, run `gotoll test -bench`."}
		} else {
			c.Limits = []string{"Without -benchmem, go test prints no allocation. For that, the runtime's share and the lines, run `gotoll test -bench`."}
		}
		if i == 0 && r.unread > 0 {
			c.Limits = append(c.Limits, "Left out for lack of a name or a count: "+unit.Counted(float64(r.unread), "result")+".")
		}
		captures = append(captures, c)
	}
	return captures
}
