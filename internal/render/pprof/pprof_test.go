package pprof

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/google/pprof/profile"

	"gotoll/internal/analyze/charts"
	"gotoll/internal/core/metric"
	"gotoll/internal/fixture"
)

func TestEachSampleTypeAddsUpToItsMetric(t *testing.T) {
	rec := fixture.Recording(3, 200, "")
	rec.Captures[0].Totals.Nanos(metric.ProcessCPU, 9e9)
	r := fixture.Report(rec)
	charts.Charge(r, rec)
	var written bytes.Buffer
	if err := Write(&written, r); err != nil {
		t.Fatal(err)
	}
	p, err := profile.Parse(&written)
	if err != nil {
		t.Fatal(err)
	}
	var names []metric.Name
	for i, kind := range p.SampleType {
		var sum float64
		for _, s := range p.Sample {
			sum += float64(s.Value[i])
		}
		if kind.Unit == "nanoseconds" {
			sum /= 1e9
		}
		names = append(names, metric.Name(kind.Type))
		if want, known := r.Subjects[0].Metrics[names[i]]; !known || math.Abs(sum-want.Value) > 1e-6 {
			t.Errorf("%s adds up to %v; the report has %v", kind.Type, sum, want)
		}
	}
	for _, name := range append(metric.Parts(), metric.AllocBytes, metric.StackGrowths, metric.PoolMisses) {
		if !slices.Contains(names, name) {
			t.Errorf("there is no sample type %s", name)
		}
	}
	if p.DefaultSampleType != "toll.total" {
		t.Errorf("the default is %s", p.DefaultSampleType)
	}
}
