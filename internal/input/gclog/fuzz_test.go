package gclog

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"gotoll/internal/core/metric"
)

func FuzzLog(f *testing.F) {
	for _, l := range lines {
		f.Add(l.text, "", uint8(0))
	}
	for _, name := range []string{"go1.13.log", "go1.27.log", "torn.log", "powershell.log"} {
		f.Add(sample(f, name), sample(f, "go1.21.log"), uint8(30))
	}
	f.Add(crash+strings.Repeat("main.f()\n\ta.go:1 +0x1 fp=0x20 sp=0x10\n", 3), "", uint8(0))
	f.Fuzz(func(t *testing.T, first, second string, from uint8) {
		var r Reader
		for line := range strings.Lines(first) {
			r.Line(line)
		}
		captures, err := readFiles(Options{From: time.Duration(from) * time.Millisecond, Requests: 1}, file{"a.log", first}, file{"a.log.1", second})
		if (err == nil) != (len(captures) > 0) {
			t.Fatalf("%d captures, and %v", len(captures), err)
		}
		for _, c := range captures {
			if _, err := json.Marshal(c.Info); err != nil { // as for NaN or an infinity
				t.Fatal(err)
			}
			for name, v := range c.Totals {
				if v.Unit == "" || v.Value < 0 && name != metric.GCLiveTrend || v.Unit == metric.Ratio && v.Value > 1 {
					t.Errorf("%s is %+v", name, v)
				}
			}
			if got := c.Totals.Of(metric.GCCycles); got != float64(len(c.Cycles))+float64(c.End.LostCycles) {
				t.Errorf("%v cycles, of which %d are kept", got, len(c.Cycles))
			}
			for i, cycle := range c.Cycles {
				if i > 0 && cycle.Number <= c.Cycles[i-1].Number || min(cycle.Start, cycle.Trigger, cycle.End, cycle.Live, cycle.Goal) < 0 {
					t.Errorf("cycle %d is %+v", i, cycle)
				}
			}
		}
	})
}
