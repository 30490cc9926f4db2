package pacer

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"gotoll/internal/core/unit"
)

const mib = 1 << 20

// Off is the GOGC that leaves collecting to the memory limit.
const Off = -1

// A Setting is the two knobs of the GC.
type Setting struct {
	Percent int   // GOGC, or Off
	Limit   int64 // GOMEMLIMIT in bytes, or zero for none
}

// GOGC returns the percentage as the environment takes it.
func (s Setting) GOGC() string {
	if s.Percent == Off {
		return "off"
	}
	return strconv.Itoa(s.Percent)
}

// GOMEMLIMIT returns the limit as the environment takes it.
func (s Setting) GOMEMLIMIT() string {
	switch {
	case s.Limit == 0:
		return "off"
	case s.Limit%(1<<30) == 0:
		return fmt.Sprint(s.Limit>>30, "GiB")
	case s.Limit%mib == 0:
		return fmt.Sprint(s.Limit/mib, "MiB")
	}
	return fmt.Sprint(s.Limit)
}

// String returns the setting as the words that go before a command in a shell.
func (s Setting) String() string {
	if s.Limit == 0 {
		return "GOGC=" + s.GOGC()
	}
	return "GOGC=" + s.GOGC() + " GOMEMLIMIT=" + s.GOMEMLIMIT()
}

// ParseGOGC reads a whole percentage, or off.
func ParseGOGC(text string) (int, error) {
	text = strings.TrimSpace(text)
	if text == "off" {
		return Off, nil
	}
	percent, err := strconv.Atoi(text)
	if err != nil || percent < 0 || percent > math.MaxInt32 {
		return 0, fmt.Errorf("%q is no GOGC; give a whole percentage such as 200, or off", text)
	}
	return percent, nil
}

// ParseGOMEMLIMIT reads a size, or off. A bare number is bytes, as it is to the runtime.
func ParseGOMEMLIMIT(text string) (int64, error) {
	if text == "off" {
		return 0, nil
	}
	limit, err := unit.ParseBytes(text)
	if err != nil && !errors.Is(err, unit.ErrNoUnit) {
		return 0, err
	}
	return max(limit, 1), nil // a limit of zero is still a limit
}
