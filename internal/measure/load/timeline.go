package load

import (
	"time"

	"gotoll/internal/core/model"
)

const (
	firstStretch = 10 * time.Millisecond
	maxStretches = 1024
)

// A timeline sums up latencies by when requests ended. When it is full, it doubles its stretches' length.
type timeline struct {
	start     time.Time
	doubled   int
	stretches [maxStretches]model.Latency
}

func (t *timeline) add(ended time.Time, latency time.Duration) {
	for ended.Sub(t.start) >= firstStretch<<t.doubled*maxStretches {
		for i := range maxStretches / 2 {
			t.stretches[i] = merged(t.stretches[2*i], t.stretches[2*i+1])
		}
		clear(t.stretches[maxStretches/2:])
		t.doubled++
	}
	s := &t.stretches[ended.Sub(t.start)/(firstStretch<<t.doubled)]
	*s = merged(*s, model.Latency{Requests: 1, Total: int64(latency), Max: int64(latency)})
}

func merged(a, b model.Latency) model.Latency {
	return model.Latency{Requests: a.Requests + b.Requests, Total: a.Total + b.Total, Max: max(a.Max, b.Max)}
}

// Latencies returns the stretches in which requests of the latest phase have ended
// so far, with their times counted from origin. Any goroutine may call it.
func (d *Driver) Latencies(origin time.Time) (all []model.Latency) {
	latest := d.latest.Load()
	if latest == nil {
		return nil
	}
	latest.mu.Lock()
	defer latest.mu.Unlock()
	t := &latest.timeline
	for i, s := range &t.stretches {
		s.At = int64(t.start.Sub(origin) + firstStretch<<t.doubled*time.Duration(i+1))
		if s.Requests > 0 {
			all = append(all, s)
		}
	}
	return all
}
