package lab

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"gotoll/internal/core/unit"
)

// Settings are the values of the lab's flags, which errors name.
type Settings struct {
	Roots []string // --go; none means the go command on PATH
	Bits  []int    // --bits; none means this machine's

	Goroutines int   // to park
	Memory     int64 // bytes to fit goroutines in
	Heap       int64 // bytes of live heap to mark
	Requests   int   // for each variant of the service, over all repeats
	GOMAXPROCS int
	Repeats    int
	Timeout    time.Duration // for each process
}

// Defaults returns settings that take about two minutes on two cores.
func Defaults() Settings {
	return Settings{
		Goroutines: 100_000, Memory: 4 * gib, Heap: 64 * mib, Requests: 10_000,
		GOMAXPROCS: runtime.GOMAXPROCS(0), Repeats: 10, Timeout: time.Minute,
	}
}

// A SettingError says that the lab cannot start as it was asked to.
type SettingError struct{ error }

func settingf(format string, args ...any) error { return SettingError{fmt.Errorf(format, args...)} }

// check refuses settings that make no sense, or that need more than free bytes of memory.
func (s Settings) check(experiments []Experiment, free int64) error {
	for _, f := range []struct {
		flag             string
		value, low, high int
	}{
		{"goroutines", s.Goroutines, 100, math.MaxInt},
		{"gomaxprocs", s.GOMAXPROCS, 1, 1024},
		{"repeats", s.Repeats, 1, 1000},
		{"requests", s.Requests, s.Repeats, 10_000_000},
	} {
		if f.value < f.low && f.high == math.MaxInt {
			return settingf("--%s is %d: give %d or more", f.flag, f.value, f.low)
		} else if f.value < f.low || f.value > f.high {
			return settingf("--%s is %d: give a number from %d to %d", f.flag, f.value, f.low, f.high)
		}
	}
	parks := slices.ContainsFunc(experiments, func(e Experiment) bool { return e.Name == goroutineCostName })
	switch need := float64(s.Goroutines) * bytesPerGoroutine; {
	case s.Memory < mib:
		return settingf("--memory is %s: give 1MiB or more", unit.Bytes(float64(s.Memory)))
	case s.Heap < mib || s.Heap > 1<<40:
		return settingf("--heap is %s: give from 1MiB to 1TiB", unit.Bytes(float64(s.Heap)))
	case parks && need > float64(free):
		return settingf("--goroutines %d would take about %s, at %s each, and this machine has %s to give; "+
			"ask for %d or fewer",
			s.Goroutines, unit.Bytes(need), unit.Bytes(bytesPerGoroutine), unit.Bytes(float64(free)),
			free/bytesPerGoroutine)
	}
	return nil
}
