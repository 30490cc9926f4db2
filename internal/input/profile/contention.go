package profile

import (
	"slices"
	"strings"

	"gotoll/internal/core/model"
)

// A Contention is a record of a block or a mutex profile.
type Contention struct {
	Stack model.Stack
	Nanos int64
}

// contention reads either profile. They have the same columns, but a mutex profile's stacks end in unlocking.
func (t table) contention() *model.Capture {
	var records []Contention
	delay := t.reader("delay")
	for _, s := range t.Sample {
		records = append(records, Contention{stackOf(s), delay(s)})
	}
	kind := model.BlockProfile
	if slices.ContainsFunc(records, unlocks) {
		kind = model.MutexProfile
	}
	return Waits(kind, records)
}

func unlocks(r Contention) bool {
	if len(r.Stack) == 0 {
		return false
	}
	name := r.Stack[0].Function
	return strings.Contains(strings.ToLower(name), "unlock") && (strings.Contains(name, "sync.(") || strings.HasPrefix(name, "runtime.")) ||
		name == "runtime._LostContendedRuntimeLock"
}

// Waits returns the capture of a block or a mutex profile.
func Waits(kind model.InputKind, records []Contention) *model.Capture {
	c := model.NewCapture(kind)
	for _, r := range records {
		w := model.Wait{Reason: model.OnLock, Nanos: r.Nanos}
		switch reason, known := r.Stack.Reason(); {
		case r.Nanos <= 0 || len(r.Stack) == 0:
			continue
		case kind == model.MutexProfile && strings.HasPrefix(r.Stack[0].Function, "runtime."):
			continue // a lock of the runtime's own, which blocks threads and not goroutines
		case kind == model.MutexProfile:
			w.Behind = c.AddPlace(model.Sample{Stack: r.Stack})
		case known:
			w.Stack, w.Reason = r.Stack, reason
		default:
			w.Stack, w.Reason = r.Stack, model.OnGoroutine
		}
		c.Waits = append(c.Waits, w)
	}
	if len(c.Waits) == 0 {
		c.Limit("A block or mutex profile has no waits. Go records none until the program calls " +
			"runtime.SetBlockProfileRate or runtime.SetMutexProfileFraction. An execution trace needs neither.")
	}
	return c
}
