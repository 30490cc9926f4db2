package wording

import (
	"fmt"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// Ranged prints a metric's range, if it has one whose ends print differently, and otherwise its value.
func Ranged(s report.Setting, name metric.Name) string {
	r := s.Ranges[name]
	low, high := unit.Format(r.Low, name.Unit()), unit.Format(r.High, name.Unit())
	if low == high {
		return Figure(s.Metrics, name)
	}
	if i := strings.IndexByte(high, ' '); i >= 0 {
		low = strings.TrimSuffix(low, high[i:])
	}
	return fmt.Sprintf("~%s-%s", low, high)
}

// Ratio prints the size of a change with its mark.
func Ratio(c report.Change) string {
	if c.Ratio == nil {
		return ""
	}
	return unit.Mark(c.Basis) + unit.Change(*c.Ratio)
}

// ShownSettings returns a tuning's settings, led by the current one if it is not among them.
func ShownSettings(t *report.Tuning) []report.Setting {
	if slices.ContainsFunc(t.Settings, t.Current.Same) {
		return t.Settings
	}
	return append([]report.Setting{t.Current}, t.Settings...)
}

// Roles says what a setting is to a tuning.
func Roles(t *report.Tuning, s report.Setting) string {
	var roles []string
	for role, holds := range map[string]bool{"now": s.Same(t.Current), "knee": s.Same(t.Knee), "recommended": t.Recommended != nil && s.Same(*t.Recommended)} {
		if holds {
			roles = append(roles, role)
		}
	}
	slices.Sort(roles)
	return Join("; ", strings.Join(roles, ", "), s.Note)
}

// Room says how many more goroutines fit, if that is known.
func Room(t *report.Tuning) string {
	c := t.Capacity
	if c == nil {
		return ""
	}
	text := fmt.Sprintf("%s more goroutines fit in %s, at the measured %s of stack and bookkeeping each, if they hold no heap.",
		unit.Figure(c.More.Value, c.More.Unit, c.More.Basis), unit.Bytes(float64(t.Budget)), unit.Bytes(c.Each.Value))
	if c.Scan != nil {
		cpu := ""
		if c.CPU != nil {
			cpu = fmt.Sprintf(" and ~%s of CPU", unit.Seconds(c.CPU.Value))
		}
		text += fmt.Sprintf(" They would add ~%s of scanning%s to each GC cycle.", unit.Bytes(c.Scan.Value), cpu)
	}
	return text
}

// Cores prints a metric that is in cores.
func Cores(set metric.Set, name metric.Name) string {
	return strings.TrimSuffix(Figure(set, name), "/s")
}

// BytesPerSecond prints a metric that is a rate of bytes.
func BytesPerSecond(set metric.Set, name metric.Name) string {
	v, ok := set[name]
	if !ok {
		return ""
	}
	return unit.Mark(v.Basis) + unit.Bytes(v.Value) + "/s"
}

// AdviceCells returns a service's setting, and if another is better the cores saved and the memory after.
func AdviceCells(s *report.Service) []string {
	if s.Current == nil {
		return nil
	}
	now, r := s.Current.GOGC, s.Recommended
	if s.Inferred {
		now = "~" + now
	}
	switch {
	case r == nil:
		return []string{now}
	case r.Same(*s.Current):
		return []string{now + ", keep"}
	case r.GOMEMLIMIT != s.Current.GOMEMLIMIT:
		now += " → " + r.GOGC + ", GOMEMLIMIT=" + r.GOMEMLIMIT
	default:
		now += " → " + r.GOGC
	}
	return []string{now, Cores(r.Metrics, metric.GCCoresSaved), Figure(r.Metrics, metric.ProcessRSS)}
}
