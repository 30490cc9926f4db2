package memstats

import (
	"testing"

	"gotoll/internal/core/model"
)

func TestRead(t *testing.T) {
	for text, want := range map[string]*model.Footprint{
		"# HeapAlloc = 100\n# Stack = 3 / 5\n# Sys = 300\n# HeapSys = 200\n": {Objects: 100, Stacks: 5, Tables: 95},
		"runtime.MemStats{Alloc:0x64, NextGC:0xc8}":                          {Objects: 100, Goal: 200},
		`{"HeapAlloc": 1.5e+06, "HeapIdle": 9, "HeapReleased": 4}`:           {Objects: 1.5e6, Free: 5},
		// Without HeapReleased, idle memory may all have been returned.
		"HeapAlloc=100 HeapIdle=900": {Objects: 100},
		"go_memstats_alloc_bytes 100\ngo_memstats_next_gc_bytes 400\ngo_gc_gogc_percent 300\n": {Objects: 100, Goal: 400, Live: 100},

		"Alloc = 20 MiB\tTotalAlloc = 80 MiB\tSys = 30 MiB\tNumGC = 4": nil,
		"Alloc = 20.5MB NumGC = 4":                                     nil,
		"Alloc: 5":                                                     nil,
	} {
		c := Read(text)
		if (c == nil) != (want == nil) || c != nil && *c.Memory != *want {
			t.Errorf("%q gives %+v, want %+v", text, c, want)
		}
	}
}

func TestSeveralMomentsGetANote(t *testing.T) {
	c := Read("{Alloc:1 NumGC:1}\n{Alloc:2 NumGC:2}\n")
	if c.Memory.Objects != 2 || len(c.Limits) != 1 {
		t.Errorf("got %+v with the notes %q", c.Memory, c.Limits)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("{Alloc:100 Sys:9 HeapSys:20 HeapIdle:3 HeapReleased:5 StackSys:1}")
	f.Add("go_memstats_heap_alloc_bytes{a=\"b\"} 2e+07\nprocess_resident_memory_bytes 1e99\n")
	f.Fuzz(func(t *testing.T, text string) {
		if c := Read(text); c != nil && (c.Memory.Objects <= 0 || c.Memory.Mapped() < c.Memory.Objects) {
			t.Errorf("got %+v", c.Memory)
		}
	})
}
