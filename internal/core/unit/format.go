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
func TwoDigits(v float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 2, 64), 64)
	return rounded
}

// Bytes prints a size in binary units.
func Bytes(v float64) string {
	names := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB"}
	for math.Abs(v) >= 1023.5 && len(names) > 1 {
		v, names = v/1024, names[1:]
	}
	return brief(v) + " " + names[0]
}

// Seconds prints a duration.
func Seconds(v float64) string {
	switch a := math.Abs(v); {
	case a >= 7200:
		return brief(v/3600) + " h"
	case a >= 300:
		return brief(v/60) + " min"
	case a >= 0.9995 || a == 0:
		return brief(v) + " s"
	case a >= 0.9995e-3:
		return brief(v*1e3) + " ms"
	case a >= 0.9995e-6:
		return brief(v*1e6) + " µs"
	}
	return brief(v*1e9) + " ns"
}

// Count prints a count: whole up to a million, and rounded beyond.
func Count(v float64) string {
	switch a := math.Abs(v); {
	case a >= 999.5e6:
		return brief(v/1e9) + " G"
	case a >= 999_999.5:
		return brief(v/1e6) + " M"
	case a < 999.5:
		return brief(v)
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

// Figure prints a number with its mark. A count that was not counted keeps two digits.
func Figure(value float64, u metric.Unit, basis metric.Basis) string {
	if u == metric.Count && value > 0 && value < 0.01 {
		return "<0.01"
	}
	if basis != metric.Counted && u == metric.Count {
		value = TwoDigits(value)
	}
	return Mark(basis) + Format(value, u)
}
