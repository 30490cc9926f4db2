package histogram

import (
	"testing"
	"time"
)

func TestPercentiles(t *testing.T) {
	for _, unit := range []time.Duration{1, time.Microsecond, time.Hour} {
		h := new(Histogram)
		for i := range time.Duration(1000) {
			h.Add((i + 1) * unit)
		}
		for _, percent := range []int{50, 90, 99, 100} {
			want := time.Duration(10*percent) * unit
			if got := h.Percentile(percent); got < want || got > want+want/1000 {
				t.Errorf("p%d is %v, want %v", percent, got, want)
			}
		}
	}
}
