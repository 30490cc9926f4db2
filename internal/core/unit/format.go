// Package unit prints sizes, durations, counts and shares for people.
package unit

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gotoll/internal/core/metric"
)

// Format prints a value of any unit.
func Format(value float64, u metric.Unit) string {
	switch u {
	case metric.Seconds:
		return Seconds(value)
	case metric.Bytes:
		return Bytes(value)
	case metric.Ratio:
		return Percent(value)
	case metric.PerSecond:
		return Count(value) + "/s"
	}
	return Count(value)
}

// brief prints two or three significant digits, without trailing zeros.
func brief(v float64) string {
	switch a := math.Abs(v); {
	case a >= 9.95:
		return strconv.FormatFloat(v, 'f', 0, 64)
	case a >= 0.995 || a == 0:
		return strings.TrimSuffix(strconv.FormatFloat(v, 'f', 1, 64), ".0")
	}
	return strconv.FormatFloat(TwoDigits(v), 'f', -1, 64)
}

// TwoDigits rounds to two significant digits.
func TwoDigits(v float64) float64 { return significant(v, 2) }

func significant(v float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return rounded
}

// Bytes prints a size in binary units.
func Bytes(v float64) string { return scaled(v, metric.Bytes) }

// Seconds prints a duration.
func Seconds(v float64) string { return scaled(v, metric.Seconds) }

func scaled(v float64, u metric.Unit) string {
	step, suffix := scale(v, u)
	return brief(v/step) + suffix
}

// A multiple is a unit that values are printed in, from some magnitude up.
type multiple struct {
	from, step float64
	suffix     string
}

// multiples has the largest of each unit first. A value that would round up to the next is printed in it.
var multiples = map[metric.Unit][]multiple{
	metric.Bytes: {
		{1023.5 * (1 << 40), 1 << 50, " PiB"}, {1023.5 * (1 << 30), 1 << 40, " TiB"},
		{1023.5 * (1 << 20), 1 << 30, " GiB"},
		{1023.5 * (1 << 10), 1 << 20, " MiB"}, {1023.5, 1 << 10, " KiB"}, {0, 1, " B"},
	},
	metric.Seconds: {
		{7200, 3600, " h"}, {300, 60, " min"}, {0.9995, 1, " s"}, {0.9995e-3, 1e-3, " ms"}, {0.9995e-6, 1e-6, " µs"},
		{math.SmallestNonzeroFloat64, 1e-9, " ns"}, {0, 1, " s"},
	},
	metric.Count: {{999.5e6, 1e9, " G"}, {999_999.5, 1e6, " M"}},
}

// scale returns the multiple of a unit that a value is printed in.
func scale(v float64, u metric.Unit) (step float64, suffix string) {
	for _, m := range multiples[u] {
		if math.Abs(v) >= m.from {
			return m.step, m.suffix
		}
	}
	return 1, ""
}

// Count prints a count: whole up to a million, and rounded beyond.
func Count(v float64) string {
	if a := math.Abs(v); a < 999.5 || a >= 999_999.5 {
		return scaled(v, metric.Count)
	}
	digits := strconv.FormatFloat(v, 'f', 0, 64)
	return digits[:len(digits)-3] + "," + digits[len(digits)-3:]
}

// Counted prints a count with its noun, adding an s, or es after ch or s, unless it is 1.
func Counted(v float64, noun string) string { return Plural(Count(v), noun) }

// Plural puts a noun after a count that is printed already, perhaps with its mark.
func Plural(count, noun string) string {
	switch {
	case strings.TrimLeft(count, "≈~") == "1":
	case strings.HasSuffix(noun, "ch") || strings.HasSuffix(noun, "s"):
		noun += "es"
	case strings.HasSuffix(noun, "ry"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return count + " " + noun
}

// Percent prints a ratio. Only zero prints as 0%, and only one as 100%.
func Percent(v float64) string {
	switch p := v * 100; {
	case p > 0 && p < 0.05:
		return "<0.1%"
	case p >= 99.95 && p < 100:
		return ">99.9%"
	case p != 0 && math.Abs(p) < 0.95 || p >= 99.5 && p < 100:
		return fmt.Sprintf("%.1f%%", p)
	default:
		return fmt.Sprintf("%.0f%%", p)
	}
}

// Change prints a ratio as a gain or loss, or from double up as a factor.
func Change(ratio float64) string {
	switch {
	case ratio >= 1.995:
		return "×" + Count(ratio)
	case math.Abs(ratio-1) < 0.0005:
		return "0%"
	case ratio > 1:
		return "+" + Percent(ratio-1)
	}
	return "-" + strings.TrimPrefix(Percent(1-ratio), ">")
}

// Mark returns the sign that says how a number was got.
func Mark(b metric.Basis) string {
	switch b {
	case metric.Sampled:
		return "≈"
	case metric.Modelled:
		return "~"
	}
	return ""
}

// Figure prints a number with its mark. A count that was not counted keeps two digits, and
// a share that was not counted is not told apart from none or all when it is that near.
func Figure(value float64, u metric.Unit, basis metric.Basis) string {
	if u == metric.Count && value > 0 && value < 0.01 {
		return "<0.01"
	}
	if basis != metric.Counted && u == metric.Count {
		value = TwoDigits(value)
	}
	if Mark(basis) != "" && u == metric.Ratio && (value < 0.0005 || value >= 0.9995) {
		value = math.Round(value*100) / 100
	}
	return Mark(basis) + Format(value, u)
}
