package annotate

import (
	"strings"
	"testing"

	"gotoll/internal/core/model"
)

// Each body is that of a function which starts on line 2. The runtime saw the lock let go at the line marked END.
func TestAHoldIsFoundFromItsEnd(t *testing.T) {
	for body, want := range map[string]*model.Hold{
		"mu.Lock()\nn++\nmu.Unlock() // END":                                {From: 3, To: 5, Use: model.OnlyCounts},
		"mu.Lock()\nn++\nsum += k\nmu.Unlock() // END":                      {From: 3, To: 6},
		"s.mu.Lock()\ndefer s.mu.Unlock()\nv := s.m[k]\nreturn v // END":    {From: 3, To: 6, Use: model.OnlyReads},
		"mu.RLock()\nv := m[k]\nmu.RUnlock() // END":                        {From: 3, To: 5, Shared: true, Use: model.OnlyReads},
		"mu.Lock()\nv := gen.Next()\nmu.Unlock() // END":                    {From: 3, To: 5},
		"mu.Lock()\nm[k]++\nmu.Unlock() // END":                             {From: 3, To: 5, Use: model.WritesByKey},
		"mu.Lock()\nm[k] = 1\nsize++\nmu.Unlock() // END":                   {From: 3, To: 6},
		"mu.Lock()\nk.field = 1\nmu.Unlock() // END":                        {From: 3, To: 5},
		"mu.Lock()\ndefer mu.Unlock()\nif k {\nreturn // END\n}\ntotal = 1": {From: 3, To: 8},
		"mu.Lock()\ndefer func() {\nmu.Unlock() // END\n}()\nx := n":        {From: 3, To: 5},
		"a.Lock()\na.Unlock()\nb.Lock()\nx := n\nb.Unlock() // END":         {From: 5, To: 7, Use: model.OnlyReads},
		"go func() {\nmu.Lock()\n}()\nmu.Unlock() // END":                   nil,
		"mu.Unlock() // END\n}}} not Go":                                    nil,
	} {
		text := "package p\nfunc f(k K) {\n" + body + "\n}\n"
		before, _, _ := strings.Cut(text, "// END")
		got := holdEndingAt([]byte(text), strings.Count(before, "\n")+1)
		if (got == nil) != (want == nil) || got != nil && *got != *want {
			t.Errorf("got %+v, want %+v, in:\n%s", got, want, body)
		}
	}
	if got := holdEndingAt(nil, 3); got != nil {
		t.Errorf("got %+v from a file that cannot be read", got)
	}
}
