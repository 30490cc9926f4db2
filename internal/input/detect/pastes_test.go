package detect

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

func paste(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func captures(t *testing.T, data []byte, want int) []*model.Capture {
	t.Helper()
	rec, err := piped(data)
	if err != nil || len(rec.Captures) != want {
		t.Fatalf("got %+v and %v, want %d captures", rec, err, want)
	}
	return rec.Captures
}

func TestBeforeAndAfterAreTwoResults(t *testing.T) {
	var got []string
	for _, c := range captures(t, paste(t, "before-and-after.txt"), 2) {
		n := c.Totals.Of(metric.BenchIterations)
		got = append(got, fmt.Sprintf("%s %.0f µs %v", c.Name, c.Totals.Of(metric.ProcessWall)/n*1e6, c.Totals.Of(metric.AllocObjects)/n))
	}
	expect(t, "results", got, []string{"BenchmarkRender-8 #1 120 µs 40", "BenchmarkRender-8 #2 12 µs 2"})
}

func TestAGoroutineProfileNeedsNoTitle(t *testing.T) {
	c := captures(t, paste(t, "goroutines-no-header.txt"), 1)[0]
	expect(t, "alive", c.Totals.Of(metric.GoroutineAlive), 3624.0)
	expect(t, "unread", c.Unread, model.UnreadStacks{})
	expect(t, "sites", len(c.Goroutines), 2)
}

func TestOnlyAWholeStackTellsWhereItStarted(t *testing.T) {
	deep := func(depth int) []byte {
		return edited(t, "go1.27/goroutine.pprof", func(p *profile.Profile) {
			s := p.Sample[0]
			hangs := s.Location[len(s.Location)-1]
			hangs.Line = hangs.Line[:1]
			s.Location, p.Sample = slices.Repeat([]*profile.Location{hangs}, depth), p.Sample[:1]
		})
	}
	for name, test := range map[string]struct {
		data     []byte
		unplaced int64
		unread   model.UnreadStacks
	}{
		"whole":                {paste(t, "goroutines-idle-connections.txt"), model.EntryOnly, model.UnreadStacks{Missing: 40}},
		"cut":                  {paste(t, "goroutines-cut-stack.txt"), model.StartUnknown, model.UnreadStacks{Missing: 40, Cut: 5190}},
		"deep":                 {deep(40), model.EntryOnly, model.UnreadStacks{}},
		"too deep":             {deep(128), model.StartUnknown, model.UnreadStacks{}},
		"too deep for Go 1.22": {deep(32), model.StartUnknown, model.UnreadStacks{}},
		"a dump that is cut":   {[]byte("goroutine 7 [select]:\nmain.f()\n\t/a/main.go:3 +0x1\n"), model.StartUnknown, model.UnreadStacks{Cut: 1}},
	} {
		c := captures(t, test.data, 1)[0]
		expect(t, name, c.Goroutines[0].Unplaced, test.unplaced)
		expect(t, name, c.Unread, test.unread)
	}
}

func TestACrashIsKeptBesideOtherData(t *testing.T) {
	crash := paste(t, "out-of-memory.txt")
	lone := crash[:bytes.Index(crash, []byte("goroutine 2 "))]
	for name, data := range map[string][]byte{
		"alone":                      crash,
		"one stack":                  lone,
		"one stack after a log":      slices.Concat(sample(t, "go1.27/gc.log"), lone),
		"one stack before a profile": slices.Concat(lone, sample(t, "go1.27/leak.txt")),
	} {
		got := captures(t, data, 1)[0].Crash
		if got == nil {
			t.Fatalf("%s: no crash", name)
		}
		if at, _ := got.Stack.Yours(); got.Kind != model.OutOfMemory || got.Bytes != 6<<30 || at.Position() != "main.go:36" {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestRefusalsNameWhatATextIs(t *testing.T) {
	const currentBenchstat = "goos: linux\npkg: example.com/shop\n" +
		"         │   old.txt   │              new.txt               │\n" +
		"         │   sec/op    │   sec/op     vs base               │\n" +
		"Render-8   120.0µ ± 2%   12.00µ ± 1%  -90.00% (p=0.002 n=6)\n"
	for text, want := range map[string]string{
		string(paste(t, "benchstat.txt")):                        "benchstat",
		currentBenchstat:                                         "benchstat",
		",B/op,CI,B/op,CI,vs base,P\n":                           "benchstat",
		"Alloc = 20 MiB TotalAlloc = 80 MiB":                     "runtime.MemStats",
		"go_goroutines 48211\n":                                  "Prometheus",
		"main.f()\n\t/a/main.go:3 +0x1\n":                        "part of a goroutine dump",
		"1: 64 [2: 128] @ 0x1\n#\t0x1\tmain.f+0x24\t/a.go:24\n":  "part of a heap profile",
		"gc 1 @0.022s 1%: 0.76+5.4+0.010 ms clock, 1.5+0/0.7>\n": "1 line of gctrace, none of them whole",
		"PASS\nok  \texample.com/a\t0.1s\n":                      "add -bench",
	} {
		if _, err := piped([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "GODEBUG") {
			t.Errorf("%.40q gives %v, want %q", text, err, want)
		}
	}
}

func TestABlockProfilesRecordsAreNotGoroutines(t *testing.T) {
	if rec, err := piped([]byte("123456 5 @ 0x2 0x3\n#\t0x1\tmain.f+0x24\t/a.go:24\n")); err == nil {
		t.Errorf("got %+v", rec.Captures[0])
	}
}

func TestTextIsDecodedByItsByteOrderMarkAlone(t *testing.T) {
	for i, test := range []struct {
		encoding   encoding.Encoding
		file, want string
	}{
		{unicode.UTF8BOM, "gc.log", ""},
		{unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "gc.log", ""},
		{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "gc.log", "UTF-16 with a byte order mark"},
		{utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), "gc.log", "UTF-16 with a byte order mark"},
		{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "trace.out", "saved as text"},
		{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "cpu.pprof", "saved as text"},
	} {
		data, _ := test.encoding.NewEncoder().Bytes(sample(t, "go1.27/"+test.file))
		rec, err := piped(data)
		if test.want == "" && (err != nil || len(rec.Captures[0].Cycles) != 6) || !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("case %d: %v, want %q", i, err, test.want)
		}
	}
}
