package bill

import (
	"math"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// A sampling says how well a capture's CPU samples stand for its CPU time.
type sampling struct {
	samples, nanos float64
	// effective is the number of equal samples that would be as precise as these, whose weights may differ.
	effective float64
	// uncovered is the share of the process's CPU time that the samples leave out, or zero if that is small.
	uncovered float64
}

func samplingOf(c *model.Capture) (s sampling) {
	var sampled, squares float64 // sums over the samples, of weights and of their squares
	for _, row := range c.CPU {
		count, nanos := float64(row.Count), float64(row.Nanos)
		s.samples += count
		s.nanos += nanos
		if count > 0 {
			sampled += nanos
			squares += nanos * nanos / count
		}
	}
	s.effective = 1
	if squares > 0 {
		s.effective = max(math.Round(sampled*sampled/squares), 1) // Kish's formula
	}
	// The start, the exit and each thread's last period go unsampled in any run.
	const leastShare, leastSeconds = 0.2, 0.05
	cpu := c.Totals.Of(metric.ProcessCPU)
	if missing := cpu - s.nanos/1e9; s.samples > 0 && s.nanos > 0 && missing > max(leastShare*cpu, leastSeconds) {
		s.uncovered = missing / cpu
	}
	return s
}

// widen makes the margin of a part of a whole allow that all of the uncovered time, or none, was that part's.
func (s sampling) widen(v metric.Value, whole float64) metric.Value {
	v.Margin += s.uncovered * (max(v.Value, whole-v.Value) - v.Margin)
	return v
}

// shareMargin returns how far a share of n samples may be off: the distance to
// the farther end of Wilson's interval, which stays honest near 0 and 1.
func shareMargin(share, n float64) float64 {
	share = min(max(share, 0), 1)
	k := metric.Z95 * metric.Z95 / n
	centre := (share + k/2) / (1 + k)
	return math.Abs(centre-share) + metric.Z95*math.Sqrt(share*(1-share)/n+k/(4*n))/(1+k)
}
