package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"text/tabwriter"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// quantile takes the nearest rank.
func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[max(int(math.Ceil(q*float64(len(values))))-1, 0)]
}

// median returns each figure's median over the runs.
func (s *series) median() run {
	of := func(figure func(run) float64) float64 {
		var values []float64
		for _, r := range s.Runs {
			values = append(values, figure(r))
		}
		return quantile(values, 0.5)
	}
	return run{
		of(func(r run) float64 { return r.Cycles }), of(func(r run) float64 { return r.RSS }),
		of(func(r run) float64 { return r.GCCPU }), of(func(r run) float64 { return r.CPU }),
	}
}

// naive is the rule of thumb: the GC's work goes with 1/GOGC and memory with
// 1+GOGC, and a limit acts as the GOGC that takes the live heap up to it.
func naive(c *model.Capture, s pacer.Setting) run {
	total := c.Totals.Of
	ratio := float64(s.Percent) / 100
	rss := total(metric.ProcessPeakRSS) * (1 + ratio) / 2
	if s.Limit > 0 {
		ratio, rss = float64(s.Limit)/total(metric.GCLiveMax)-1, float64(s.Limit)
	}
	gc := total(metric.GCCPU)
	return run{total(metric.GCCycles) / ratio, rss, gc / ratio, total(metric.ProcessCPU) - gc + gc/ratio}
}

func runOf(p pacer.Prediction) run {
	return run{math.Round(p.Cycles.Value), p.RSS.Value, p.GCCPU.Value, p.CPU}
}

// A cell of the table of errors.
type cell struct{ programs, kind, by string }

const (
	manyCycles = "GOGC, 10 or more cycles"
	fewCycles  = "GOGC, fewer cycles"
	roomyLimit = "roomy limit"
)

func scorePredictions(sweeps []*sweep) {
	errors := map[cell][4][]float64{}
	var ranged, covered float64
	for _, s := range sweeps {
		programs := map[bool]string{true: "held out", false: "studied"}[slices.Contains(heldOut, s.Name)]
		for i := range budgetFactors {
			recording := s.capture(i, ".toll")
			fromRecording, fromLog := modelOf(recording), modelOf(s.capture(i, ".log"))
			if fromRecording.Busy {
				fmt.Printf("The machine was busy during recording %d of %s.\n", i+1, s.Name)
			}
			for _, truth := range s.Grid {
				p, want := fromRecording.Predict(truth.Setting), truth.median()
				kind := manyCycles
				switch {
				case truth.Setting == byDefault || p.Tight:
					continue
				case truth.Limit > 0:
					kind = roomyLimit
				case want.Cycles < pacer.FirmCycles:
					kind = fewCycles
				}
				guesses := map[string]run{"recording": runOf(p), "naive": naive(recording, truth.Setting), "one real run": truth.Runs[i%len(truth.Runs)]}
				if p := fromLog.Predict(truth.Setting); !p.Tight {
					guesses["log"] = runOf(p)
				}
				for by, got := range guesses {
					for _, c := range []cell{{programs, kind, by}, {"all", kind, by}} {
						errors[c] = withErrors(errors[c], got, want)
					}
				}
				for _, r := range truth.Runs {
					if p.Unsure {
						ranged++
						if p.RSS.Low <= r.RSS && r.RSS <= p.RSS.High {
							covered++
						}
					}
				}
			}
		}
	}
	printErrors(errors)
	fmt.Printf("Where peak RSS is given as a range, that held %.0f%% of %.0f runs.\n\n", 100*covered/ranged, ranged)
}

// withErrors leaves out a figure whose true value is zero, and the process's CPU where a log cannot give it.
func withErrors(errors [4][]float64, got, want run) [4][]float64 {
	for i, pair := range [][2]float64{{got.Cycles, want.Cycles}, {got.RSS, want.RSS}, {got.GCCPU, want.GCCPU}, {got.CPU, want.CPU}} {
		if pair[1] > 0 && (i < 3 || got.CPU > 0) {
			errors[i] = append(errors[i], 100*math.Abs(pair[0]/pair[1]-1))
		}
	}
	return errors
}

func printErrors(errors map[cell][4][]float64) {
	fmt.Println("Error in percent against the median run: median / 90th percentile")
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "setting\tprograms\tfrom\tn\tcycles\tpeak RSS\tGC CPU\tall CPU")
	for _, kind := range []string{manyCycles, fewCycles, roomyLimit} {
		for _, programs := range []string{"all", "studied", "held out"} {
			for _, by := range []string{"recording", "log", "naive", "one real run"} {
				figures, ok := errors[cell{programs, kind, by}]
				if !ok {
					continue
				}
				fmt.Fprintf(w, "%s\t%s\t%s\t%d", kind, programs, by, len(figures[1]))
				for _, e := range figures {
					if fmt.Fprint(w, "\t"); len(e) > 0 {
						fmt.Fprintf(w, "%.1f / %.1f", quantile(e, 0.5), quantile(e, 0.9))
					}
				}
				fmt.Fprintln(w)
			}
		}
	}
	w.Flush()
}

// scoreCycleCost checks the price that gotoll fleet puts on a cycle, against the
// last cycle of each recording, whose live objects were sampled.
func scoreCycleCost(sweeps []*sweep) {
	fmt.Print("\nfleet's estimate of a cycle's CPU, over the measured:")
	for _, s := range sweeps {
		var ratios []float64
		for i := range budgetFactors {
			c := s.capture(i, ".toll")
			var objects int64
			for _, a := range c.Allocs {
				objects += a.LiveObjects
			}
			var last model.GCTotals
			last.Add(c.Cycles[len(c.Cycles)-1])
			measured := metric.Set{}
			last.Put(measured)
			ratios = append(ratios, pacer.CycleCost(float64(objects), c.Totals.Of(metric.GoroutinePeak))/measured.Of(metric.GCCPU))
		}
		fmt.Printf(" %s %.2f", s.Name, quantile(ratios, 0.5))
	}
	fmt.Println()
}
