package unit

import (
	"errors"
	"strings"
	"testing"
)

func TestParseBytes(t *testing.T) {
	for text, want := range map[string]int64{
		"200MB": 200e6, "1.5GiB": 3 << 29, "512Mi": 512 << 20, "0.5 GB": 5e8, " 64kib ": 64 << 10,
		"2G": 2e9, "512M": 512e6, ".5Ti": 1 << 39, "512B": 512, "0": 0,
	} {
		if got, err := ParseBytes(text); got != want || err != nil {
			t.Errorf("ParseBytes(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestParseBytesNamesTheDoubt(t *testing.T) {
	for text, want := range map[string]string{
		"512": "512MiB", "512m": "Kubernetes", "1,5GB": "not a size", "-1MB": "not a size", "": "not a size",
		"NaN": "not a size",
		"5XB": "unknown unit", "5iB": "unknown unit", "5kmB": "unknown unit", "99999999TiB": "too large",
	} {
		if _, err := ParseBytes(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseBytes(%q) fails with %v; want %q in it", text, err, want)
		}
	}
	if n, err := ParseBytes("512"); n != 512 || !errors.Is(err, ErrNoUnit) {
		t.Errorf("ParseBytes(512) = %d, %v; want the number and ErrNoUnit", n, err)
	}
}
