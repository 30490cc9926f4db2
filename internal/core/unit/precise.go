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
	ratio := after / before
	tolerance := max(0.005, math.Abs(ratio-1)/10)
	if isRough || before <= 0 || math.Abs(printed(after, u)/printed(before, u)-ratio) <= tolerance {
		return Figure(before, u, basis), Figure(after, u, basis)
	}
	digits := 3
	if math.Abs(rounded(after, u, digits)/rounded(before, u, digits)-ratio) > tolerance {
		digits = 4
	}
	text := func(v float64) string {
		step, suffix := scale(v, u)
		if u == metric.PerSecond {
			suffix = "/s"
		}
		return Mark(basis) + strconv.FormatFloat(significant(v/step, digits), 'f', -1, 64) + suffix
	}
	return text(before), text(after)
}

// printed returns the value that a reader takes from what Format prints.
func printed(v float64, u metric.Unit) float64 {
	step, _ := scale(v, u)
	number, _ := strconv.ParseFloat(brief(v/step), 64)
	return number * step
}

// rounded is printed for a value with some significant digits.
func rounded(v float64, u metric.Unit, digits int) float64 {
	step, _ := scale(v, u)
	return significant(v/step, digits) * step
}
