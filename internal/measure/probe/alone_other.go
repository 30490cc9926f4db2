//go:build !linux

package probe

import (
	"errors"
	"time"
)

// ErrNotCounting says that a process with probes has no counters of its own, as none has on this system.
var ErrNotCounting = errors.New("it does not count by itself")

// OpenAlone is only for Linux.
func OpenAlone(int) (*Counters, error) { return nil, ErrNotCounting }

// EmptyWindow is only for Linux.
func (c *Counters) EmptyWindow() error { return ErrNotCounting }

// Age is only for Linux.
func (c *Counters) Age() time.Duration { return 0 }

func monotonicNow() time.Duration { return 0 }
