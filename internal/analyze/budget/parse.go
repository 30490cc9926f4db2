// Package budget holds reports and proofs to limits that the user set. It parses each
// --budget, and is the last step of analysis: its checks decide the exit status. It is pure.
package budget

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/suggest"
	"gotoll/internal/core/unit"
)

// A Budget is a limit on a metric.
type Budget struct {
	Text   string // as it was typed
	Metric metric.Name
	// Per is what the limit is for each of, if it is not for the whole.
	Per string
	// Limit is in the metric's unit or, if Relative, a ratio to the base.
	Limit    float64
	Relative bool
	Floor    bool // the value must be at least the limit, not at most
	strict   bool // the limit itself is not allowed

	subjects *regexp.Regexp // matches the names of those that it is for; nil for all
}

// The values of Per. The first two are as metric.Set.Work names them.
const (
	perOperation = "operation"
	perRequest   = "request"
	perSecond    = "second"
)

var shape = regexp.MustCompile(`^\s*([^<>=/\s]+)(?:/(op|req|request))?\s*([<>])(=?)\s*(.*?)\s*$`)

// Parse reads METRIC<=VALUE, or NAME:METRIC<=VALUE. The operator may be any of <= < >= >.
func Parse(text string) (Budget, error) {
	colon := strings.LastIndexByte(text, ':')
	b, err := parseLimit(text[colon+1:])
	if b.Text = strings.TrimSpace(text); err != nil || colon < 0 {
		return b, err
	}
	b.subjects, err = regexp.Compile(strings.TrimSpace(text[:colon]))
	if err != nil {
		return b, fmt.Errorf("what comes before the colon is a regular expression over names, as in 'Parse:alloc.objects/op<=12': %w", err)
	}
	return b, nil
}

// A comment starts a line or follows a space, as go test ends some names in #01.
var comment = regexp.MustCompile(`(^|\s)#.*`)

// ParseFile reads a budget on each line of a text, with comments, and with or without the quotes that a shell needs.
func ParseFile(text string) (all []Budget, err error) {
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line = strings.Trim(strings.TrimSpace(comment.ReplaceAllString(line, "")), `'"`)
		if line == "" {
			continue
		}
		b, err := Parse(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		all = append(all, b)
	}
	if len(all) == 0 {
		return nil, errors.New("it has no budget; write one on each line, such as Parse:alloc.objects/op<=12")
	}
	return all, nil
}

func parseLimit(text string) (Budget, error) {
	parts := shape.FindStringSubmatch(strings.NewReplacer("≤", "<=", "≥", ">=").Replace(text))
	if parts == nil || parts[5] == "" {
		return Budget{}, errors.New("write METRIC<=VALUE, in quotes so that the shell leaves the < alone, as in 'alloc.bytes<=200MB'")
	}
	b := Budget{Metric: metric.Name(parts[1]), Floor: parts[3] == ">", strict: parts[4] == ""}
	b.Per = map[string]string{"op": perOperation, "req": perRequest, "request": perRequest}[parts[2]]
	if _, known := metric.Lookup(b.Metric); !known {
		if near, ok := suggest.Nearest(parts[1], metric.Names()); ok {
			return b, fmt.Errorf("there is no metric %s; did you mean %s?", b.Metric, near)
		}
		return b, fmt.Errorf("there is no metric %s; `gotoll help metrics` lists them", b.Metric)
	}
	if b.Per != "" && !b.Metric.Adds() {
		return b, fmt.Errorf("%s is not a total, so it has no value for each %s; drop the /%s", b.Metric, b.Per, parts[2])
	}
	value := parts[5]
	var err error
	b.Relative = value[0] == '+' || value[0] == '-'
	if b.Relative {
		b.Limit, err = parseChange(value)
		return b, err
	}
	if amount, isRate := strings.CutSuffix(value, "/s"); isRate && b.Per == "" && b.Metric.Adds() {
		value, b.Per = amount, perSecond
	}
	b.Limit, err = parseValue(value, b.Metric)
	// Sizes and times are read as whole bytes and nanoseconds, but one operation may take a fraction of either.
	if fine := finest.FindStringSubmatch(value); err == nil && fine != nil && b.Per != "" {
		if b.Metric.Unit() == metric.Bytes {
			b.Limit, err = number(fine[1])
		} else if fine[2] == "ns" {
			b.Limit, err = number(fine[1] + "e-9")
		}
	}
	return b, err
}

var finest = regexp.MustCompile(`^(\d*\.\d+)\s*([Bb]|ns)?$`)

// parseChange returns the ratio that a change such as +5% stands for.
func parseChange(text string) (float64, error) {
	digits, isPercent := strings.CutSuffix(text, "%")
	percent, err := number(digits)
	if err != nil || !isPercent || percent < -100 {
		return 0, fmt.Errorf("%q is not a change from the base; write one such as +5%%", text)
	}
	return 1 + percent/100, nil
}

// parseValue returns an amount of a metric, in its unit.
func parseValue(text string, name metric.Name) (float64, error) {
	u := name.Unit()
	percent, isPercent := strings.CutSuffix(text, "%")
	switch {
	case u == metric.Ratio:
		v, err := number(percent)
		if isPercent {
			v /= 100
		}
		if err != nil || v > 1 {
			return 0, fmt.Errorf("%q is not a share; write one such as 10%% or 0.1", text)
		}
		return v, nil
	case isPercent:
		return 0, fmt.Errorf("this metric is in %s, not a share; for a change from the base, write +%s", u, text)
	case u == metric.Seconds:
		d, err := unit.ParseDuration(text)
		return d.Seconds(), err
	case u == metric.Bytes:
		n, err := unit.ParseBytes(text)
		if errors.Is(err, unit.ErrNoUnit) {
			err = nil // a metric's own unit is bytes
		}
		return float64(n), err
	}
	amount := strings.TrimSuffix(text, "/s")
	digits, scale := amount, 1.0
	for suffix, times := range map[string]float64{"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9} {
		if rest, ok := strings.CutSuffix(amount, suffix); ok {
			digits, scale = rest, times
		}
	}
	v, err := number(digits)
	if err != nil && isByteRate(name) {
		n, err := unit.ParseBytes(amount)
		return float64(n), err
	} else if err != nil {
		return 0, fmt.Errorf("%q is not a number; write one such as 500, 10,000 or 1.5M", text)
	}
	return v * scale, nil
}

func isByteRate(name metric.Name) bool { return name == metric.AllocRate || name == metric.GCLiveTrend }

var thousands = regexp.MustCompile(`^\d{1,3}(,\d{3})+$`)

func number(text string) (float64, error) {
	text = strings.TrimSpace(text)
	if thousands.MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	}
	v, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if math.IsNaN(v) || math.IsInf(v, 0) {
		err = strconv.ErrRange
	}
	return v, err
}

// allows reports whether a value, or for a relative budget a ratio, keeps to the limit.
func (b Budget) allows(v float64) bool {
	if b.isLimit(v) {
		return !b.strict
	}
	if b.Floor {
		return v > b.Limit
	}
	return v < b.Limit
}

// isLimit reports whether a value equals the limit but for rounding.
func (b Budget) isLimit(v float64) bool { return math.Abs(v-b.Limit) <= 1e-12*b.Limit }
