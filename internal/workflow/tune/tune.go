// Package tune is the workflow of gotoll tune. [Predict] turns package pacer's predictions
// for one capture into a report.Tuning. [Measure] also runs the best of those settings
// through package prove, and recommends from its verdicts.
package tune

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// Options say what to predict.
type Options struct {
	Budget   int64  // bytes of resident memory; zero for none
	Percents []int  // the values of GOGC to show; none for the usual ones and some limits
	All      bool   // without Percents, show every setting that advice chooses from
	Subject  string // the capture's name; by default the one whose GC cost most
	// GOGC and GOMEMLIMIT, unless empty, overrule what the capture says or suggests that it ran with.
	GOGC, GOMEMLIMIT string
}

// An InputError says why an input cannot be tuned, and what to do.
type InputError struct{ error }

func unusable(format string, args ...any) error { return &InputError{fmt.Errorf(format, args...)} }

// Predict returns the tuning that the model alone gives for a recording.
func Predict(rec *model.Recording, o Options) (*report.Tuning, error) {
	t, err := newTuner(rec, o)
	if err != nil {
		return nil, err
	}
	return t.predict(), nil
}

// A tuner holds the model of one capture.
type tuner struct {
	Options
	capture  model.Capture
	model    *pacer.Model
	knee     pacer.Setting
	inferred bool // the input did not give its setting
	others   int  // captures with cycles that were passed over
}

func newTuner(rec *model.Recording, o Options) (*tuner, error) {
	c, others, err := chooseCapture(rec.Captures, o.Subject)
	if err != nil {
		return nil, err
	}
	t := &tuner{Options: o, capture: *c, others: others}
	t.capture.GOGC = cmp.Or(o.GOGC, c.GOGC)
	t.capture.GOMEMLIMIT = cmp.Or(o.GOMEMLIMIT, c.GOMEMLIMIT)
	ranWith, inferred := pacer.SettingOf(&t.capture)
	t.inferred = inferred
	t.model, err = pacer.New(&t.capture, ranWith)
	switch {
	case errors.Is(err, pacer.ErrOff):
		return nil, unusable("%s ran with the GC off (GOGC=off and no GOMEMLIMIT), so its live heap was not seen; "+
			"record it again with GOGC=100", c.Name)
	case err != nil && !c.Totals.Has(metric.GCCycles) && len(c.Cycles) == 0:
		return nil, unusable("%s holds no GC cycles; give a recording from `gotoll run --record FILE.toll`, "+
			"or a log from GODEBUG=gctrace=1", c.Name)
	case err != nil:
		return nil, unusable("%s has %w. So few cost little; "+
			"to tune all the same, give it more work or record it with GOGC=10", c.Name, err)
	}
	t.knee = t.model.Knee().Setting
	return t, nil
}

// chooseCapture returns the capture of a name, or with none the one whose GC cost most.
// others counts the rest that could have been tuned.
func chooseCapture(captures []*model.Capture, name string) (chosen *model.Capture, others int, err error) {
	var names []string
	for _, c := range captures {
		names = append(names, c.Name)
		if name != "" && c.Name != name {
			continue
		}
		if len(c.Cycles) >= pacer.MinCycles {
			others++
		}
		if chosen == nil || c.Totals.Of(metric.GCCPU) > chosen.Totals.Of(metric.GCCPU) {
			chosen = c
		}
	}
	switch {
	case len(captures) == 0:
		return nil, 0, unusable("nothing was measured, so there is nothing to tune")
	case chosen == nil:
		return nil, 0, unusable("no subject is named %q; there are: %s", name, strings.Join(names[:min(len(names), 10)], ", "))
	}
	return chosen, max(others-1, 0), nil
}

// predict returns the tuning that the model alone gives.
func (t *tuner) predict() *report.Tuning {
	advice := t.model.Recommend(t.Budget)
	r := report.NewTuning(t.capture.Name)
	r.Verdict = string(advice.Verdict)
	r.Summary = t.summary(advice) + t.ifRising()
	r.Budget, r.Inferred = t.Budget, t.inferred
	r.Current = t.current()
	r.Knee = t.row(t.knee)
	r.Caveats = t.caveats(advice)
	if advice.Verdict == pacer.CannotFit {
		r.Settings = t.rows()
		return r
	}
	r.Recommended = new(t.row(advice.Setting))
	r.Settings = t.rows(advice.Setting)
	if room, ok := t.model.Capacity(&t.capture, t.Budget); ok && t.Budget > 0 {
		r.Capacity = t.capacity(room)
	}
	return r
}

// rows returns the values of GOGC that were asked for, or else the usual settings and some more.
func (t *tuner) rows(more ...pacer.Setting) (rows []report.Setting) {
	var list []pacer.Setting
	percents := t.Percents
	if len(percents) == 0 {
		list = append(more, t.model.Observed.Setting, t.knee)
		percents = []int{25, 50, 100, 200, 400, 800}
		if t.All {
			percents = pacer.Ladder()
			for _, p := range t.model.Fitting(t.Budget) {
				list = append(list, p.Setting)
			}
		}
		for _, limit := range t.limits() {
			list = append(list, pacer.Setting{Percent: pacer.Off, Limit: limit})
		}
	}
	for _, percent := range percents {
		list = append(list, pacer.Setting{Percent: percent})
	}
	slices.SortFunc(list, func(a, b pacer.Setting) int {
		return cmp.Or(cmp.Compare(a.Limit, b.Limit), cmp.Compare(uint(a.Percent), uint(b.Percent))) // off comes last
	})
	for _, s := range slices.Compact(list) {
		rows = append(rows, t.row(s))
	}
	return rows
}

// limits returns the budget's limit, or else the three smallest powers of two that are not tight.
func (t *tuner) limits() []int64 {
	if limit := t.model.LimitWithin(t.Budget); limit > 0 {
		return []int64{limit}
	}
	least := int64(1) << int(math.Ceil(math.Log2(float64(t.model.LeastLimit()))))
	return []int64{least, 2 * least, 4 * least}
}

func newSetting(s pacer.Setting) report.Setting {
	return report.Setting{GOGC: s.GOGC(), GOMEMLIMIT: s.GOMEMLIMIT(), Metrics: metric.Set{}}
}

// row returns a setting's figures: those of the run itself, or else the model's.
func (t *tuner) row(s pacer.Setting) report.Setting {
	if s == t.model.Observed.Setting {
		return t.current()
	}
	return t.predicted(t.model.Predict(s))
}

// predicted returns the row of a prediction, with ranges where the model is unsure.
func (t *tuner) predicted(p pacer.Prediction) report.Setting {
	row := newSetting(p.Setting)
	switch {
	case p.Tight:
		row.Note = "too near the live heap: it would thrash or go over"
		return row
	case p.Unbounded:
		row.Note = "the heap would grow for as long as the process lives"
		return row
	case p.Unsure:
		row.Ranges = map[metric.Name]report.Range{}
	}
	put := func(name metric.Name, r pacer.Range) {
		if name.Unit() != metric.Seconds {
			r = pacer.Range{Value: math.Round(r.Value), Low: math.Round(r.Low), High: math.Round(r.High)}
		}
		row.Metrics.Put(name, r.Value, metric.Modelled)
		if p.Unsure {
			row.Ranges[name] = report.Range{Low: r.Low, High: r.High}
		}
	}
	put(metric.GCCycles, p.Cycles)
	put(metric.GCHeapMax, p.Heap)
	put(metric.ProcessPeakRSS, p.RSS)
	if !t.model.Busy {
		put(metric.GCCPU, p.GCCPU)
		if p.CPU > 0 {
			row.Metrics.Put(metric.ProcessCPU, p.CPU, metric.Modelled)
		}
	}
	return row
}

// current returns the row of the run itself. It prefers the capture's own totals to the model's view of them.
func (t *tuner) current() report.Setting {
	run := t.model.Observed
	run.Tight = false
	row := t.predicted(run)
	row.Metrics.Put(metric.GCLiveMax, math.Round(t.model.Live), metric.Modelled)
	for name := range row.Metrics {
		if value, ok := t.capture.Totals[name]; ok {
			row.Metrics[name] = value
		}
	}
	if t.grewAfterCycles() {
		row.Metrics.Put(metric.GCLiveMax, math.Round(t.model.Live), metric.Modelled)
	}
	return row
}

// grewAfterCycles reports whether the model's live heap is clearly more than any cycle saw,
// as the heap was still growing after the last of them.
func (t *tuner) grewAfterCycles() bool {
	seen, ok := t.capture.Totals[metric.GCLiveMax]
	return ok && t.model.Live > seen.Value+max(seen.Value/100, 1<<20)
}

func (t *tuner) capacity(room pacer.Capacity) *report.Capacity {
	value := func(v float64, u metric.Unit) metric.Value {
		return metric.Value{Value: v, Unit: u, Basis: metric.Modelled}
	}
	c := &report.Capacity{Each: value(room.Each, metric.Bytes), More: value(room.More, metric.Count)}
	c.Each.Basis = t.capture.Totals[metric.GoroutineBytes].Basis
	if room.Scan > 0 {
		c.Scan = new(value(math.Round(room.Scan), metric.Bytes))
		if !t.model.Busy {
			c.CPU = new(value(room.Cost, metric.Seconds))
		}
	}
	return c
}
