package profile

import (
	"bytes"
	"compress/gzip"
	"io"
	"math"
	"os"
	"testing"

	"gotoll/internal/input/limit"
)

// Package detect's tests check the figures of these samples.
func FuzzRead(f *testing.F) {
	for _, name := range []string{"cpu", "heap", "goroutine", "leak"} {
		packed, err := os.ReadFile("../../fixture/testdata/go1.27/" + name + ".pprof")
		if err != nil {
			f.Fatal(err)
		}
		r, _ := gzip.NewReader(bytes.NewReader(packed))
		data, _ := io.ReadAll(r)
		if !IsProfile(data) {
			f.Errorf("%s is not taken for a profile", name)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if !IsProfile(data) {
			return
		}
		c, err := Read(bytes.NewReader(data), limit.Budget{})
		if err != nil {
			return
		}
		for name, v := range c.Totals {
			if sum := v.Value + v.Margin; math.IsNaN(sum) || math.IsInf(sum, 0) {
				t.Errorf("%s = %+v", name, v)
			}
		}
	})
}
