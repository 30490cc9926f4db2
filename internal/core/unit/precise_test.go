package unit

import (
	"testing"

	"gotoll/internal/core/metric"
)

func TestPrecise(t *testing.T) {
	for u, cases := range map[metric.Unit]map[float64]string{
		metric.Bytes: {
			0: "0 B", 2756.1: "2,756 B", 65535: "65,535 B", 65536: "64 KiB", 64.25*(1<<20) + 9: "64.3 MiB",
			512 << 20: "512 MiB",
		},
		metric.Seconds: {
			0: "0 s", 97.66e-9: "97.7 ns", 999.7e-9: "1 µs", -1.452e-7: "-145 ns", 2.5e-10: "0.25 ns", 0.0203: "20.3 ms",
		},
		metric.Ratio: {0.25: "25%"},
	} {
		for value, want := range cases {
			if got := Precise(value, u); got != want {
				t.Errorf("Precise(%v, %s) = %q, want %q", value, u, got, want)
			}
		}
	}
}

func TestAPairBearsOutItsChange(t *testing.T) {
	for _, c := range []struct {
		before, after float64
		unit          metric.Unit
		want          string
	}{
		{2.01, 1.04, metric.Seconds, "2 s, 1 s"},
		{1.24, 1.19, metric.Seconds, "1.24 s, 1.19 s"},
		{0.1004, 0.1006, metric.Seconds, "100.4 ms, 100.6 ms"},
		{10.4 * (1 << 20), 10.6 * (1 << 20), metric.Bytes, "10.4 MiB, 10.6 MiB"},
		{1.44e6, 1.36e6, metric.Count, "1.44 M, 1.36 M"},
		{12.4, 12.1, metric.PerSecond, "12.4/s, 12.1/s"},
		{40_000, 40_100, metric.Count, "40,000, 40,100"},
		{0, 3, metric.Count, "0, 3"},
	} {
		if before, after := Pair(c.before, c.after, c.unit, metric.Counted); before+", "+after != c.want {
			t.Errorf("got %s, %s; want %s", before, after, c.want)
		}
	}
}
