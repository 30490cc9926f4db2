package recording

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

func example() *model.Capture {
	stack := model.Stack{{Function: "strings.Repeat", File: "strings/strings.go", Line: 9}, {Function: "main.main", File: "main.go", Line: 3, Yours: true}}
	at := model.Sample{Stack: stack, Go: 7}
	timed := func(n int64) []model.Timed { return []model.Timed{{Sample: at, Count: n, Nanos: 10 * n}} }
	calls := func(n int64) []model.PoolCall { return []model.PoolCall{{Sample: at, Pool: 5, Size: 64, Count: n}} }
	c := &model.Capture{
		Info:   model.Info{Name: "app", Kind: model.Process, Probes: model.Probes(), Totals: metric.Set{}, FrameBytes: map[string]int64{"main.main": 600}},
		End:    &model.End{Status: new(3), LostEvents: 2},
		Cycles: []model.Cycle{{Number: 1, Live: 5, Scan: &model.Scan{Heap: 4}, Limited: new(false)}},
		Series: []model.Point{{At: 1, RSS: 2}},
		CPU:    timed(1), Handoffs: timed(2), Assists: timed(3), AssistWaits: timed(4), ForcedGCs: timed(5), Resumes: timed(6),
		Misses: calls(1), Puts: calls(2), LargePuts: calls(3),
		Waits: []model.Wait{{Sample: at, Reason: model.OnLock, Nanos: 1 << 40, Behind: 9}}, Places: []model.Place{{Sample: at, ID: 9}},
		Bands:      []model.Band{{Route: "GET /", From: 64, Width: 32, Counts: []int64{0, 2}, Steps: []model.Step{{Reason: model.OnTimer, At: 9, Nanos: 160}}}},
		Slowest:    []model.Request{{Route: "GET /", Nanos: 80, Steps: []model.Step{{Reason: model.Working, Nanos: 80}}}},
		Allocs:     []model.Alloc{{Sample: at, Samples: 1, Objects: 2, Bytes: 3, LiveObjects: 4, LiveBytes: 5, Pointers: 1}},
		Moves:      []model.Move{{Sample: at, From: 2048, To: 4096, Count: 3, Copied: 4}},
		Goroutines: []model.GoSite{{Stack: stack, ID: 7, Owner: model.OwnerMain, Created: 1, Switches: 2, Peak: 3, Alive: 4, Bytes: 5, StartMin: 6, StartMax: 7}},
		Pools:      []model.Pool{{Stack: stack, ID: 5, Name: "main.p", Private: 1, Shared: 2, Stolen: 3, Victim: 4, Misses: 5, Puts: 6, Dropped: 7, ItemMax: 8}},
	}
	c.Totals.Count(metric.GCCycles, 1)
	return c
}

// sealed records the example, lets change alter the folder, and seals it.
func sealed(t *testing.T, change func(dir string)) []byte {
	dir, err := Create(t.TempDir(), []string{"run", "."})
	err = errors.Join(err, dir.Add(example()), dir.SetSources(map[string]*model.Source{"main.go:3": {Text: "x"}}))
	if err != nil {
		t.Fatal(err)
	}
	change(string(dir))
	var zip bytes.Buffer
	if err := dir.Seal(&zip); err != nil {
		t.Fatal(err)
	}
	return zip.Bytes()
}

func overwrite(name, content string) func(string) {
	return func(dir string) { os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600) }
}

func TestRoundTripIgnoresUnknownMembers(t *testing.T) {
	got, err := Read(bytes.NewReader(sealed(t, overwrite("captures/0001/future.bin", "?"))))
	want := &model.Recording{Command: []string{"run", "."}, Captures: []*model.Capture{example()}, Sources: map[string]*model.Source{"main.go:3": {Text: "x"}}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestCutShortCaptureOpens(t *testing.T) {
	got, err := Read(bytes.NewReader(sealed(t, func(dir string) { os.Remove(filepath.Join(dir, "captures/0001/end.json")) })))
	if err != nil || got.Captures[0].End != nil || len(got.Captures[0].CPU) != 1 {
		t.Error(got, err)
	}
}

func TestUnusableRecordings(t *testing.T) {
	whole := sealed(t, func(string) {})
	for want, data := range map[string][]byte{
		"not a gotoll recording":               []byte("hello"),
		"cut off":                              whole[:len(whole)/2],
		"update gotoll":                        sealed(t, overwrite(manifestMember, `{"format": 99}`)),
		`damaged at "captures/0001/cpu.pb.gz"`: sealed(t, overwrite("captures/0001/cpu.pb.gz", "?")),
	} {
		if _, err := Read(bytes.NewReader(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
