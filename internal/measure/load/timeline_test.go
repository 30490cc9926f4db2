package load

import (
	"testing"
	"time"

	"gotoll/internal/core/model"
)

func TestTimelineKeepsEveryRequestInFixedRoom(t *testing.T) {
	d, tally := new(Driver), newTally(sameTargets(1))
	d.latest.Store(tally)
	start := tally.timeline.start
	for i := range time.Duration(60_000) {
		tally.timeline.add(start.Add(i*time.Millisecond), 1+i%2)
	}
	tally.timeline.add(start.Add(30*time.Second), time.Second)
	var sum model.Latency
	for _, s := range d.Latencies(start.Add(-time.Minute)) {
		sum = merged(sum, s)
		if s.Max == 1e9 && (s.At <= 90e9 || s.At > 90.08e9) {
			t.Errorf("the slowest request ended at %d ns", s.At)
		}
	}
	if want := (model.Latency{Requests: 60_001, Total: 90_000 + 1e9, Max: 1e9}); sum != want {
		t.Errorf("got %+v; want %+v", sum, want)
	}
}
