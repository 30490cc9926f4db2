package pacer

import (
	"cmp"
	"slices"

	"gotoll/internal/core/model"
)

const (
	// Worthwhile is the least share of the CPU that is worth a change of setting, or a doubling of GOGC.
	Worthwhile = 0.03
	// bytesPerCore is the memory that is taken to be worth one core, as on a cloud's memory-heavy machines.
	bytesPerCore = 8 << 30
	// littleMemory is so few bytes that a third of the worthwhile saving pays for them.
	littleMemory = 32 * mib
	// budgetHeadroom is the share of a budget that GOMEMLIMIT leaves, as the limit is soft.
	budgetHeadroom = 0.05
	// leastPercent is the lowest GOGC that is ever advised.
	leastPercent = 25
)

// A Verdict says what kind of advice there is.
type Verdict string

// The verdicts.
const (
	Change    Verdict = "change"
	NoGain    Verdict = "no-gain"    // no setting saves a worthwhile share of the CPU
	CannotFit Verdict = "cannot-fit" // no setting stays inside the budget
)

// Advice is the setting to use.
type Advice struct {
	Verdict Verdict
	// Prediction is the setting and its figures. It is empty if the program cannot fit.
	Prediction
	// Observed is the run that it is compared with.
	Observed Prediction
	// Busy says that Saving and the other CPU figures are not to be quoted.
	Busy bool
}

// Advise returns the setting to use for a capture when no memory budget is
// known. It reports false if the capture has too few cycles to tell.
func Advise(c *model.Capture) (Advice, bool) {
	ranWith, _ := SettingOf(c)
	m, err := New(c, ranWith)
	if err != nil {
		return Advice{}, false
	}
	return m.Recommend(0), true
}

// Ladder returns the values of GOGC that advice chooses from. Each is about half of the one two places on.
func Ladder() []int {
	return []int{leastPercent, 35, 50, 75, 100, 150, 200, 300, 400, 600, 800, 1200, 1600, 2400, 3200, 4800, 6400}
}

// at is Predict, but gives the run itself for its own setting.
func (m *Model) at(s Setting) Prediction {
	if s == m.Observed.Setting {
		return m.Observed
	}
	return m.Predict(s)
}

// leastSaving is the smallest saving that is worth having, in seconds. Where
// the process's CPU is not known, it is taken to keep one core busy.
func (m *Model) leastSaving() float64 { return Worthwhile * cmp.Or(m.Observed.CPU, m.seconds) }

// Knee returns the lowest GOGC, from the default up, beyond which more memory
// buys little: doubling it saves too small a share of the CPU, or less than the memory is worth.
func (m *Model) Knee() Prediction { return m.knee(0) }

func (m *Model) knee(limit int64) Prediction {
	from := 100
	if m.Observed.Percent > 0 {
		from = min(from, m.Observed.Percent)
	}
	var p Prediction
	higher := slices.DeleteFunc(Ladder(), func(percent int) bool { return percent <= from })
	for _, percent := range append([]int{from}, higher...) {
		// Both are replays: a run may be cheaper than its setting usually is, which would hide what doubling saves.
		p = m.Predict(Setting{percent, limit})
		doubled := m.Predict(Setting{2 * percent, limit})
		memory, least := doubled.RSS.Value-p.RSS.Value, m.leastSaving()
		if memory < littleMemory {
			least /= 3
		}
		if doubled.Saving-p.Saving < max(least, memory/bytesPerCore*m.seconds) {
			break
		}
	}
	return m.at(p.Setting)
}

// Recommend returns the cheapest setting that stays inside a budget of resident
// bytes. With a budget of zero it returns the knee.
func (m *Model) Recommend(budget int64) Advice {
	run := m.Observed
	a := Advice{Verdict: Change, Observed: run, Busy: m.Busy}
	candidates := m.Candidates(budget)
	if len(candidates) == 0 {
		a.Verdict = CannotFit
		return a
	}
	a.Prediction = candidates[0]
	halvesMemory := a.RSS.Value < run.RSS.Value/2 && a.Saving > -m.leastSaving()
	switch {
	case a.Saving >= m.leastSaving() || m.MustChange(budget):
	case budget > 0:
		a.Verdict = NoGain // but the limit is worth setting, as it is what keeps the budget
	case !halvesMemory:
		a.Verdict, a.Prediction = NoGain, run
	}
	return a
}

// MustChange reports whether the run's own setting is ruled out: its limit is tight, or it breaks a budget above zero.
func (m *Model) MustChange(budget int64) bool {
	return m.Observed.Tight || budget > 0 && m.Observed.RSS.Value > float64(budget)
}

// Candidates returns the settings worth trying, the best first, or none if the program cannot fit the budget.
func (m *Model) Candidates(budget int64) []Prediction {
	if budget == 0 {
		return m.aroundKnee()
	}
	fitting := m.Fitting(budget)
	if len(fitting) == 0 {
		return nil
	}
	// The lowest GOGC that is all but as cheap as the cheapest takes no memory for nothing.
	cheapest := slices.MaxFunc(fitting, func(a, b Prediction) int { return cmp.Compare(a.Saving, b.Saving) })
	best := slices.IndexFunc(fitting, func(p Prediction) bool { return p.Saving >= cheapest.Saving-m.leastSaving()/3 })
	return withNeighbours(fitting, best)
}

// Fitting returns the settings of the ladder that stay inside a budget, each with the budget's limit.
func (m *Model) Fitting(budget int64) (fitting []Prediction) {
	limit := m.LimitWithin(budget)
	if limit <= 0 {
		return nil
	}
	for _, percent := range Ladder() {
		s := Setting{percent, limit}
		fits := percent >= 100
		if limit < m.LeastLimit() {
			// The limit is too near the live heap to pace the GC, so a low GOGC must. The limit is
			// still needed: without one the runtime keeps freed pages, and large objects that fit
			// none of them take the process well past its heap goal.
			fits = percent <= 100 && !m.isTight(s) && m.Predict(Setting{Percent: percent}).RSS.High <= float64(budget)
		}
		if fits {
			fitting = append(fitting, m.at(s))
		}
	}
	return fitting
}

// aroundKnee keeps a limit that the run had, as someone chose it for a reason. If that was tight, it is raised.
func (m *Model) aroundKnee() []Prediction {
	limit := m.Observed.Limit
	if m.Observed.Tight {
		limit = max(m.limitFor(percentGoal(m.Live, 0, 100)), m.LeastLimit())
	}
	knee := m.knee(limit)
	list := []Prediction{knee, m.at(Setting{2 * knee.Percent, limit})}
	if knee.Percent >= 300 {
		list = append(list, m.at(Setting{knee.Percent / 2, limit}))
	}
	return list
}

// withNeighbours returns an item, then those of twice and half its GOGC where the list has them.
func withNeighbours(list []Prediction, i int) []Prediction {
	chosen := []Prediction{list[i]}
	for _, j := range []int{i + 2, i - 2} {
		if j >= 0 && j < len(list) {
			chosen = append(chosen, list[j])
		}
	}
	return chosen
}

// LimitWithin returns the GOMEMLIMIT that keeps the process inside a budget: less
// what the limit does not count, and less headroom. It may be tight, or not positive.
func (m *Model) LimitWithin(budget int64) int64 {
	headroom := max(budgetHeadroom*float64(budget), mib)
	if m.assumed || m.Spiky() {
		headroom *= 2
	}
	return int64((float64(budget)-headroom-max(m.outside, 0))/mib) * mib
}

// LeastBudget returns the smallest budget, in whole MiB, whose limit is not tight under any GOGC.
func (m *Model) LeastBudget() int64 {
	budget := m.LeastLimit()
	for m.LimitWithin(budget) < m.LeastLimit() {
		budget += m.LeastLimit() - m.LimitWithin(budget)
	}
	return budget
}
