// Package bench turns the results that `go test -bench` prints into a capture
// for each benchmark. Package detect feeds it lines, as does measure/repeat.
package bench

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"gotoll/internal/input/limit"
	"gotoll/internal/input/logtext"
)

// A Reader gathers the results in one file's lines. The zero value is ready.
//
// The testing package prints a benchmark's name before running it and the
// figures afterwards, so whatever the benchmark prints comes between the two.
// x/perf's benchfmt takes only lines that are whole.
type Reader struct {
	benchmarks map[key]*benchmark
	order      []*benchmark
	results    int // of them all

	pkg, goos, goarch string
	name              string     // of the benchmark whose figures are awaited
	unread            int        // results that lack a name or a count
	previous          *benchmark // that of the last result, until something parts it from the next
	justAfterResult   bool
}

// A key tells benchmarks apart.
type key struct{ pkg, name string }

// A benchmark has a result for each place in the file where it appears. The
// runs that -count repeats stand together, and make one.
type benchmark struct {
	key
	results []result
}

// A result sums some runs of one benchmark. Each sum is over their iterations.
type result struct {
	platform         string
	runs, withMemory int
	iterations       float64
	nanos            float64
	bytes, objects   float64
	fastest, slowest float64 // ns for each operation
}

func (r *result) add(other result) {
	if r.runs == 0 {
		r.fastest = other.fastest
	}
	r.platform = cmp.Or(other.platform, r.platform)
	r.runs += other.runs
	r.withMemory += other.withMemory
	r.iterations += other.iterations
	r.nanos += other.nanos
	r.bytes += other.bytes
	r.objects += other.objects
	r.fastest = min(r.fastest, other.fastest)
	r.slowest = max(r.slowest, other.slowest)
}

func (b *benchmark) sum() (all result) {
	for _, r := range b.results {
		all.add(r)
	}
	return all
}

// Keywords returns the words of which the lines that matter have one.
func Keywords() []string { return []string{"Benchmark", "goos:", "goarch:", "pkg:", "s/op"} }

var (
	setting = regexp.MustCompile(`(?:^|[^\w])(goos|goarch|pkg): +([\w./~-]+)`)
	// ReportMetric takes any float, and its figures come before the allocation's.
	figures = regexp.MustCompile(`(?:^|\s)(\d{1,18})((?:\s+(?:-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|[-+]Inf|NaN) +[^\s\d"]\S*)+)`)
)

const longestLine = 4 << 10

// Line reads a line, and reports whether the next is wanted whatever its words.
func (r *Reader) Line(line logtext.Line) (wantsNext bool) {
	text := line.Text[:min(len(line.Text), longestLine)]
	justAfterResult := r.justAfterResult
	r.justAfterResult = false
	timed := bytes.Contains(text, []byte(" ns/op"))
	name, rest := cutName(text)
	if name == nil && !timed {
		// A blank line or a label such as "After:" parts two results. A line that a benchmark logs has digits.
		if r.readSetting(text) || justAfterResult && !bytes.ContainsAny(text, "0123456789") {
			r.previous = nil
		}
		return false
	}
	if name != nil {
		// The program's own words may hold a name too, but only a result's line has a tab or figures after it.
		if r.name == "" || bytes.HasPrefix(bytes.TrimLeft(rest, " "), []byte("\t")) || timed && figures.Match(rest) {
			r.name = string(name)
			text = rest
		}
	}
	if !timed {
		return false
	}
	if m := figures.FindSubmatch(text); m != nil && bytes.Contains(m[2], []byte(" ns/op")) {
		r.addRun(string(m[1]), strings.Fields(string(m[2])))
		r.justAfterResult = true
	}
	return r.justAfterResult
}

// cutName returns the first benchmark's name in a line, or nil, and the text after it.
func cutName(text []byte) (name, rest []byte) {
	const word = "Benchmark"
	isLower := func(c byte) bool { return c >= 'a' && c <= 'z' }
	inWord := func(c byte) bool { return isLower(c|' ') || c >= '0' && c <= '9' || c == '_' || c == '/' || c == '.' }
	for at := 0; ; at += len(word) {
		i := bytes.Index(text[at:], []byte(word))
		if i < 0 {
			return nil, nil
		}
		at += i
		// As for a test, the word goes on with anything but a small letter.
		if next := at + len(word); at > 0 && inWord(text[at-1]) || next < len(text) && isLower(text[next]) {
			continue
		}
		if end := bytes.IndexAny(text[at:], " \t\r\n\f"); end >= 0 {
			return text[at : at+end], text[at+end:]
		}
		return text[at:], nil
	}
}

// readSetting reports whether a line is one of those that go test prints before a package's results.
func (r *Reader) readSetting(text []byte) bool {
	if !bytes.Contains(text, []byte("goos: ")) && !bytes.Contains(text, []byte("goarch: ")) && !bytes.Contains(text, []byte("pkg: ")) {
		return false
	}
	m := setting.FindSubmatch(text)
	if m == nil {
		return false
	}
	switch value := string(m[2]); string(m[1]) {
	case "goos":
		r.goos = value
	case "goarch":
		r.goarch = value
	default:
		r.pkg = value
	}
	return true
}

// addRun takes the count of iterations of one run, and its values and units in turn.
func (r *Reader) addRun(count string, pairs []string) {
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
	if k.name == "" || n == 0 || !timed || r.Err() != nil {
		r.unread++
		return
	}
	run := result{runs: 1, iterations: n, nanos: n * nanos, fastest: nanos, slowest: nanos}
	if r.goos != "" && r.goarch != "" {
		run.platform = r.goos + "/" + r.goarch
	}
	size, sized := each["B/op"]
	if objects, ok := each["allocs/op"]; ok && sized {
		run.withMemory = 1
		run.bytes = n * size
		run.objects = n * objects
	}

	b := r.benchmarks[k]
	if b == nil {
		if r.benchmarks == nil {
			r.benchmarks = map[key]*benchmark{}
		}
		b = &benchmark{key: k}
		r.benchmarks[k] = b
		r.order = append(r.order, b)
	}
	if b != r.previous {
		b.results = append(b.results, result{})
		r.results++
	}
	b.results[len(b.results)-1].add(run)
	r.previous = b
}

// Found reports whether there was any result.
func (r *Reader) Found() bool { return len(r.order) > 0 }

// Err returns the error for output that is past a limit. No more lines need then be read.
func (r *Reader) Err() error {
	const maxResults = 50 * limit.MaxCaptures // a loop around go test gives each benchmark many
	if len(r.order) > limit.MaxCaptures || r.results > maxResults {
		return limit.ErrCaptures
	}
	return nil
}

// A Timing is the mean of one benchmark's runs.
type Timing struct {
	Name       string
	Iterations int
	Seconds    float64 // for each operation
}

// Timings returns one for each benchmark, in the order in which they ran.
func (r *Reader) Timings() (all []Timing) {
	for _, b := range r.order {
		sum := b.sum()
		all = append(all, Timing{b.name, int(sum.iterations) / sum.runs, sum.nanos / sum.iterations / 1e9})
	}
	return all
}
