package detect

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/pprof/profile"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/core/report"
	"gotoll/internal/input/recording"
)

// The samples are of the fixture program specimen, whose lines these are.
const (
	startsEarly   = "main.go:23"
	startsHanging = "main.go:29"
	startsWorkers = "main.go:35"
	earlyWaits    = "main.go:67"
	allocates     = "work/work.go:17"
	hangs         = "work/work.go:24"
)

var versions = []string{"go1.11", "go1.21", "go1.27"}

func sample(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("../../fixture/testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func subjects(t *testing.T, files ...string) []*report.Subject {
	t.Helper()
	for i, file := range files {
		if !filepath.IsAbs(file) {
			files[i] = filepath.Join("../../fixture/testdata", file)
		}
	}
	dir, _ := filepath.Abs("../../fixture/testdata/specimen")
	rec, _, err := Load(files, Options{Workspace: origin.Workspace{Dir: dir, Modules: []origin.Module{{Path: "example.com/specimen", Dir: dir}}}})
	if err != nil {
		t.Fatal(err)
	}
	return bill.Report(rec).Subjects
}

func subject(t *testing.T, files ...string) *report.Subject {
	t.Helper()
	all := subjects(t, files...)
	if len(all) != 1 {
		t.Fatalf("%s gave %d subjects", files, len(all))
	}
	return all[0]
}

func piped(data []byte) (*model.Recording, error) {
	rec, _, err := Load([]string{"-"}, Options{Stdin: bytes.NewReader(data)})
	return rec, err
}

func temporary(t *testing.T, data []byte) string {
	name := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(name, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

// values gives a metric of each site of a kind that has it, by the user's line.
func values(s *report.Subject, kind report.SiteKind, name metric.Name) map[string]float64 {
	byLine := map[string]float64{}
	for _, site := range s.SitesOf(kind) {
		if site.Name == "" && site.Values[name] > 0 {
			byLine[site.Owner().Position()] += site.Values[name]
		}
	}
	return byLine
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s: %s", what, diff)
	}
}

func absent(t *testing.T, s *report.Subject, names ...metric.Name) {
	t.Helper()
	for _, name := range names {
		atSite := false
		for _, site := range s.Sites {
			_, has := site.Values[name]
			atSite = atSite || has
		}
		if s.Metrics.Has(name) || atSite {
			t.Errorf("%s has %s, which its inputs cannot give", s.Name, name)
		}
	}
}

func TestCPUProfiles(t *testing.T) {
	for _, version := range versions {
		s := subject(t, version+"/cpu.pprof")
		p, _ := profile.ParseData(sample(t, version+"/cpu.pprof"))
		var samples float64
		for _, s := range p.Sample {
			samples += float64(s.Value[0])
		}
		expect(t, version, s.Metrics.Of(metric.CPUSamples), samples)
		// The specimen does nothing but allocate.
		if share := s.Metrics.Of(metric.TollShare); share < 0.8 || s.Metrics.Of(metric.TollOther) > 0.05*s.Metrics.Of(metric.ProcessCPU) || s.Sites[0].At.Position() != allocates {
			t.Errorf("%s: the runtime took %v, with %v unclassified, and most at %s", version, share, s.Metrics.Of(metric.TollOther), s.Sites[0].At.Position())
		}
		if s.Name != "specimen" || s.Metrics[metric.ProcessCPU].Basis != metric.Sampled || s.Metrics.Has(metric.TollGCIdle) != (version == "go1.27") {
			t.Errorf("%s: %s, %v", version, s.Name, s.Metrics)
		}
		absent(t, s, metric.AllocBytes, metric.GCCycles, metric.GoroutineAlive, metric.StackGrowths, metric.PoolGets)
	}
}

func TestHeapProfiles(t *testing.T) {
	for _, file := range []string{"go1.11/heap.pprof", "go1.11/heap.txt", "go1.21/heap.pprof", "go1.27/heap.pprof", "go1.27/heap.txt"} {
		s := subject(t, file)
		top := s.SitesOf(report.AllocSite)[0]
		objects, size := top.Values[metric.AllocObjects], top.Values[metric.AllocBytes]
		off := math.Abs(objects-5000) / objects * size
		if strings.HasPrefix(file, "go1.11") {
			off = math.Abs(objects-2576) * size // that runtime's samples fall short, and `go tool pprof` reads them so too
		}
		if top.At.Position() != allocates || off > 1.5*top.Margins[metric.AllocBytes] || top.Margins[metric.AllocBytes] > size/10 || top.Values[metric.AllocLiveObjects] > 500 {
			t.Errorf("%s: %+v, want 5,000 objects at %s, of which 250 are live", file, top, allocates)
		}
		if counted := s.Metrics[metric.AllocBytes].Basis == metric.Counted; counted != strings.HasSuffix(file, ".txt") {
			t.Errorf("%s: alloc.bytes = %+v; only the text form has the runtime's count", file, s.Metrics[metric.AllocBytes])
		}
		absent(t, s, metric.ProcessCPU, metric.ProcessWall, metric.GCPauseTotal)
	}
}

func TestGoroutinesInEveryForm(t *testing.T) {
	for _, version := range versions {
		for file, want := range map[string]map[string]float64{
			"dump.txt":        {startsEarly: 3, startsHanging: 7},
			"goroutine.txt":   {earlyWaits: 3, hangs: 7},
			"goroutine.pprof": {earlyWaits: 3, hangs: 7},
		} {
			s := subject(t, version+"/"+file)
			expect(t, version+file, values(s, report.GoroutineSite, metric.GoroutineAlive), want)
			expect(t, version+file, s.Metrics.Of(metric.GoroutineAlive), 11.0)
			expect(t, version+file, s.Sites[0].States[0].Yours.Position(), hangs)
			expect(t, version+file, s.Sites[0].Unplaced, file != "dump.txt")
			absent(t, s, metric.GoroutineCreated, metric.GoroutinePeak, metric.GoroutineBytes, metric.GoroutineLeaked, metric.SchedSwitches)
		}
		s := subject(t, version+"/trace.out")
		expect(t, version, values(s, report.GoroutineSite, metric.GoroutineCreated), map[string]float64{startsHanging: 7, startsWorkers: 20})
		expect(t, version, values(s, report.GoroutineSite, metric.GoroutinePeak)[startsWorkers], 20.0)
		expect(t, version, s.Metrics.Of(metric.GoroutineCreated), 27.0)
		absent(t, s, metric.GoroutineBytes, metric.SchedHandoffs, metric.StackSizeStart, metric.TollShare)
	}
	for _, file := range []string{"go1.27/leak.pprof", "go1.27/leak.txt"} {
		s := subject(t, file)
		expect(t, file, values(s, report.GoroutineSite, metric.GoroutineLeaked), map[string]float64{hangs: 7})
		expect(t, file, s.Metrics.Has(metric.GoroutineAlive), false)
	}
}

func TestFilesOfOneProcessMakeOneSubject(t *testing.T) {
	files, _ := filepath.Glob("../../fixture/testdata/go1.27/[^b]*")
	for i := range files {
		files[i] = strings.TrimPrefix(files[i], "../../fixture/testdata/")
	}
	for range 2 {
		slices.Reverse(files)
		s := subject(t, append(slices.Clone(files), files[0])...)
		expect(t, "alive", values(s, report.GoroutineSite, metric.GoroutineAlive), map[string]float64{startsEarly: 3, startsHanging: 7})
		expect(t, "leaked", values(s, report.GoroutineSite, metric.GoroutineLeaked), map[string]float64{startsHanging: 7})
		expect(t, "created", s.Metrics.Of(metric.GoroutineCreated), 27.0)
		expect(t, "samples", s.Metrics.Of(metric.CPUSamples), subject(t, "go1.27/cpu.pprof").Metrics.Of(metric.CPUSamples))
		expect(t, "pauses", s.Metrics.Of(metric.GCPauseTotal), subject(t, "go1.27/gc.log").Metrics.Of(metric.GCPauseTotal))
		if objects := values(s, report.AllocSite, metric.AllocObjects)[allocates]; objects < 4500 || objects > 5500 {
			t.Errorf("%v objects, want the 5,000 that each of the two heap profiles has", objects)
		}
		if caveats := strings.Join(s.Caveats, " "); s.Metrics.Has(metric.ProcessWall) || !strings.Contains(caveats, "different times") || !strings.Contains(caveats, "Not used") {
			t.Errorf("process.wall = %v; caveats = %q", s.Metrics[metric.ProcessWall], s.Caveats)
		}
	}
}

func TestFilesOfOtherProcessesStayApart(t *testing.T) {
	for _, files := range [][]string{
		{"go1.11/cpu.pprof", "go1.27/heap.pprof"}, {"go1.11/dump.txt", "go1.27/heap.pprof"}, {"go1.21/trace.out", "go1.27/trace.out"},
	} {
		expect(t, fmt.Sprint(files), len(subjects(t, files...)), 2)
	}
}

func TestRecordingsDoNotShowEachOthersLines(t *testing.T) {
	facts := new(model.Facts)
	var names []string
	for _, sources := range []map[string]*model.Source{
		{"main.go:1": {Text: "old"}, "main.go:2": {Text: "same", Facts: facts}},
		{"main.go:1": {Text: "new"}, "main.go:2": {Text: "same"}, "main.go:3": {Text: "only"}},
		{"main.go:1": {Text: "new"}, "main.go:2": nil},
	} {
		dir, err := recording.Create(t.TempDir(), nil)
		if err != nil || dir.Add(model.NewCapture(model.Log)) != nil || dir.SetSources(sources) != nil {
			t.Fatal("cannot write a recording", err)
		}
		names = append(names, string(dir))
	}
	rec, _, err := Load(names, Options{})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "sources", rec.Sources, map[string]*model.Source{"main.go:2": {Text: "same", Facts: facts}, "main.go:3": {Text: "only"}})
	if limits := strings.Join(rec.Captures[0].Limits, " "); !strings.Contains(limits, "differ at 1 line") {
		t.Errorf("the notes are %q", limits)
	}
}

// edited returns a sample profile after a change.
func edited(t *testing.T, name string, change func(*profile.Profile)) []byte {
	p, err := profile.ParseData(sample(t, name))
	if err != nil {
		t.Fatal(err)
	}
	change(p)
	var out bytes.Buffer
	p.Write(&out)
	return out.Bytes()
}

func TestCPUProfilesAddUp(t *testing.T) {
	later := edited(t, "go1.27/cpu.pprof", func(p *profile.Profile) { p.TimeNanos += p.DurationNanos })
	one, two := subject(t, "go1.27/cpu.pprof"), subject(t, "go1.27/cpu.pprof", temporary(t, later), temporary(t, later))
	for _, name := range []metric.Name{metric.CPUSamples, metric.ProcessWall} {
		expect(t, string(name), two.Metrics.Of(name), 2*one.Metrics.Of(name))
	}
}

func TestADeltaHeapProfileHasNothingLive(t *testing.T) {
	s := subject(t, temporary(t, edited(t, "go1.27/heap.pprof", func(p *profile.Profile) { p.DurationNanos = 30e9 })))
	expect(t, "process.wall", s.Metrics.Of(metric.ProcessWall), 30.0)
	absent(t, s, metric.AllocLiveBytes)
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Write(data)
	w.Close()
	return out.Bytes()
}

func zstandard(data []byte) []byte {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	return w.EncodeAll(data, nil)
}

func TestPackingChangesNothing(t *testing.T) {
	for _, file := range []string{"gc.log", "dump.txt", "cpu.pprof", "heap.txt", "trace.out"} {
		data := sample(t, "go1.27/"+file)
		want, _ := piped(data)
		forms := [][]byte{gzipped(data), zstandard(data), append(gzipped(data[:100]), gzipped(data[100:])...)}
		if r, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			plain, _ := io.ReadAll(r)
			forms = append(forms, plain)
		}
		for i, form := range forms {
			if got, err := piped(form); err != nil || !cmp.Equal(got, want) {
				t.Errorf("%s, form %d: %v", file, i, err)
			}
		}
	}
}

func TestBadInput(t *testing.T) {
	cpu := sample(t, "go1.27/cpu.pprof")
	for i, test := range []struct {
		data []byte
		want string
	}{
		{nil, "is empty"},
		{gzipped(nil), "is empty"},
		{[]byte("listening on :8080\n"), "GODEBUG=gctrace=1"},
		{[]byte("gc1(1): 5+3+190+2 us, 0 -> 0 MB, 21 (21-0) objects, 2 goroutines, 15/0/0 sweeps, 0(0) handoff, 0(0) steal, 0/0/0 yields\n"), "Go 1.4"},
		{cpu[:len(cpu)/2], "cut off"},
		{cpu[:len(cpu)-3], "cut off"},
		{cpu[:5], "cut off"},
		{zstandard(cpu)[:20], "cut off"},
		{bytes.ToValidUTF8(cpu, []byte("\uFFFD")), "saved as text"},
		{gzipped(gzipped(gzipped(cpu))), "more than 3 times"},
		{edited(t, "go1.27/cpu.pprof", func(p *profile.Profile) { p.SetLabel("pprof::base", []string{"true"}) }), "difference of two"},
		{edited(t, "go1.27/cpu.pprof", func(p *profile.Profile) { p.SampleType[1].Type = "wall" }), `"samples" and "wall"`},
		{edited(t, "go1.27/cpu.pprof", func(p *profile.Profile) {
			for _, l := range p.Location {
				l.Line = nil
			}
			p.Function = nil
		}), "without function names"},
		{[]byte("[0.015s][info][gc] GC(0) Pause Young (Normal) 24M->3M(256M) 2.1ms"), "Java"},
		{[]byte("\x00\x01\x02\xff\xfe\x03"), "is not text"},
		{[]byte("\x00\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00"), "without function names"},
		{[]byte("\x7fELF\x02\x01\x01"), "gotoll run"},
		{[]byte("\xfd7zXZ\x00\x00"), "xzcat"},
		{[]byte("404 page not found\n"), "gotoll attach"},
		{[]byte("PK\x03\x04 and no more"), "cut off"},
		{zstandard(make([]byte, 40<<20)), "line of over 32 MiB"},
		{bytes.Repeat(zstandard(bytes.Repeat([]byte("y\n"), 4<<20)), 1000), "unpacks to over 512 MiB"},
	} {
		if _, err := piped(test.data); err == nil || !strings.Contains(err.Error(), test.want) || !strings.HasPrefix(err.Error(), "standard input") {
			t.Errorf("case %d: %v, want %q", i, err, test.want)
		}
	}
}

func TestACutLogKeepsWhatCameBefore(t *testing.T) {
	packed := gzipped(sample(t, "go1.27/gc.log"))
	rec, err := piped(packed[:len(packed)-30])
	if err != nil || len(rec.Captures[0].Cycles) < 3 || !strings.Contains(strings.Join(rec.Captures[0].Limits, " "), "cut off") {
		t.Errorf("%+v, %v", rec, err)
	}
}

func TestACutDumpOrBenchmarkSaysSo(t *testing.T) {
	for _, form := range []string{
		"BenchmarkA%d-2 1000 50 ns/op\n",
		"goroutine %d [chan receive]:\nmain.wait()\n\t/app/main.go:7 +0x1d\n\n",
	} {
		var text []byte
		for i := range 2000 {
			text = fmt.Appendf(text, form, i+1)
		}
		packed := gzipped(text)
		rec, err := piped(packed[:len(packed)/2])
		if err != nil || strings.Count(strings.Join(rec.Captures[0].Limits, " "), "cut off") != 1 {
			t.Errorf("%q: %+v, %v", form, rec, err)
		}
	}
}

func TestAnotherProgramsManifestIsNoDamagedRecording(t *testing.T) {
	for _, manifest := range []string{`[{"Layers": []}]`, `{"format": "webp"}`} {
		dir := t.TempDir()
		os.WriteFile(filepath.Join(dir, "manifest.json"), []byte(manifest), 0o600)
		if _, _, err := Load([]string{dir}, Options{}); err == nil || !strings.Contains(err.Error(), "not a gotoll recording") {
			t.Errorf("%s: %v", manifest, err)
		}
	}
}

// FuzzLoad takes any bytes through to a bill.
func FuzzLoad(f *testing.F) {
	for _, file := range []string{"goroutine.pprof", "heap.pprof", "leak.pprof"} {
		r, _ := gzip.NewReader(bytes.NewReader(sample(f, "go1.27/"+file)))
		plain, _ := io.ReadAll(r)
		f.Add(plain)
	}
	f.Add(append(sample(f, "go1.27/gc.log"), sample(f, "go1.11/dump.txt")...))
	f.Add(paste(f, "out-of-memory.txt"))
	f.Add(paste(f, "before-and-after.txt"))
	f.Add(zstandard(sample(f, "go1.27/leak.txt")))
	f.Add(append(sample(f, "go1.27/leak.txt"), sample(f, "go1.11/goroutine.txt")...))
	f.Fuzz(func(t *testing.T, data []byte) {
		rec, err := piped(data)
		if err != nil {
			return
		}
		if len(rec.Captures) == 0 && !bytes.Contains(data, []byte(zipMagic)) {
			t.Error("neither a capture nor an error")
		}
		for _, s := range bill.Report(rec).Subjects {
			for name, v := range s.Metrics {
				if math.IsNaN(v.Value+v.Margin) || math.IsInf(v.Value+v.Margin, 0) {
					t.Errorf("%s = %+v", name, v)
				}
			}
		}
	})
}
