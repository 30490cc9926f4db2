package dump

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

func read(t *testing.T, text string) []*model.Capture {
	t.Helper()
	captures, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return captures
}

func sample(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// tally counts goroutines by "go statement, innermost line, state and marks".
func tally(c *model.Capture) map[string]int64 {
	counts := map[string]int64{}
	for _, s := range c.Sightings {
		site := c.Goroutines[s.Go-1]
		if site.Owner == "" {
			counts[fmt.Sprint(site.Stack[0].Position(), " ", s.Stack[0].Position(), " ", s.State)] += s.Count
		}
	}
	for _, name := range []metric.Name{metric.GoroutineAlive, metric.GoroutineLocked, metric.GoroutineLeaked} {
		if n := int64(c.Totals.Of(name)); n > 0 {
			counts[string(name)] = n
		}
	}
	return counts
}

// Each sample is of one program: three goroutines from line 24, a locked one from 26, one with labels from 27, and main.
func TestSamples(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no samples")
	}
	for _, file := range files {
		captures := read(t, sample(t, filepath.Base(file)))
		if len(captures) != 1 {
			t.Fatalf("%s: %d captures", file, len(captures))
		}
		c, byLine := captures[0], map[int]int64{}
		for _, g := range c.Goroutines {
			if g.Owner == "" {
				byLine[g.Stack[0].Line] += g.Alive
			}
		}
		if diff := cmp.Diff(map[int]int64{24: 3, 26: 1, 27: 1}, byLine); diff != "" {
			t.Errorf("%s: %s", file, diff)
		}
		if c.Totals.Of(metric.GoroutineAlive) != 6 || c.Totals.Of(metric.GoroutineLocked) != 1 {
			t.Errorf("%s: %v, want 6 alive and 1 locked", file, c.Totals)
		}
		if leaked, ok := c.Totals[metric.GoroutineLeaked]; ok != strings.Contains(file, "leak") || ok && leaked.Value != 3 {
			t.Errorf("%s: leaked = %v, %v", file, leaked.Value, ok)
		}
		if twice := strings.Contains(file, "minutes"); twice != (len(c.Limits) > 0) || twice && c.Sightings[1].Minutes != 1 {
			t.Errorf("%s: limits = %q", file, c.Limits)
		}
	}
}

// generate returns a dump in one of the runtime's forms, and its tally.
func generate(random *rand.Rand) (lines []string, want map[string]int64) {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	root, crash := pick("/app", "C:/Program Files/app", "example.com/app", "/home/a b/app"), random.IntN(3) == 0
	block := func(id int, state, labels string, frames ...string) {
		registers, pointers := "", ""
		if crash {
			registers, pointers = " gp=0xc000002380 m=nil", " fp=0xc00004e7e0 sp=0xc00004e7c8 pc=0x4e1a24"
		}
		lines = append(lines, fmt.Sprintf("goroutine %d%s [%s%s:", id, registers, state, labels))
		for i := 0; i < len(frames); i += 2 {
			lines = append(lines, frames[i], "\t"+frames[i+1]+pick("", " +0x1d", " +0x1d"+pointers))
		}
		lines = append(lines, "")
	}
	block(1, "running", "]", "main.main()", root+"/main.go:9")
	want = map[string]int64{string(metric.GoroutineAlive): 1}
	if crash {
		block(2, "GC sweep wait", "]", "runtime.bgsweep(0xc000070000)", "runtime/mgcsweep.go:279", "created by runtime.gcenable in goroutine 1", "runtime/mgc.go:212")
	}
	for _, id := range random.Perm(1 + random.IntN(40)) {
		statement, at := fmt.Sprintf("%s/serve.go:%d", root, 10+random.IntN(3)), fmt.Sprintf("%s/work.go:%d", root, 50+random.IntN(2))
		state := pick("chan receive", "select", "IO wait", "sync.Mutex.Lock", "chan send (nil chan)", "runnable")
		want[statement+" "+at+" "+state]++
		want[string(metric.GoroutineAlive)]++
		if random.IntN(9) == 0 {
			state += " (leaked)"
			want[string(metric.GoroutineLeaked)]++
		}
		if state += pick("", ", 12 minutes"); random.IntN(5) == 0 {
			state += ", locked to thread"
			want[string(metric.GoroutineLocked)]++
		}
		block(id+3, state, pick("]", "]", `] {job: "a, b]", shard: 7}`, ` labels:{"job": "locked to thread]"}]`),
			pick("main.(*queue[...]).take(0xc000012345, {0x1?, 0x2}, _)", "example.com/app/yaml%2ev3.parse(...)"), at,
			"main.serve.func1()", root+"/serve.go:30",
			"created by main.serve"+pick("", " in goroutine 1"), statement)
	}
	return lines, want
}

func each(lines []string, wrap func(i int, line string) string) string {
	var b strings.Builder
	for i, line := range lines {
		b.WriteString(wrap(i, line))
	}
	return b.String()
}

func quoted(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

var wrappers = map[string]func(lines []string) string{
	"plain":  func(l []string) string { return strings.Join(l, "\n") },
	"padded": func(l []string) string { return strings.Join(l, "   \n") },
	"CRLF":   func(l []string) string { return strings.Join(l, "\r\n") },
	"mail":   func(l []string) string { return "> " + strings.ReplaceAll(strings.Join(l, "\n> "), "\t", "    ") },
	"pasted into one line": func(l []string) string {
		return "It hangs: " + strings.Join(slices.DeleteFunc(slices.Clone(l), func(s string) bool { return s == "" }), " ")
	},
	"one JSON field": func(l []string) string { return `{"level":"error","stack":` + quoted(strings.Join(l, "\n")) + "}\n" },
	"logfmt":         func(l []string) string { return "level=error stack=" + quoted(strings.Join(l, "\n")) + "\n" },
	"docker": func(l []string) string {
		return each(l, func(_ int, s string) string { return `{"log":` + quoted(s+"\n") + `,"stream":"stderr"}` + "\n" })
	},
	"CRI": func(l []string) string {
		return each(l, func(i int, s string) string { return fmt.Sprintf("2026-03-09T10:00:00.%09dZ stderr F %s\n", i, s) })
	},
	"rsyslog without blank lines": func(l []string) string {
		return each(l, func(i int, s string) string {
			if s == "" {
				return ""
			}
			return fmt.Sprintf("Mar  9 10:00:%02d web1 app[42]: %s\n", i%60, strings.ReplaceAll(s, "\t", "#011"))
		})
	},
	"an id on each line": func(l []string) string {
		return each(l, func(i int, s string) string { return fmt.Sprintf("event-%x\t%s\n", i*7919+0xabcdef, s) })
	},
	"among the program's lines": func(l []string) string {
		return each(l, func(i int, s string) string {
			return s + "\n" + strings.Repeat("2026/03/09 10:00:00 server.go:88: served in goroutine 7 (ok)\n", i%7/6)
		})
	},
}

func TestGeneratedDumpsReadBack(t *testing.T) {
	for seed := range uint64(8) {
		lines, want := generate(rand.New(rand.NewPCG(seed, 0)))
		for name, wrap := range wrappers {
			captures := read(t, wrap(lines))
			if len(captures) != 1 || len(captures[0].Limits) > 0 {
				t.Fatalf("seed %d, %s: %d captures: %+v", seed, name, len(captures), captures)
			}
			if diff := cmp.Diff(want, tally(captures[0])); diff != "" {
				t.Fatalf("seed %d, %s: %s", seed, name, diff)
			}
		}
	}
}

func TestProcessesThatDumpAtOnceStayApart(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 1))
		var text strings.Builder
		var lines [2][]string
		want := map[string]map[string]int64{}
		names := []string{"api-1", "worker-1"}
		for i, name := range names {
			lines[i], want[name] = generate(random)
		}
		for len(lines[0])+len(lines[1]) > 0 {
			if i := random.IntN(2); len(lines[i]) > 0 {
				fmt.Fprintf(&text, "%-9s | %s\n", names[i], lines[i][0])
				lines[i] = lines[i][1:]
			}
		}
		got := map[string]map[string]int64{}
		for _, c := range read(t, text.String()) {
			got[c.Name] = tally(c)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

func TestWhatADumpLacksIsSaid(t *testing.T) {
	dump := sample(t, "go1.27-debug2.txt")
	reversed := strings.Split(dump, "\n")
	slices.Reverse(reversed)
	lone := func(id int) string {
		return fmt.Sprintf("http: panic serving\ngoroutine %d [running]:\nmain.handle()\n\t/app/main.go:5 +0x1d\ncreated by main.serve\n\t/app/main.go:9 +0x1d\n", id)
	}
	asHandler := func(id string) string { return strings.Replace(dump, "goroutine 1 [", "goroutine "+id+" [", 1) }
	listing, _ := os.ReadFile("../../fixture/testdata/go1.27/goroutine.txt")
	for name, test := range map[string]struct {
		text, limit string
		alive       float64
	}{
		"cut short":              {dump[:strings.LastIndex(dump, "created by")], "break off", 6},
		"newest first":           {strings.Join(reversed, "\n"), "tac", 6},
		"recovered panics":       {lone(70) + lone(80) + lone(90), "one goroutine", 0},
		"panics after a dump":    {dump + lone(70) + lone(80), "", 6},
		"two dumps run together": {asHandler("70") + asHandler("80"), "from 6 in the first to 6", 6},
		"a profile cut short":    {string(listing[:strings.Index(string(listing), "\n3 @")]), "4 of its 11", 11},
	} {
		captures := read(t, test.text)
		if len(captures) != 1 {
			t.Fatalf("%s: %d captures", name, len(captures))
		}
		limits := strings.Join(captures[0].Limits, " ")
		if alive := captures[0].Totals.Of(metric.GoroutineAlive); alive != test.alive || !strings.Contains(limits, test.limit) || test.limit == "" && limits != "" {
			t.Errorf("%s: %v alive, %q; want %v, %q", name, alive, limits, test.alive, test.limit)
		}
	}
}

func TestGeneratedListingsReadBack(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 2))
		goroutines, heap := []string{""}, []string{"heap profile: 0: 0 [0: 0] @ heap/2"} // every object was sampled
		want, total := map[int]int64{}, int64(0)
		for line := range 1 + random.IntN(20) {
			n := 1 + random.Int64N(5000)
			frame := fmt.Sprintf("#\t0x4e1a24\tmain.(*T).work%d+0x24\t\t/my app/main.go:%d", line, line+1)
			goroutines = append(goroutines, fmt.Sprintf("%d @ 0x47d8aa 0x41512e", n), `# labels: {"job":"1 @ 0x"}`, frame, "")
			heap = append(heap, fmt.Sprintf("0: 0 [%d: %d] @ 0x47d8aa", n, n*64), frame, "")
			want[line+1], total = n, total+n
		}
		goroutines[0], heap = fmt.Sprint("goroutine profile: total ", total), append(heap, "# TotalAlloc = 123")
		for name, wrap := range wrappers {
			if strings.Contains(name, "one line") || name == "logfmt" {
				continue // only a dump is put together again
			}
			g, h := read(t, wrap(goroutines))[0], read(t, wrap(heap))[0]
			alive, objects := map[int]int64{}, map[int]int64{}
			for _, s := range g.Goroutines {
				alive[s.Stack[0].Line] = s.Alive
			}
			for _, a := range h.Allocs {
				objects[a.Stack[0].Line] = a.Objects
			}
			if diff := cmp.Diff(want, alive) + cmp.Diff(want, objects); diff != "" || h.Totals.Of(metric.AllocBytes) != 123 || h.Allocs[0].Stack[0].File != "/my app/main.go" {
				t.Fatalf("seed %d, %s: %v\n%s", seed, name, h.Totals, diff)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample(f, "go1.27-debug2.txt"))
	f.Add(sample(f, "crashes/nested.txt"))
	f.Add("fatal error: out of memory goroutine 1 [running]: runtime.mallocgc(0x10, 0x0) malloc.go:1 +0x1")
	f.Add("7 @ 0x2 0x3 0x4\n#\t0x1\tmain.f+0x24\t/a.go:24\n")
	f.Add("a | goroutine 0 gp=0x1 m=0 [idle]:\nb | goroutine 2 [select, 3 minutes]: main.f() /a.go:1 +0x1 created by main.g /a.go:2")
	f.Add("goroutineleak profile: total 7\n7 @ 0x1\n#\t0x1\tmain.f+0x24\t/a.go:24\n")
	f.Add("heap profile: 1: 2 [3: 4] @ heap/1048576\n1: 64 [2: 128] @ 0x1\n#\t0x1\tmain.f+0x24\t/a.go:24\n# TotalAlloc = 5\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range read(t, text) {
			var alive int64
			for _, g := range c.Goroutines {
				alive += g.Alive
			}
			for name, v := range c.Totals {
				if !(v.Value >= 0) || name == metric.GoroutineAlive && v.Value != float64(alive) {
					t.Errorf("%s = %v, with %d alive at the sites", name, v.Value, alive)
				}
			}
		}
	})
}
