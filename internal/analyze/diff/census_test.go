package diff

import (
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// censusOf takes, for each run, the objects of some lines. Each object has 16 bytes.
func censusOf(runs ...[]float64) *Census {
	c := new(Census)
	for _, run := range runs {
		var lines []*report.Site
		for i, objects := range run {
			if objects > 0 {
				at := report.Location{Function: "p.f", File: "p.go", Line: i + 1, Source: string(rune('a' + i))}
				lines = append(lines, &report.Site{At: at, Values: report.Values{metric.AllocObjects: objects, metric.AllocBytes: 16 * objects}})
			}
		}
		c.AddRun(lines)
	}
	return c
}

func TestCompareCensuses(t *testing.T) {
	type runs = [][]float64
	for name, c := range map[string]struct {
		before, after runs
		effect        float64
		want          report.ProofVerdict
		line          int // that changed most
	}{
		"the same":                     {runs{{5, 2}}, runs{{5, 2}}, 0, report.NoDifference, 0},
		"one more among a million":     {runs{{1e6, 0}}, runs{{1e6, 1}}, 0, report.Worse, 2},
		"one fewer":                    {runs{{5, 1}}, runs{{5, 0}}, 0, report.Better, 2},
		"one in ten operations":        {runs{{5, 0}}, runs{{5, 0.1}}, 0, report.NoDifference, 2},
		"moved to another line":        {runs{{5, 0, 1}}, runs{{5, 1, 0}}, 0, report.NoDifference, 2},
		"under the effect":             {runs{{100, 0}}, runs{{100, 1}}, 0.02, report.NoDifference, 2},
		"a line that varies by chance": {runs{{100}, {110}, {104}}, runs{{112}, {118}, {111}}, 0, report.NoDifference, 0},
		"one more beside such a line":  {runs{{120, 0}, {100, 0}, {110, 0}}, runs{{90, 1}, {105, 1}, {95, 1}}, 0, report.Worse, 2},
		"a line that is in one run":    {runs{{5, 0}, {5, 0}, {5, 0}}, runs{{5, 9}, {5, 0}, {5, 0}}, 0, report.NoDifference, 0},
	} {
		got := CompareCensuses(censusOf(c.before...), censusOf(c.after...), c.effect)
		if verdict := got.Changes[metric.AllocObjects].Verdict; verdict != c.want {
			t.Errorf("%s: %s, want %s", name, verdict, c.want)
		}
		if c.want != report.NoDifference && got.Lines[0].At().Line != c.line || c.line == 0 && len(got.Lines) > 0 {
			t.Errorf("%s: the lines are %+v", name, got.Lines)
		}
	}
}
