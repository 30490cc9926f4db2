package unit

import (
	"math"
	"strconv"

	"gotoll/internal/core/metric"
)

// Precise is Format for figures that are compared closely: times keep three
// digits, and a size under 1 MB every byte unless it is a round one.
func Precise(value float64, u metric.Unit) string {
	switch size := math.Abs(value); {
	case u == metric.Bytes && size < 999_999.5 && math.Mod(math.Round(size), 1024) != 0:
		return Count(math.Round(value)) + " B"
	case u == metric.Bytes && size >= 1<<20 && size < 100<<20:
		return threeDigits(value/(1<<20)) + " MiB"
	case u == metric.Seconds && size > 0 && size < 300:
		names := []string{"s", "ms", "µs", "ns"}
		for math.Abs(value) < 0.9995 && len(names) > 1 {
			value, names = value*1000, names[1:]
		}
		return threeDigits(value) + " " + names[0]
	}
	return Format(value, u)
}

func threeDigits(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
