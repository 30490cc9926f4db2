package exectrace

import (
	"math"
	"strings"
	"testing"

	"gotoll/internal/core/model"
)

// Lanes come from what each P runs, and a cycle's times from what each goroutine does.
func TestLanesAgreeWithTheirCycles(t *testing.T) {
	for _, version := range []string{"go1.11", "go1.21", "go1.22", "go1.27"} {
		c := mustRead(t, sample(t, version, "trace.out"))
		if len(c.Lanes) != len(c.Cycles) {
			t.Fatalf("%s: %d of %d cycles have lanes", version, len(c.Lanes), len(c.Cycles))
		}
		for i, cycle := range c.Cycles {
			l := c.Lanes[i]
			if l.Start != cycle.Start || int64(len(l.Procs)) != cycle.Procs {
				t.Fatalf("%s: cycle %+v has the lanes %+v", version, cycle, l)
			}
			if i+1 < len(c.Cycles) && l.To > c.Cycles[i+1].Start || i > 0 && l.From < c.Lanes[i-1].To {
				continue // a neighbour may show in its margin
			}
			all, slice := strings.Join(l.Procs, ""), float64(l.To-l.From)/laneSlices
			// The P that stops the world is paused throughout, and the others for a part.
			paused, pauses := float64(strings.Count(all, string(rune(model.Paused))))*slice, float64(cycle.Pause1+cycle.Pause2)
			if paused < pauses-6*slice || paused > pauses*float64(cycle.Procs)+6*slice {
				t.Errorf("%s: cycle %d shows %v ns of pauses, and had %v", version, cycle.Number, paused, pauses)
			}
			for activity, want := range map[model.Activity]int64{
				model.Assisting: cycle.Assist, model.Marking: cycle.Background, model.IdleMarking: cycle.Idle,
			} {
				if got := float64(strings.Count(all, string(rune(activity)))) * slice; math.Abs(got-float64(want)) > 6*slice {
					t.Errorf("%s: cycle %d shows %c for %v ns; want %d\n%s", version, cycle.Number, activity, got, want, strings.Join(l.Procs, "\n"))
				}
			}
		}
	}
}
