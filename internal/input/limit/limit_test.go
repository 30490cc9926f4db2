package limit

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
)

// built returns a profile whose samples each have one location, which stands for some inlined calls of one function.
func built(samples, inlined int, function string) []byte {
	f := &profile.Function{ID: 1, Name: function}
	location := &profile.Location{ID: 1, Line: slices.Repeat([]profile.Line{{Function: f}}, inlined)}
	p := &profile.Profile{
		SampleType: []*profile.ValueType{{Type: "cpu"}},
		Function:   []*profile.Function{f},
		Location:   []*profile.Location{location},
	}
	for range samples {
		p.Sample = append(p.Sample, &profile.Sample{Location: p.Location, Value: []int64{1}})
	}
	var out bytes.Buffer
	p.WriteUncompressed(&out)
	return out.Bytes()
}

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestProfilesThatWouldGrowAreRefusedBeforeTheyDo(t *testing.T) {
	for name, data := range map[string][]byte{
		"empty samples":   bytes.Repeat([]byte("\x12\x00"), 2<<20),
		"empty locations": bytes.Repeat([]byte("\x22\x00"), 2<<20),
		"labels":          bytes.Repeat([]byte("\x12\x04\x1a\x02\x18\x01"), 1<<19),
		"inlined calls":   built(3000, 3000, "main.f"),
		"a long name":     built(3000, 1, strings.Repeat("x", 1<<20)),
	} {
		var err error
		allocated := allocatedBy(func() { _, err = new(Budget).ReadProfile(bytes.NewReader(data)) })
		if _, refused := errors.AsType[Error](err); !refused || allocated > 32<<20 {
			t.Errorf("%s: %v, after allocating %d bytes", name, err, allocated)
		}
	}
}

func TestProfilesShareABudget(t *testing.T) {
	var b Budget
	data := built(MaxFrames/2000, 1000, "main.f")
	for i, want := range []error{nil, nil, ErrStacks} {
		if _, err := b.ReadProfile(bytes.NewReader(data)); err != want {
			t.Errorf("profile %d: %v, want %v", i, err, want)
		}
	}
}

func TestADamagedProfileIsNotCalledLarge(t *testing.T) {
	data := built(10, 1, "main.f")
	_, err := new(Budget).ReadProfile(bytes.NewReader(data[:len(data)-5]))
	if _, large := errors.AsType[Error](err); err == nil || large {
		t.Errorf("got %v", err)
	}
}

func TestOnlyMemoryThatIsHeldStopsAReader(t *testing.T) {
	const chunk, chunks = 1 << 20, 64
	for _, hold := range []bool{false, true} {
		runtime.GC()
		r := &watchedReader{r: bytes.NewReader(make([]byte, chunks<<16)), most: heapBytes() + 16*chunk}
		var held [][]byte
		var err error
		for err == nil {
			_, err = r.Read(make([]byte, 1<<16))
			if !hold {
				held = nil
			}
			held = append(held, make([]byte, chunk))
		}
		if hold && (err != ErrMemory || len(held) > chunks/2) || !hold && err != io.EOF {
			t.Errorf("holding %d MiB: %v", len(held), err)
		}
	}
}

func FuzzReadProfile(f *testing.F) {
	f.Add(built(3, 2, "main.f"))
	f.Add([]byte("\x12\x04\x1a\x02\x18\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var b Budget
		p, err := b.ReadProfile(bytes.NewReader(data))
		if err == nil && b.stacks != len(p.Sample) {
			t.Errorf("%d of %d samples are counted", b.stacks, len(p.Sample))
		}
	})
}
