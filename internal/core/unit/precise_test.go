package unit

import (
	"testing"

	"gotoll/internal/core/metric"
)

func TestPrecise(t *testing.T) {
	for u, cases := range map[metric.Unit]map[float64]string{
		metric.Bytes:   {0: "0 B", 2756.1: "2,756 B", 65535: "65,535 B", 65536: "64 KiB", 64.25*(1<<20) + 9: "64.3 MiB", 512 << 20: "512 MiB"},
		metric.Seconds: {0: "0 s", 97.66e-9: "97.7 ns", 999.7e-9: "1 µs", -1.452e-7: "-145 ns", 2.5e-10: "0.25 ns", 0.0203: "20.3 ms"},
		metric.Ratio:   {0.25: "25%"},
	} {
		for value, want := range cases {
			if got := Precise(value, u); got != want {
				t.Errorf("Precise(%v, %s) = %q, want %q", value, u, got, want)
			}
		}
	}
}
