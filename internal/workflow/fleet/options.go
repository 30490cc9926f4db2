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

// ParseWindow reads a length of time as PromQL has it (1d12h), as gotoll's other flags do (90, 1.5h), or as 1.5d.
func ParseWindow(text string) (time.Duration, error) {
	const longest = 10 * 365 * 24 * time.Hour
	window := parseLength(text)
	if !(window >= 1 && window <= longest.Seconds()) {
		return 0, errors.New("give a time that holds a few scrapes, such as 5m, 1h or 7d")
	}
	return time.Duration(window) * time.Second, nil
}

// parseLength returns seconds, or 0 for what is no length of time.
func parseLength(text string) float64 {
	if d, err := prom.ParseDuration(text); err == nil {
		return time.Duration(d).Seconds()
	}
	if d, err := unit.ParseDuration(text); err == nil {
		return d.Seconds()
	}
	number := strings.TrimRight(text, "dw")
	count, _ := strconv.ParseFloat(strings.TrimSpace(number), 64)
	each, _ := prom.ParseDuration("1" + text[len(number):])
	return count * time.Duration(each).Seconds()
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

// quoted is one of PromQL's three kinds of string.
const quoted = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`"

// labelText and matcherText each match the first item of a list, with the comma after it.
var (
	labelText   = regexp.MustCompile(`(?s)^\s*(` + quoted + `|[^,]*?)\s*(?:,|$)`)
	matcherText = regexp.MustCompile(`(?s)^\s*(` + quoted + `|[^\s=!~,]+)\s*(=~|!~|!=|=)\s*(` + quoted + `|[^,]*?)\s*(?:,\s*|$)`)
	// bareName is a label that needs no quotes here. It takes more than PromQL does, such as service.name.
	bareName = regexp.MustCompile(`^[\pL_][\pL\pN_./-]*$`)
)

// labelName quotes a name such as service.name, which Prometheus takes from version 3.
func labelName(name string) string {
	if prom.LegacyValidation.IsValidLabelName(name) {
		return name
	}
	return strconv.Quote(name)
}

// parseLabel reads one name. In quotes it may be any text, as it may in Prometheus 3.
func parseLabel(text string) (string, error) {
	name, err := unquote(text)
	valid := bareName.MatchString(text) || name != text && prom.UTF8Validation.IsValidLabelName(name)
	if err != nil || !valid || name == prom.MetricNameLabel {
		return "", fmt.Errorf("%q is not a label to use here; give one such as job or namespace", text)
	}
	return name, nil
}

// ParseLabels reads names that are separated by commas.
func ParseLabels(text string) ([]string, error) {
	var names []string
	for len(names) == 0 || text != "" {
		match := labelText.FindStringSubmatch(text)
		name, err := parseLabel(match[1])
		if err != nil {
			return nil, err
		}
		names = append(names, name)
		text = text[len(match[0]):]
	}
	return names, nil
}

// ParseSelector reads matchers as in {env="prod",team=~"a|b"}. The braces may
// be left out, and so may the quotes: a bare value runs to the next comma, as it is.
func ParseSelector(text string) (matchers []Matcher, err error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
		text = strings.TrimSpace(text[1 : len(text)-1])
	}
	for text != "" {
		match := matcherText.FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf(`cannot read %q; write conditions on labels, such as env=prod or {team=~"a|b"}`, text)
		}
		label, err := parseLabel(match[1])
		if err != nil {
			return nil, err
		}
		m := Matcher{Label: label, Operator: match[2]}
		m.Value, err = unquote(match[3])
		if err != nil {
			return nil, fmt.Errorf("the value of %s has a broken quote or escape; "+
				"put it in backquotes to take it as it is", m.Label)
		}
		if _, err := regexp.Compile(m.Value); err != nil && strings.HasSuffix(m.Operator, "~") {
			return nil, fmt.Errorf("the value of %s: %w", m.Label, err)
		}
		matchers = append(matchers, m)
		text = text[len(match[0]):]
	}
	return matchers, nil
}

// unquote returns the text of a PromQL string, or a bare value as it is.
func unquote(value string) (string, error) {
	if value == "" || !strings.ContainsAny(value[:1], "\"'`") {
		return value, nil
	}
	if value[0] != '\'' || len(value) < 2 || !strings.HasSuffix(value, "'") {
		return strconv.Unquote(value)
	}
	// To PromQL single quotes hold a string, and to Go one character.
	requote := strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `\"`, `"`, `\"`)
	return strconv.Unquote(`"` + requote.Replace(value[1:len(value)-1]) + `"`)
}
