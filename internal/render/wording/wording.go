// Package wording holds the phrases and figures that every format for people prints alike.
package wording

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// What to say of a log that holds a stack overflow, or only one cycle.
const (
	EndRecursion = "Give the recursion an end, or a bound on its depth; if the depth is right, make it a loop."
	NoRepeats    = "No call repeats in what the log has of the traceback. Look in it for a deep recursion or a huge local variable."
	OneCycle     = "One line does not tell how often that happens, or the GC's true share: give gotoll the whole log."
)

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}

// Figure prints a metric with the sign of its basis, or nothing if it is absent.
func Figure(set metric.Set, name metric.Name) string {
	v, ok := set[name]
	if !ok {
		return ""
	}
	return unit.Mark(v.Basis) + unit.Format(v.Value, v.Unit)
}

// WithMargin prints a share with its margin, or "-" if it is absent.
func WithMargin(share metric.Value) string {
	if share.Basis == "" {
		return "-"
	}
	return fmt.Sprintf("%s%s ±%s", unit.Mark(share.Basis), unit.Percent(share.Value), strings.TrimSuffix(unit.Percent(share.Margin), "%"))
}

// Capital starts text with a capital.
func Capital(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	return strings.ToUpper(s[:size]) + s[size:]
}

// Short drops all but the last folder from a position or function outside the user's module.
func Short(name string) string {
	dir, last := path.Split(name)
	if dir == "" || !strings.Contains(last, ".go:") {
		return last
	}
	return path.Base(dir) + "/" + last
}

// Skipped lists the rules that could not run, by what they lack.
func Skipped(skipped []report.Skipped) (sentences []string) {
	var reasons []string
	rules := map[string][]string{}
	for _, s := range skipped {
		if rules[s.Reason] = append(rules[s.Reason], s.Rule); !slices.Contains(reasons, s.Reason) {
			reasons = append(reasons, s.Reason)
		}
	}
	for _, reason := range reasons {
		sentences = append(sentences, strings.Join(rules[reason], ", ")+"; "+reason+".")
	}
	return sentences
}

// StepCause says what made a stack move. short abridges a function.
func StepCause(s report.StackStep, short func(string) string) string {
	if s.To < s.From {
		return fmt.Sprint("GC cycle ", s.Cycle)
	}
	var line, entered string
	if s.Yours != nil {
		line = s.Yours.Position()
	}
	if s.At != nil {
		entered = fmt.Sprintf("%s (%s frame)", short(s.At.Function), unit.Bytes(float64(s.FrameBytes)))
	}
	return cmp.Or(Join(" → ", line, entered), "-")
}

// Ended says how a process ended, unless that was well or is not known.
func Ended(s *report.Subject) string {
	if s.Signal != "" {
		return "ended by signal: " + s.Signal
	} else if s.ExitStatus != nil && *s.ExitStatus != 0 {
		return fmt.Sprint("exit status ", *s.ExitStatus)
	}
	return ""
}
