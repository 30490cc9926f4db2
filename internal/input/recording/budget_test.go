package recording

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protowire"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/analyze/charts"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/render/pprof"
)

const first = "captures/0001/"

// unpacked returns the members of a recording of one capture, with its profiles not gzipped.
func unpacked(t testing.TB, c *model.Capture) map[string][]byte {
	files := map[string][]byte{manifestMember: []byte(`{"format": 1}`), sourcesMember: []byte(`{"main.go:3": {"text": "x"}}`)}
	files[first+infoMember], _ = json.Marshal(c.Info)
	files[first+endMember], _ = json.Marshal(c.End)
	for _, m := range lineMembers(c) {
		var text bytes.Buffer
		m.write(&text)
		files[first+m.name] = text.Bytes()
	}
	for _, kind := range model.EventKinds() {
		if kind.List(c).Len() == 0 {
			continue
		}
		var packed bytes.Buffer
		writeProfile(&packed, kind.List(c))
		r, err := gzip.NewReader(&packed)
		if err != nil {
			t.Fatal(err)
		}
		files[first+kind.Name+profileSuffix], _ = io.ReadAll(r)
	}
	return files
}

// readUnpacked zips some members and reads them within a limit.
func readUnpacked(files map[string][]byte, limit int64) (*model.Recording, error) {
	var archive bytes.Buffer
	zw := zip.NewWriter(&archive)
	gw, _ := gzip.NewWriterLevel(nil, gzip.NoCompression)
	for name, content := range files {
		w, _ := zw.CreateHeader(&zip.FileHeader{Name: name})
		if !strings.HasSuffix(name, ".gz") {
			w.Write(content)
			continue
		}
		gw.Reset(w)
		gw.Write(content)
		gw.Close()
	}
	zw.Close()
	return readZip(bytes.NewReader(archive.Bytes()), int64(archive.Len()), newBudget(limit))
}

func message(field protowire.Number, content ...byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), content)
}

func TestEveryMemberIsCapped(t *testing.T) {
	const limit = 4 << 20
	whole := unpacked(t, example())
	const cpu = first + "cpu.pb.gz"
	extended := func(more ...[]byte) []byte { return slices.Concat(whole[cpu], slices.Concat(more...)) }
	repeat := func(text string, n int) []byte { return bytes.Repeat([]byte(text), n) }
	list := func(before, item, after string) []byte {
		return []byte(before + strings.Repeat(item+",", 100_000) + item + after)
	}
	sample := func(location ...byte) []byte {
		return message(profileSample, slices.Concat(message(sampleLocation, location...), message(sampleValue, 1, 1))...)
	}
	// Location 9 has 2,000 inlined calls of function 1.
	inlined := message(profileLocation, slices.Concat([]byte{8, 9}, bytes.Repeat(message(locationLine, 8, 1), 2000))...)

	cases := map[string]map[string][]byte{
		"rows":           {cpu: extended(bytes.Repeat(sample(), 50_000))},
		"strings":        {cpu: extended(bytes.Repeat(message(profileString), 50_000))},
		"bytes":          {cpu: extended(message(99, make([]byte, limit/4)...))},
		"inlined frames": {cpu: extended(inlined, bytes.Repeat(sample(9), 2000))},
		"command":        {manifestMember: list(`{"format": 1, "command": [`, `""`, `]}`)},
		"facts":          {sourcesMember: list(`{"a:1": {"facts": {"calls": [`, `{}`, `]}}}`)},
		"inputs":         {first + infoMember: list(`{"kind": "process", "inputs": [`, `null`, `]}`)},
		"text":           {first + endMember: slices.Concat([]byte(`{"signal": "`), repeat("x", limit/5-20), []byte(`"}`))},
		"blanks":         {first + "gc.jsonl": repeat(strings.Repeat(" ", limit/2)+"\n", 3)},
		"one wide lane":  {first + "lanes.jsonl": list(`{"procs": [`, `""`, `]}`)},
		"captures":       {},
		"members":        {},
	}
	for _, m := range lineMembers(new(model.Capture)) {
		cases[m.name] = map[string][]byte{first + m.name: repeat("{}\n", 50_000)}
	}
	cases["requests.jsonl"] = map[string][]byte{first + "requests.jsonl": repeat(`{"width_ns": 1, "counts": [1]}`+"\n", 50_000)}
	for i := range 300 {
		cases["captures"][fmt.Sprintf("captures/%d/%s", i, infoMember)] = []byte(`{"kind": "child"}`)
	}
	for i := range 5000 {
		cases["members"][fmt.Sprint("unknown", i)] = nil
	}

	if _, err := readUnpacked(whole, limit); err != nil {
		t.Fatal(err)
	}
	for name, changed := range cases {
		files := maps.Clone(whole)
		maps.Copy(files, changed)
		_, err := readUnpacked(files, limit)
		if err == nil || !strings.Contains(err.Error(), "too large") || !strings.Contains(err.Error(), LimitVar) {
			t.Errorf("%s: got %v, want a refusal that says how to raise the limit", name, err)
		}
		if _, err := readUnpacked(files, 100*limit); err != nil {
			t.Errorf("%s, with a higher limit: %v", name, err)
		}
	}
}

func TestTenMillionRowsAreRefused(t *testing.T) {
	files := unpacked(t, example())
	files[first+"gc.jsonl"] = bytes.Repeat([]byte("{}\n"), 10_000_000)
	if _, err := readUnpacked(files, defaultLimit); err == nil || !strings.Contains(err.Error(), `too large at "captures/0001/gc.jsonl"`) {
		t.Error(err)
	}
}

func TestStacksThatDoNotFitAreShortenedAndTheBillHolds(t *testing.T) {
	c := example()
	for path := range 2000 {
		stack := model.Stack{{Function: "runtime.mallocgc", File: "runtime/malloc.go"}}
		for depth := range 60 {
			stack = append(stack, model.Frame{Function: "lib.walk", File: "lib/walk.go", Line: 2*depth + path>>(depth%11)&1})
		}
		stack = append(stack, model.Frame{Function: "main.main", File: "main.go", Line: path % 7, Yours: true})
		c.CPU = append(c.CPU, model.Timed{Sample: model.Sample{Stack: stack}, Count: 1, Nanos: 10})
		c.Allocs = append(c.Allocs, model.Alloc{Sample: model.Sample{Stack: stack}, Samples: 1, Objects: 2, Bytes: int64(path)})
	}
	rec, err := readUnpacked(unpacked(t, c), 8<<20)
	if err != nil {
		t.Fatal(err)
	}
	got, want := bill.Subject(rec.Captures[0]), bill.Subject(c)
	if diff := cmp.Diff(want.Sites, got.Sites) + cmp.Diff(want.Metrics, got.Metrics); diff != "" || !got.Metrics.Has(metric.TollAlloc) {
		t.Error(diff)
	}
	if !strings.Contains(got.Caveats[0], "outer calls are left out") {
		t.Errorf("caveats = %q", got.Caveats)
	}
}

// Whatever one member holds, the recording is refused or else can be billed and drawn.
func FuzzRead(f *testing.F) {
	whole := unpacked(f, example())
	names := slices.Sorted(maps.Keys(whole))
	for i, name := range names {
		f.Add(uint8(i), whole[name])
	}
	f.Fuzz(func(t *testing.T, member uint8, content []byte) {
		files := maps.Clone(whole)
		files[names[int(member)%len(names)]] = content
		rec, err := readUnpacked(files, 16<<20)
		if err != nil || len(rec.Captures) == 0 {
			return
		}
		r := bill.Report(rec)
		if _, err := json.Marshal(r); err != nil {
			t.Error(err)
		}
		charts.Draw(r, rec, true)
		charts.Charge(r, rec)
		pprof.Write(io.Discard, r)
	})
}
