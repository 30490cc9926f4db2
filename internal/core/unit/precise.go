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

func threeDigits(v float64) string { return strconv.FormatFloat(significant(v, 3), 'f', -1, 64) }

// Pair prints the two sides of a change with their mark, as Figure does. If those figures would not
// bear out the size of the change, as in "1.2 s, 1.2 s, -4%", it gives them more digits.
func Pair(before, after float64, u metric.Unit, basis metric.Basis) (string, string) {
	isRough := u == metric.Ratio || u == metric.Count && (basis != metric.Counted || min(before, after) < 0.01)
	if !isRough && before > 0 {
		for digits := 2; digits <= 4; digits++ {
			oldText, old := withDigits(before, u, digits)
			newText, now := withDigits(after, u, digits)
			if ratio := after / before; math.Abs(now/old-ratio) <= max(0.005, math.Abs(ratio-1)/10) {
				return Mark(basis) + oldText, Mark(basis) + newText
			}
		}
	}
	return Figure(before, u, basis), Figure(after, u, basis)
}

// withDigits prints a value with some significant digits, or for two as Format does. It also returns
// the value that a reader takes from that.
func withDigits(v float64, u metric.Unit, digits int) (text string, read float64) {
	step, suffix := scale(v, u)
	if digits == 2 {
		read, _ = strconv.ParseFloat(brief(v/step), 64)
		return Format(v, u), read * step
	}
	if u == metric.PerSecond {
		suffix = "/s"
	}
	read = significant(v/step, digits)
	return strconv.FormatFloat(read, 'f', -1, 64) + suffix, read * step
}
