package fleet

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Matcher is one condition on a label.
type Matcher struct{ Label, Operator, Value string }

// String returns the matcher as PromQL, whose strings have Go's escapes. Whatever the value holds, it stays a value.
func (m Matcher) String() string { return labelName(m.Label) + m.Operator + strconv.Quote(m.Value) }

var (
	classicName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`)
	anyName     = regexp.MustCompile(`^[\pL_][\pL\pN_./-]*$`)
	matcherText = regexp.MustCompile(`(?s)^\s*([^\s=!~,]+)\s*(=~|!~|!=|=)\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `|[^,]*?)\s*(?:,\s*|$)`)
)

// labelName quotes a name such as service.name, which Prometheus takes from version 3.
func labelName(name string) string {
	if classicName.MatchString(name) {
		return name
	}
	return strconv.Quote(name)
}

func checkLabel(name string) error {
	if !anyName.MatchString(name) || name == "__name__" {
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
