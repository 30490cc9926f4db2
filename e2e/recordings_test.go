package e2e

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/input/recording"
)

// contents returns a recording's figures by name: its totals, and the sum of each metric over each kind of site.
func contents(t *testing.T, path string) map[string]float64 {
	rec, err := recording.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	figures := map[string]float64{}
	for _, source := range rec.Sources {
		figures["sources"]++
		if source.Facts != nil {
			figures["calls in facts"] += float64(len(source.Facts.Calls))
		}
	}
	for _, s := range bill.Report(rec).Subjects {
		figures[s.Name+" cycles"], figures[s.Name+" points"] = float64(len(s.Cycles)), float64(len(s.Series))
		for name, v := range s.Metrics {
			if v.Basis == "counted" {
				figures[s.Name+" "+string(name)] = v.Value
			}
		}
		for _, site := range s.Sites {
			for name, v := range site.Values {
				// A later bill may sort samples better.
				if !strings.HasPrefix(string(name), "toll.") && !strings.HasPrefix(string(name), "own.") {
					figures[s.Name+" "+string(site.Kind)+" "+string(name)] += v
				}
			}
		}
	}
	return figures
}

// Each recording has beside it what it held when it was made. A new one's is written by its first run.
func TestReleasedRecordingsOpenWhole(t *testing.T) {
	paths, _ := filepath.Glob("testdata/recordings/*.toll")
	if len(paths) == 0 {
		t.Fatal("there is no recording")
	}
	for _, path := range paths {
		got, want := contents(t, path), map[string]float64{}
		data, err := os.ReadFile(path + ".json")
		if os.IsNotExist(err) {
			data, _ = json.MarshalIndent(got, "", " ")
			t.Fatal("wrote", path+".json", os.WriteFile(path+".json", append(data, '\n'), 0o644))
		}
		if err := json.Unmarshal(data, &want); err != nil {
			t.Fatal(err)
		}
		for name, v := range want {
			if now, ok := got[name]; !ok || math.Abs(now-v) > 1e-9*v {
				t.Errorf("%s: %s is %v (present: %v), and was %v", path, name, now, ok, v)
			}
		}
	}
}
