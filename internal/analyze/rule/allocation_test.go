package rule_test

import (
	"slices"
	"strings"
	"testing"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// allocating returns a recording of one line that spends all its CPU on objects of one size, through a function of the runtime.
func allocating(function string, size int64, escapes ...model.Escape) *model.Recording {
	stack := stackOf("runtime.mallocgc", function, "main.work")
	c := busyIn(stack, model.ProbeAlloc)
	c.Allocs = []model.Alloc{{Sample: model.Sample{Stack: stack}, Samples: 500, Objects: 1e6, Bytes: size * 1e6}}
	rec := recordingOf(c)
	rec.Sources = map[string]*model.Source{"main.go:7": {Facts: &model.Facts{Escapes: escapes}}}
	return rec
}

// The escapes' sentences are only their subjects, so no advice can come from reading one.
func TestAdviceGoesByTheTypedEscape(t *testing.T) {
	escape := func(subject string, kind model.EscapeKind, cause model.EscapeCause, bytes int64) model.Escape {
		return model.Escape{Subject: subject, Kind: kind, Cause: cause, Bytes: bytes, Reason: "`" + subject + "`"}
	}
	var (
		count    = escape("int64(n)", model.EscapeInteger, model.CauseInterface, 8)
		id       = escape("id", model.EscapeInteger, model.CauseInterface, 8)
		name     = escape("name", model.EscapeValue, model.CauseInterface, 16)
		order    = escape("order", model.EscapeValue, model.CauseInterface, 96)
		flag     = escape("ok", model.EscapeValue, model.CauseInterface, 1)
		returned = escape("&funcNode{}", model.EscapeNew, model.CauseReturned, 0)
		closure  = escape("func literal", model.EscapeClosure, model.CauseOutlives, 0)
		printed  = model.Escape{Subject: "i", Kind: model.EscapeInteger, Cause: model.CauseInterface, Callee: "fmt.Sprint"}
		logged   = model.Escape{Subject: "x", Kind: model.EscapeValue, Cause: model.CauseInterface, Callee: "slog.Debug"}
	)
	for title, test := range map[string]struct {
		rec    *model.Recording
		remedy report.RemedyID
		says   []string
	}{
		"a string among others":  {allocating("runtime.convTstring", 16, name, order, count, flag), "avoid-boxing", []string{"`name`", "!int64"}},
		"a struct among others":  {allocating("runtime.convT", 96, order, name, count), "avoid-boxing", []string{"`order`", "!int64"}},
		"a large integer":        {allocating("runtime.convT64", 16, count, name), "avoid-boxing", []string{"`int64(n)`", "!`name`"}},
		"one of two integers":    {allocating("runtime.convT64", 16, id, count), "avoid-boxing", []string{"`id` or `int64(n)`"}},
		"no escape that fits":    {allocating("runtime.newobject", 48, count), "reuse-or-batch", []string{"!int64"}},
		"a returned pointer":     {allocating("runtime.newobject", 48, returned), "return-or-batch", nil},
		"a function literal":     {allocating("runtime.newobject", 48, closure), "avoid-closure", nil},
		"an argument of Sprint":  {allocating("runtime.convT64", 16, printed), "use-strconv", nil},
		"an argument of a log":   {allocating("runtime.convT", 48, logged), "guard-log-call", nil},
		"many objects of 64 KiB": {allocating("runtime.newobject", 64<<10), "reuse-or-shrink", []string{"!many at once"}},
	} {
		t.Run(title, func(t *testing.T) {
			expect(t, only(t, advised(test.rec), rule.HotAllocation), test.remedy, test.says...)
		})
	}
}

func TestALoopsIndexIsNoStoredData(t *testing.T) {
	s := advised(stored(t, "index"))
	if reason := whySkipped(s, rule.LoopInvariant); reason != "" || len(findingsOf(s, rule.LoopInvariant)) > 0 {
		t.Errorf("loop-invariant is not clean: %s %+v", reason, s.Findings)
	}
	if f := only(t, s, rule.HotAllocation); !strings.HasSuffix(f.At.Source, "@index") {
		t.Errorf("it is at %+v", f.At)
	}
}

func TestOneHugeObject(t *testing.T) {
	f := only(t, advised(pasted(t, testdata(t, "heap-one-object.txt"))), rule.HotAllocation)
	expect(t, f, "shrink-object", "one object of ≈768 MiB", "!many at once")
}

func TestReadingEverythingIsToldToSizeItsBuffer(t *testing.T) {
	for _, name := range []string{"read-all", "copy-to-buffer"} {
		f := only(t, advised(stored(t, name)), rule.GrowingContainer)
		expect(t, f, "size-buffer", "io.ReadFull", "!CopyBuffer")
		// Most of it is in clearing the new arrays.
		if !strings.HasSuffix(f.At.Source, "@"+name) || f.Values[metric.TollShare] < 0.3 {
			t.Errorf("%s: %s at %+v", name, f.Cost, f.At)
		}
	}
}

// The slice always has 40 elements of 48 bytes, and append takes its capacity from 37 to 85.
func TestAFinalSizeIsOnlyBounded(t *testing.T) {
	check := func(rec *model.Recording) {
		t.Helper()
		f := only(t, advised(rec), rule.GrowingContainer)
		expect(t, f, "presize-slice", "between 38 and 85 elements")
		if f.EditBytes != 4096 {
			t.Errorf("the edit would reserve %d bytes", f.EditBytes)
		}
	}
	rec := stored(t, "forty")
	check(rec)

	// The same for 4,000 slices, where by chance three of the smallest arrays were sampled and one is expected.
	c := rec.Captures[0]
	grows := slices.MaxFunc(c.Allocs, func(a, b model.Alloc) int { return int(a.Bytes - b.Bytes) }).Sample
	c.Allocs = nil
	for size, samples := range map[int64]int64{96: 3, 384: 3, 896: 7, 1792: 16, 4096: 29} {
		objects := samples * (512 << 10) / size
		c.Allocs = append(c.Allocs, model.Alloc{Sample: grows, Samples: samples, Objects: objects, Bytes: objects * size})
	}
	check(rec)
}

func TestAnOversizedPoolComesBeforeTheGrowingOfItsItems(t *testing.T) {
	rec := stored(t, "pool-huge-first")
	c := rec.Captures[0]
	grows := slices.MaxFunc(c.Allocs, func(a, b model.Alloc) int { return int(a.Bytes - b.Bytes) }).Sample
	grows.Stack = grows.Stack[1:] // the first frame is the heap profiler's
	c.CPU = append(c.CPU, model.Timed{Sample: grows, Count: 10_000, Nanos: 40e9})
	var got []report.RuleID
	for _, f := range advised(rec).Findings {
		got = append(got, f.Rule)
	}
	if want := []report.RuleID{rule.PoolOversized, rule.GrowingContainer}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Each of its arrays is sampled once, as there is only one.
func TestOneLargeSliceIsToldToDouble(t *testing.T) {
	rec := allocating("runtime.growslice", 1)
	c := rec.Captures[0]
	grows := c.Allocs[0].Sample
	c.Allocs = nil
	for size := int64(1 << 20); size < 64<<20; size += size / 4 {
		c.Allocs = append(c.Allocs, model.Alloc{Sample: grows, Samples: 1, Objects: 1, Bytes: size})
	}
	expect(t, only(t, advised(rec), rule.GrowingContainer), "double-slice")
}
