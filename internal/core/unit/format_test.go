package unit

import (
	"testing"

	"gotoll/internal/core/metric"
)

func TestFormats(t *testing.T) {
	for _, c := range [][2]string{
		{Bytes(0), "0 B"}, {Bytes(1023.9), "1 KiB"}, {Bytes(1.5 * (1 << 30)), "1.5 GiB"},
		{Seconds(0.00099999), "1 ms"}, {Seconds(2.5e-6), "2.5 µs"}, {Seconds(12.4), "12 s"}, {Seconds(600), "10 min"},
		{Count(40000), "40,000"}, {Count(8_795_784), "8.8 M"}, {Count(0.0234), "0.023"},
		{Counted(2, "pool miss"), "2 pool misses"},
		{Percent(0), "0%"}, {Percent(0.0001), "<0.1%"}, {Percent(0.004), "0.4%"}, {Percent(0.9999), ">99.9%"},
		{Percent(0.456), "46%"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestRoundingAtTheEdges(t *testing.T) {
	if got := Count(999_999.7); got != "1 M" {
		t.Errorf("a count that rounds to a million is %q", got)
	}
	if got := Percent(1999.0 / 2000); got != ">99.9%" {
		t.Errorf("1,999 of 2,000 is %q", got)
	}
}

func TestMinsAreNotMilliseconds(t *testing.T) {
	if got, err := ParseDuration("5mins"); err != nil || got.Minutes() != 5 {
		t.Errorf("5mins is %v, %v", got, err)
	}
}

func TestAnEstimateHasOneMark(t *testing.T) {
	for share, want := range map[float64]string{0.9999: "≈100%", 0.0001: "≈0%", 0.004: "≈0.4%"} {
		if got := Figure(share, metric.Ratio, metric.Sampled); got != want {
			t.Errorf("%v is %s, want %s", share, got, want)
		}
	}
}
