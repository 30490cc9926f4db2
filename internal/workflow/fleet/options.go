package fleet

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	prom "github.com/prometheus/common/model"

	"gotoll/internal/core/unit"
	"gotoll/internal/host/remote"
)

// Options say whom to ask, and about what.
type Options struct {
	URL      string
	Access   remote.Access
	Timeout  time.Duration // for each query
	By       []string      // the labels that tell services apart
	Selector []Matcher
	Window   time.Duration // in whole seconds
	At       time.Time     // the end of the window; zero for the server's now
}

// ParseWindow reads a length of time as gotoll's other flags take it, or in days or weeks.
func ParseWindow(text string) (time.Duration, error) {
	hours := time.Duration(1)
	for suffix, n := range map[string]time.Duration{"d": 24, "w": 7 * 24} {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			text, hours = number+"h", n
		}
	}
	window, err := unit.ParseDuration(text)
	if err != nil || window < time.Second || window > 10*365*24*time.Hour/hours {
		return 0, errors.New("give a time that holds a few scrapes, such as 5m, 1h or 7d")
	}
	return (window * hours).Truncate(time.Second), nil
}

// ParseTime reads a moment as RFC 3339, or as seconds since 1970.
func ParseTime(text string) (time.Time, error) {
	if seconds, err := strconv.ParseInt(text, 10, 64); err == nil {
		return time.Unix(seconds, 0), nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return at, errors.New("give a time such as 2026-03-01T12:00:00Z, or seconds since 1970")
	}
	return at, nil
}

// A Matcher is one condition on a label.
type Matcher struct{ Label, Operator, Value string }

// String returns the matcher as PromQL, whose strings have Go's escapes. Whatever the value holds, it stays a value.
func (m Matcher) String() string { return labelName(m.Label) + m.Operator + strconv.Quote(m.Value) }

var (
	anyName     = regexp.MustCompile(`^[\pL_][\pL\pN_./-]*$`)
	matcherText = regexp.MustCompile(`(?s)^\s*([^\s=!~,]+)\s*(=~|!~|!=|=)\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `|[^,]*?)\s*(?:,\s*|$)`)
)

// labelName quotes a name such as service.name, which Prometheus takes from version 3.
func labelName(name string) string {
	if prom.LegacyValidation.IsValidLabelName(name) {
		return name
	}
	return strconv.Quote(name)
}

func checkLabel(name string) error {
	if !anyName.MatchString(name) || name == prom.MetricNameLabel {
		return fmt.Errorf("%q is not a label to use here; give one such as job or namespace", name)
	}
	return nil
}

// ParseLabels reads names that are separated by commas.
func ParseLabels(text string) (names []string, err error) {
	for name := range strings.SplitSeq(text, ",") {
		names = append(names, strings.TrimSpace(name))
		if err := checkLabel(names[len(names)-1]); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// ParseSelector reads matchers as in {env="prod",team=~"a|b"}. The braces may
// be left out, and so may the quotes: a bare value runs to the next comma, as it is.
func ParseSelector(text string) (matchers []Matcher, err error) {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
		text = strings.TrimSpace(text[1 : len(text)-1])
	}
	for text != "" {
		match := matcherText.FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf(`cannot read %q; write conditions on labels, such as env=prod or {team=~"a|b"}`, text)
		}
		m := Matcher{Label: match[1], Operator: match[2]}
		if err := checkLabel(m.Label); err != nil {
			return nil, err
		}
		if m.Value, err = unquote(match[3]); err != nil {
			return nil, fmt.Errorf("the value of %s has a broken quote or escape; put it in backquotes to take it as it is", m.Label)
		}
		if _, err := regexp.Compile(m.Value); err != nil && strings.HasSuffix(m.Operator, "~") {
			return nil, fmt.Errorf("the value of %s: %w", m.Label, err)
		}
		matchers, text = append(matchers, m), text[len(match[0]):]
	}
	return matchers, nil
}

func unquote(value string) (string, error) {
	if value == "" || !strings.ContainsAny(value[:1], "\"'`") {
		return value, nil
	}
	if value[0] != '\'' || len(value) < 2 || !strings.HasSuffix(value, "'") {
		return strconv.Unquote(value)
	}
	// To PromQL single quotes hold a string, and to Go one character.
	return strconv.Unquote(`"` + strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `\"`, `"`, `\"`).Replace(value[1:len(value)-1]) + `"`)
}
