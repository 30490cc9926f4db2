package unit

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// ErrNoUnit is wrapped by the error for a bare number. ParseBytes also returns
// the number, for a caller to whom bare means bytes.
var ErrNoUnit = errors.New("has no unit")

var sizeShape = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)\s*([A-Za-z]*)$`)

// ParseBytes reads a size as people type it. Units with an i (MiB, Mi) are
// powers of 1024 and those without (MB, M) are powers of 1000, in either case
// of letter. A spelling that tools read differently is refused, not guessed.
func ParseBytes(text string) (int64, error) {
	match := sizeShape.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, fmt.Errorf("%q is not a size; write a number and a unit, such as 512MiB, 512Mi or 0.5GB", text)
	}
	number, suffix := match[1], match[2]
	if suffix == "m" {
		return 0, fmt.Errorf("%q is mebibytes to Docker and thousandths of a byte to Kubernetes; write %sMiB", text,
			number)
	}
	scale, ok := scaleOf(strings.ToLower(suffix))
	if !ok {
		return 0, fmt.Errorf("%q has the unknown unit %s; use B, kB, MB, GB or TB, or KiB, MiB, GiB or TiB", text, suffix)
	}
	value, err := strconv.ParseFloat(number, 64)
	if value = math.Round(value * scale); err != nil || value >= math.MaxInt64 {
		return 0, fmt.Errorf("%q is too large for a size", text)
	}
	if suffix == "" && value != 0 {
		return int64(value), fmt.Errorf("%q %w; write %sMiB for mebibytes, or %[3]sB for bytes", text, ErrNoUnit, number)
	}
	return int64(value), nil
}

func scaleOf(suffix string) (float64, bool) {
	prefix := strings.TrimSuffix(suffix, "b")
	if prefix == "" {
		return 1, true
	}
	base := 1000.0
	letter, binary := strings.CutSuffix(prefix, "i")
	if binary {
		base = 1024
	}
	power := strings.Index("kmgt", letter) + 1
	return math.Pow(base, float64(power)), len(letter) == 1 && power > 0
}
