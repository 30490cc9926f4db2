package layout

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// The legends that explain the marks of figures, with and without margins.
const (
	marks      = "≈ sampled, ~ modelled, ± at 95% confidence; the rest is counted."
	plainMarks = "≈ sampled, ~ modelled; other figures are counted."
)

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(nonEmpty(parts...), separator)
}

func nonEmpty(parts ...string) []string {
	return slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" })
}

// Capital starts text with a capital.
func Capital(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	return strings.ToUpper(s[:size]) + s[size:]
}

// when returns text if a condition holds, and otherwise "", which Join leaves out.
func when(condition bool, text string) string {
	if !condition {
		return ""
	}
	return text
}

// phrase puts a value into a format, or returns "" if the value is "".
func phrase(format, value string) string { return when(value != "", fmt.Sprintf(format, value)) }

// list words each of some items, and joins them with commas.
func list[T any](items []T, word func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = word(item)
	}
	return Join(", ", parts...)
}

// where returns the items that pass a test.
func where[T any](items []T, test func(T) bool) (passed []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		}
	}
	return passed
}

// groupBy puts items with the same key together. The groups are in the order of their first items.
func groupBy[T any](items []T, key func(T) string) (groups [][]T) {
	indexes := map[string]int{}
	for _, item := range items {
		k := key(item)
		i, seen := indexes[k]
		if !seen {
			i = len(groups)
			indexes[k] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

func size(bytes int64) string { return unit.Bytes(float64(bytes)) }

// figureCell gives a metric with its mark and all the digits that Format prints. It is empty if the metric is absent.
func figureCell(set metric.Set, name metric.Name) Cell {
	v, ok := set[name]
	return numberCell(when(ok, unit.Mark(v.Basis)+unit.Format(v.Value, v.Unit)), v.Value)
}

// byteRate is the cell of a metric that is in bytes a second.
func byteRate(set metric.Set, name metric.Name) Cell {
	v, ok := set[name]
	return numberCell(when(ok, unit.Mark(v.Basis)+unit.Bytes(v.Value)+"/s"), v.Value)
}

// withMargin is the cell of a share with its margin in percentage points. It is empty if the share is absent.
func withMargin(share metric.Value) Cell {
	margin := "±" + strings.TrimSuffix(unit.Percent(share.Margin), "%")
	if least := lowerBound(share); least != "" {
		margin = "(" + least + ")"
	}
	return numberCell(when(share.Basis != "", valueCell(share).Text+" "+margin), share.Value)
}

// lowerBound stands for the margin of a share of nearly all, which can only be off downwards. It is "" for any other value.
func lowerBound(v metric.Value) string {
	return when(v.Unit == metric.Ratio && v.Value >= 0.995 && v.Margin > 0,
		atLeast+unit.Percent(max(v.Value-v.Margin, 0)))
}

// short abridges a position or a function outside the user's module, unless everything is asked for.
// A position keeps its last folder.
func (d depth) short(name string) string {
	if d == everything {
		return name
	}
	dir, last := path.Split(name)
	if dir == "" || !strings.Contains(last, ".go:") {
		return model.ShortName(name)
	}
	return model.ShortPosition(name)
}

// position names a line. One of the user's is never abridged, so that it can be opened.
func (d depth) position(l *report.Location) string {
	if l.Yours {
		return l.Position()
	}
	return d.short(l.Position())
}

// place names a line, with the user's line that led to it if that is another.
func (d depth) place(at report.Location, yours *report.Location) string {
	switch {
	case yours == nil:
		return d.position(&at)
	case yours.Position() == at.Position():
		return at.Position()
	}
	return yours.Position() + " → " + d.short(at.Position())
}

// lineCell names a line and quotes it, or else its function.
func lineCell(at report.Location) Cell {
	return Cell{Text: at.Position(), Note: cmp.Or(at.Source, at.Function), Code: true, CodeNote: true}
}

// Cut shortens text to n characters, the last of which then is an ellipsis.
func Cut(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	return string([]rune(s)[:max(n, 1)-1]) + "…"
}

// listingRow is a row of a Listing: a line of source, and more about it.
func listingRow(at report.Location, details ...string) row {
	c := lineCell(at)
	c.Details = nonEmpty(details...)
	return row{words("line", c)}
}
