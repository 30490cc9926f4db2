package diff

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// sites reads lines written as function:number:text.
func sites(text string) (all []*report.Site) {
	for word := range strings.FieldsSeq(text) {
		s, parts := &report.Site{Kind: report.LineSite}, strings.Split(word, ":")
		s.At = report.Location{Function: parts[0], File: "a.go", Source: parts[2]}
		fmt.Sscan(parts[1], &s.At.Line)
		all = append(all, s)
	}
	return all
}

func TestMatch(t *testing.T) {
	for _, c := range []struct{ name, old, now, want string }{
		{"moved", "f:10:a f:11:b", "f:30:b f:31:a", "10>31 11>30"},
		{"edited", "f:10:a f:12:b", "f:20:a f:23:c", "10>20 12>23"},
		{"added", "f:10:a", "f:10:b f:11:a", "0>10 10>11"},
		{"closure renumbered", "f.func1:10:a", "f.func2:15:a", "10>15"},
		{"same text twice", "f:10:a f:20:a", "f:19:a f:29:a", "10>19 20>29"},
		{"no text", "f:10: f:11: f:17:", "f:11: f:12: f:18:", "10>11 11>12 17>18"},
		{"unrelated", "f:10:a", "g:10:b", "0>10 10>0"},
	} {
		var got []string
		for _, pair := range match(sites(c.old), sites(c.now)) {
			var lines [2]int
			for i, s := range pair {
				if s != nil {
					lines[i] = s.At.Line
				}
			}
			got = append(got, fmt.Sprintf("%d>%d", lines[0], lines[1]))
		}
		slices.Sort(got)
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %v, want %s", c.name, got, c.want)
		}
	}
}

func TestBenchmarksCompareForEachOperation(t *testing.T) {
	subject := func(iterations, bytes int64) *report.Subject {
		s := &report.Subject{Metrics: metric.Set{}, Sites: sites("f:1:a")}
		s.Metrics.Count(metric.BenchIterations, iterations)
		s.Metrics.Count(metric.AllocBytes, bytes)
		s.Sites[0].Values, s.Sites[0].Basis = report.Values{metric.AllocBytes: float64(bytes)}, map[metric.Name]metric.Basis{metric.AllocBytes: metric.Sampled}
		return s
	}
	if c := Compare(subject(1000, 1e9), subject(3000, 3e9)); *c.Changes[metric.AllocBytes].Ratio != 1 || len(c.Lines) != 0 {
		t.Errorf("more iterations alone gave %+v", c)
	}
	if c := Compare(subject(1000, 1e9), subject(3000, 1e9)); len(c.Lines) != 1 {
		t.Errorf("a third of the bytes gave %+v", c)
	}
	if c := Compare(subject(1, 2e6), subject(1, 1e6)); len(c.Lines) != 0 {
		t.Errorf("a difference of two samples gave %+v", c.Lines)
	}
}

func TestUnknownSettingIsNoDifference(t *testing.T) {
	if got := otherSettings(&report.Subject{}, &report.Subject{GOMAXPROCS: 4, GOGC: "100"}); len(got) != 0 {
		t.Errorf("a base that tells no setting gave %q", got)
	}
	if got := otherSettings(&report.Subject{GOMAXPROCS: 2}, &report.Subject{GOMAXPROCS: 4}); len(got) != 1 {
		t.Errorf("2 Ps against 4 gave %q", got)
	}
}

func TestABaseWithoutCallStacksGivesNoLines(t *testing.T) {
	subject := func(bytes int64, lines string) *report.Subject {
		s := &report.Subject{Metrics: metric.Set{}, Sites: sites(lines)}
		s.Metrics.Count(metric.AllocBytes, bytes)
		for _, site := range s.Sites {
			site.Values, site.Basis = report.Values{metric.AllocBytes: float64(bytes)}, map[metric.Name]metric.Basis{metric.AllocBytes: metric.Sampled}
		}
		return s
	}
	recorded, logged, idle := subject(1e9, "f:1:a"), subject(1e9, ""), subject(100, "")
	if lines := slices.Concat(Compare(logged, recorded).Lines, Compare(recorded, logged).Lines); len(lines) != 0 {
		t.Errorf("a total without lines gave %+v", lines)
	}
	if lines := Compare(recorded, idle).Lines; len(lines) != 1 {
		t.Errorf("an end to allocation gave %+v", lines)
	}
}

// Were the work quadratic, each of these would take minutes.
func TestMatchManyLines(t *testing.T) {
	const n, moved = 50_000, 7
	for name, text := range map[string]func(line int) string{
		"no text":   func(int) string { return "" },
		"all alike": func(int) string { return "x" },
		"all apart": strconv.Itoa,
	} {
		var old, now []*report.Site
		for i := range n {
			at := report.Location{Function: "f", File: "a.go", Line: 10*i + i%3, Source: text(i)}
			old = append(old, &report.Site{At: at})
			at.Line += moved
			now = append(now, &report.Site{At: at})
		}
		wrong := func(pair [2]*report.Site) bool {
			return pair[0] == nil || pair[1] == nil || pair[1].At.Line != pair[0].At.Line+moved
		}
		if pairs := match(old, now); len(pairs) != n || slices.ContainsFunc(pairs, wrong) {
			t.Errorf("%s: %d pairs, or a wrong one among them", name, len(pairs))
		}
	}
}

func TestAttachSaysWhatIsNotCompared(t *testing.T) {
	benchmarks := func(names ...string) *report.Report {
		r := report.New(nil)
		for _, name := range names {
			r.Subjects = append(r.Subjects, &report.Subject{Name: name, Kind: model.Benchmark, Inputs: []model.Input{{Kind: model.BenchOutput}}})
		}
		return r
	}
	r := benchmarks("New", "Both")
	if matched := Attach(r, benchmarks("Gone", "Both")); matched != 1 {
		t.Errorf("%d matched, want 1", matched)
	}
	for i, want := range []string{`base has no subject of this name`, `rounds bytes and objects down.*Only in the base.*: Gone\.`} {
		if got := strings.Join(r.Subjects[i].Caveats, " "); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s: %s\nwant %s", r.Subjects[i].Name, got, want)
		}
	}
}
