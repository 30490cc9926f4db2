package unit

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseDuration reads a time as people type it: 2ms, 1.5 s, 1m30s, 2min. A bare number is seconds.
func ParseDuration(text string) (time.Duration, error) {
	tidy := strings.NewReplacer(" ", "", "mins", "m", "min", "m", "sec", "s").Replace(text)
	if _, err := strconv.ParseFloat(tidy, 64); err == nil {
		tidy += "s"
	}
	d, err := time.ParseDuration(tidy)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a time; write one such as 2ms, 30s or 5m", text)
	}
	return d, nil
}

// A Duration is a flag's value that must be a time above zero.
type Duration time.Duration

// Set implements flag.Value.
func (d *Duration) Set(text string) error {
	parsed, err := ParseDuration(text)
	if err == nil && parsed == 0 {
		err = fmt.Errorf("give a time above zero, such as 30s")
	}
	*d = Duration(parsed)
	return err
}

func (d *Duration) String() string { return time.Duration(*d).String() }
