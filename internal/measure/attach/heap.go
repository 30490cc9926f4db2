package attach

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
	"gotoll/internal/input/goroutines"
	"gotoll/internal/input/profile"
)

// A heapProfile is a process's allocations since it began.
type heapProfile struct {
	*model.Capture
	samplingOff bool // runtime.MemProfileRate is 0
}

// samplingOff matches the first line of a heap profile whose rate is 0.
var samplingOff = regexp.MustCompile(`^heap profile: .* @ heap/0\n`)

// heap takes a heap profile in its text form, which alone ends with the runtime's exact totals.
func (s *Service) heap(ctx context.Context) (p heapProfile, err error) {
	read := func(body io.Reader) (err error) {
		text := bufio.NewReader(body)
		start, _ := text.Peek(256)
		p.samplingOff = samplingOff.Match(start)
		p.Capture, err = readAs(model.HeapProfile, text)
		return err
	}
	err = s.get(ctx, request{endpoint: "heap", debug: 1}, read)
	if _, lost := errors.AsType[unanswered](err); err == nil || lost {
		return p, err
	}
	// This endpoint has the same data, and may be served where the other is not.
	if s.get(ctx, request{endpoint: "allocs", debug: 1}, read) == nil {
		return p, nil
	}
	return p, err
}

// allocations returns what was allocated since a heap profile, and what is live now.
func (s *Service) allocations(ctx context.Context, before heapProfile, window time.Duration) ([]*model.Capture, error) {
	after, err := s.heap(ctx)
	if err != nil {
		return nil, err
	}
	c, err := difference(before, after, window)
	if err != nil {
		return nil, err
	}
	return []*model.Capture{c}, nil
}

// difference returns what a process allocated between two of its heap profiles.
func difference(before, after heapProfile, window time.Duration) (*model.Capture, error) {
	var allocs []model.Alloc
	if !after.samplingOff { // or else its few samples are of the start of the process
		allocs = subtract(before.Allocs, after.Allocs)
	}
	counted := metric.Set{}
	for _, name := range []metric.Name{metric.AllocBytes, metric.AllocObjects, metric.GCCycles, metric.GCForced} {
		if before.Totals[name].Basis == metric.Counted && after.Totals[name].Basis == metric.Counted {
			counted.Put(name, after.Totals.Of(name)-before.Totals.Of(name), metric.Counted)
		}
		if counted.Of(name) < 0 {
			return nil, errors.New("its counts fell, so the service restarted or several processes share the address; " +
				"attach to one of them")
		}
	}
	// The runtime publishes samples as cycles end, so they cover a time that
	// is not quite the window. They give the shares, and the count the size.
	if sampled := bytesOf(allocs); sampled > 0 && counted.Has(metric.AllocBytes) {
		scale := counted.Of(metric.AllocBytes) / sampled
		for i := range allocs {
			a := &allocs[i]
			a.Objects = int64(math.Round(float64(a.Objects) * scale))
			a.Bytes = int64(float64(a.Bytes) * scale)
		}
	}
	all := bytesOf(allocs)
	allocs = slices.DeleteFunc(allocs, func(a model.Alloc) bool { return isOurs(a.Stack) })
	c := profile.Heap(allocs, after.HasLive && !after.samplingOff)
	c.Limits = nil // qualify says what holds for a window
	c.Memory = after.Memory
	// What is live is known only as of a cycle's end.
	if c.HasLive && counted.Of(metric.GCCycles) > 0 {
		theirs := slices.DeleteFunc(slices.Clone(before.Allocs), func(a model.Alloc) bool { return isOurs(a.Stack) })
		profile.AddEarlier(c, &model.Capture{Allocs: theirs})
	}
	c.Inputs[0].Seconds = window.Seconds()
	c.Totals.Nanos(metric.ProcessWall, int64(window))
	maps.Copy(c.Totals, counted)
	if bytes, ok := c.Totals[metric.AllocBytes]; ok {
		c.Totals.Put(metric.AllocRate, bytes.Value/window.Seconds(), bytes.Basis)
	}
	if peak, ok := after.Totals[metric.ProcessPeakRSS]; ok {
		c.Totals[metric.ProcessPeakRSS] = peak
	}
	qualify(c, all-bytesOf(allocs), after.samplingOff)
	return c, nil
}

// qualify says how far the allocations of a window can be trusted. ours is the bytes that were for gotoll's requests.
func qualify(c *model.Capture, ours float64, samplingOff bool) {
	const (
		fewCycles = 3
		small     = 100 << 20 // bytes; a CPU profile alone takes about 3 MiB
	)
	unsampled := bytesOf(c.Allocs) == 0
	if unsampled {
		c.Unseen = []metric.Name{metric.AllocBytes, metric.AllocObjects}
	}
	cycles, counted := c.Totals.Of(metric.GCCycles), c.Totals.Has(metric.GCCycles)
	switch {
	case samplingOff:
		c.Limit("Lines lack their bytes, and what is live is not known: the service takes no allocation samples. " +
			"Leave runtime.MemProfileRate, or GODEBUG's memprofilerate, above 0.")
	case unsampled && counted && cycles == 0:
		c.Limit("Lines lack their bytes: the runtime publishes allocation samples only as GC cycles end, " +
			"and none came in the window. Raise --seconds, or attach under load.")
	case unsampled:
		c.Limit("Lines lack their bytes: no allocation of the service's own was sampled in the window. " +
			"Raise --seconds, attach under load, or lower runtime.MemProfileRate.")
	case counted && cycles < fewCycles:
		c.Limit("The window had only %s, and the runtime publishes allocation samples as they end, "+
			"so the lines' shares are partly from before it. Raise --seconds.", unit.Counted(cycles, "GC cycle"))
	}
	total := c.Totals[metric.AllocBytes]
	if total.Basis == metric.Counted && (total.Value < small || ours > total.Value/20) {
		size := "a few MiB, as a rule"
		if ours > 0 {
			size = unit.Figure(ours, metric.Bytes, metric.Sampled)
		}
		c.Limit("The total allocated includes what the service took to answer gotoll: %s.", size)
	}
}

// subtract returns the allocations that only the later of two profiles has, with its live figures.
func subtract(before, after []model.Alloc) []model.Alloc {
	var allocs []model.Alloc
	index := map[string]int{}
	for _, a := range after {
		key := goroutines.Key(a.Stack)
		if _, ok := index[key]; !ok {
			index[key] = len(allocs)
			allocs = append(allocs, model.Alloc{Sample: a.Sample})
		}
		sum := &allocs[index[key]]
		sum.Samples += a.Samples
		sum.Objects += a.Objects
		sum.Bytes += a.Bytes
		sum.LiveObjects += a.LiveObjects
		sum.LiveBytes += a.LiveBytes
	}
	for _, a := range before {
		if i, ok := index[goroutines.Key(a.Stack)]; ok {
			sum := &allocs[i]
			sum.Samples = max(sum.Samples-a.Samples, 0)
			sum.Objects = max(sum.Objects-a.Objects, 0)
			sum.Bytes = max(sum.Bytes-a.Bytes, 0)
		}
	}
	return slices.DeleteFunc(allocs, func(a model.Alloc) bool { return a.Bytes == 0 && a.LiveBytes == 0 })
}

// isOurs reports whether a stack is of the work of serving profiles and traces.
func isOurs(stack model.Stack) bool {
	return slices.ContainsFunc(stack, func(f model.Frame) bool {
		return strings.HasPrefix(f.Function, "net/http/pprof.") ||
			f.Function == "runtime/pprof.profileWriter" ||
			strings.HasPrefix(f.Function, "runtime/trace.Start.") ||
			strings.HasPrefix(f.Function, "runtime/trace.(*traceMultiplexer).")
	})
}

func bytesOf(allocs []model.Alloc) (sum float64) {
	for _, a := range allocs {
		sum += float64(a.Bytes)
	}
	return sum
}
