package dump

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
	"gotoll/internal/input/goroutines"
	"gotoll/internal/input/limit"
	"gotoll/internal/input/memstats"
	"gotoll/internal/input/profile"
)

var (
	goroutineTitle  = regexp.MustCompile(`(goroutine(?:leak)?) profile: total (\d+)`)
	heapTitle       = regexp.MustCompile(`heap profile: \d+: \d+ \[\d+: \d+\] @ heap/(\d+)`)
	goroutineRecord = regexp.MustCompile(`\d{1,12}$`)
	heapRecord      = regexp.MustCompile(`(\d+): (\d+) \[(\d+): (\d+)\]$`)
	waitRecord      = regexp.MustCompile(`(\d{1,18}) \d{1,18}$`)
	clockRate       = regexp.MustCompile(`cycles/second=(\d+)$`)
	statistic       = regexp.MustCompile(`# \w+ = \d`)
)

// A textProfile is a profile as debug=1 prints it: a title, then records that each have counts and a stack.
type textProfile struct {
	kind     model.InputKind
	untitled bool  // it lacks its first line
	earlier  int   // profiles of this kind that came before it in the file
	total    int64 // goroutines, by the title
	rate     int64 // bytes to a sample, or for waits the clock's cycles in a second

	records    []textRecord
	anyFrames  bool
	statistics memstats.Figures // those at the end
	budget     limit.Budget
	err        error
}

// A textRecord is one stack with its counts.
type textRecord struct {
	model.Alloc          // unscaled; a record of goroutines has its count in Objects, and one of waits its cycles in Bytes
	addresses   []uint64 // of the calls of goroutines, innermost first
	outermost   uint64   // the address of the last frame that is listed
}

// parseTitle returns the profile of which a line is the title, or nil.
func parseTitle(line string) *textProfile {
	const longest = 150
	switch {
	case strings.HasSuffix(line, "--- contention:"):
		return &textProfile{kind: model.BlockProfile}
	case strings.HasSuffix(line, "--- mutex:"):
		return &textProfile{kind: model.MutexProfile}
	}
	at := strings.Index(line, " profile: ")
	if at < 0 {
		return nil
	}
	line = line[max(at-len("goroutineleak"), 0):min(at+longest, len(line))]
	if m := heapTitle.FindStringSubmatch(line); m != nil {
		return &textProfile{kind: model.HeapProfile, rate: number(m[1]) / 2, statistics: memstats.Figures{}} // writeHeapInternal doubles the rate
	}
	m := goroutineTitle.FindStringSubmatch(line)
	switch {
	case m == nil:
		return nil
	case m[1] == "goroutineleak":
		return &textProfile{kind: model.LeakProfile, total: number(m[2])}
	}
	return &textProfile{kind: model.GoroutineProfile, total: number(m[2])}
}

// isUntitledRecord reports whether a line such as "7 @ 0x43a1b6" is surely of a
// goroutine profile. In a block or a mutex profile, another number comes before the count.
func isUntitledRecord(line string) bool {
	const digits = "0123456789"
	counts, _, ok := strings.Cut(line, " @ 0x")
	margin := strings.TrimRight(counts, digits)
	if !ok || margin == counts {
		return false
	}
	previousWord := strings.TrimSuffix(margin, " ")
	previousWord = previousWord[strings.LastIndexByte(previousWord, ' ')+1:]
	return previousWord == "" || strings.Trim(previousWord, digits) != ""
}

// isReal reports whether the text is a profile, and not just a line that resembles a record.
func (p *textProfile) isReal() bool {
	return (!p.untitled || p.anyFrames) && (!p.isOfWaits() || p.rate > 0)
}

func (p *textProfile) isOfWaits() bool {
	return p.kind == model.BlockProfile || p.kind == model.MutexProfile
}

// line reports whether a line is part of the profile.
func (p *textProfile) line(text string) bool {
	if strings.Contains(text, "# labels: ") {
		return true // they can hold anything
	}
	if counts, addresses, ok := strings.Cut(text+" ", " @ "); ok && (addresses == "" || strings.HasPrefix(addresses, "0x")) {
		return p.addRecord(counts, addresses)
	}
	if f, address, ok := parseListedFrame(text); ok && len(p.records) > 0 {
		if r := &p.records[len(p.records)-1]; len(r.Stack) < maxFrames {
			r.Stack = append(r.Stack, f)
			r.outermost = address
		}
		p.anyFrames = true
		return true
	}
	if p.isOfWaits() {
		m := clockRate.FindStringSubmatch(text)
		if m != nil {
			p.rate = number(m[1])
		}
		return m != nil
	}
	if p.kind != model.HeapProfile || !strings.Contains(text, " = ") {
		return false
	}
	isStatistic := statistic.MatchString(text)
	if isStatistic {
		p.statistics.AddFields(text)
	}
	return isStatistic
}

func (p *textProfile) addRecord(counts, addresses string) bool {
	const longest = 100
	counts = counts[max(len(counts)-longest, 0):]
	var r textRecord
	if p.kind == model.HeapProfile {
		m := heapRecord.FindStringSubmatch(counts)
		if m == nil {
			return false
		}
		r.Alloc = model.Alloc{LiveObjects: number(m[1]), LiveBytes: number(m[2]), Objects: number(m[3]), Bytes: number(m[4])}
	} else if p.isOfWaits() {
		m := waitRecord.FindStringSubmatch(counts)
		if m == nil {
			return false
		}
		r.Bytes = number(m[1])
	} else {
		m := goroutineRecord.FindString(counts)
		if m == "" {
			return false
		}
		r.Objects = number(m)
		for word := range strings.FieldsSeq(addresses) {
			address, err := strconv.ParseUint(word, 0, 64)
			if err != nil || len(r.addresses) == maxFrames {
				break
			}
			r.addresses = append(r.addresses, address)
		}
	}
	if n := len(p.records); n > 0 {
		p.err = p.budget.AddStack(p.records[n-1].Stack)
	}
	p.records = append(p.records, r)
	return true
}

// parseListedFrame reads a frame such as "# 0x4e1a24 main.run+0x24 /app/main.go:24", whose gaps are tabs or spaces.
func parseListedFrame(line string) (f model.Frame, address uint64, ok bool) {
	before, after, ok := strings.Cut(line, "+0x")
	gap := strings.IndexAny(after, " \t")
	if !ok || gap < 0 || !strings.Contains(before, "#") {
		return f, 0, false
	}
	// The offset stands after the position in a dump, where it tells a position from other text.
	f, at := parsePosition(after[gap:] + " +0x")
	nameAt := strings.LastIndexAny(before, " \t") + 1
	f.Function = before[nameAt:]
	before = strings.TrimRight(before[:nameAt], " \t")
	address, _ = strconv.ParseUint(before[strings.LastIndexAny(before, " \t#")+1:], 0, 64)
	return f, address, at >= 0
}

// unlistedCalls returns how many of a record's addresses lie beyond its last frame, or -1 if that frame has none of them.
func (r *textRecord) unlistedCalls() int {
	for i, address := range slices.Backward(r.addresses) {
		if address == r.outermost+1 || address == r.outermost { // a frame is listed at its call, before the return address
			return len(r.addresses) - 1 - i
		}
	}
	return -1
}

func (p *textProfile) capture() *model.Capture {
	var c *model.Capture
	switch {
	case p.kind == model.HeapProfile:
		c = p.heap()
	case p.isOfWaits():
		c = p.waits()
	default:
		c = p.goroutines()
	}
	if p.earlier > 0 {
		c.Limit("The file holds %d %ss, and the figures are of the last.", p.earlier+1, p.kind)
	}
	return c
}

func (p *textProfile) goroutines() *model.Capture {
	const shortestDepth = 32 // at which a runtime cuts a stack
	sighting := func(stack model.Stack, count int64) model.Sighting {
		s := model.Sighting{Sample: model.Sample{Stack: stack}, Count: count}
		if p.kind == model.LeakProfile {
			s.Leaked = count
		}
		return s
	}
	var census goroutines.Census
	var unread model.UnreadStacks
	var listed int64
	for _, r := range p.records {
		listed += r.Objects
		// A whole stack has one address beyond its last frame, that of runtime.goexit.
		unlisted := r.unlistedCalls()
		switch {
		case len(r.Stack) == 0:
			unread.Missing += r.Objects
			census.Add(nil, sighting(nil, r.Objects))
		case unlisted > 1:
			unread.Cut += r.Objects
			census.AddCut(sighting(r.Stack, r.Objects))
		case unlisted == 0 && len(r.addresses) >= shortestDepth:
			census.AddCut(sighting(r.Stack, r.Objects))
		default:
			census.Add(nil, sighting(r.Stack, r.Objects))
		}
	}
	if missing := p.total - listed; missing > 0 {
		unread.Missing += missing
		census.Add(nil, sighting(nil, missing))
	}

	c := census.Capture(p.kind)
	c.Unread = unread
	if unread.Missing > 0 {
		c.Limit("The %s is cut short or damaged: %s of its %s have no stack.",
			p.kind, unit.Count(float64(unread.Missing)), unit.Counted(float64(max(p.total, listed)), "goroutine"))
	}
	if p.untitled {
		c.Limit("The goroutine profile lacks its first line, which gives the total, so the process may have more goroutines than these.")
	}
	return c
}

func (p *textProfile) waits() *model.Capture {
	var records []profile.Contention
	for _, r := range p.records {
		records = append(records, profile.Contention{Stack: r.Stack, Nanos: int64(min(float64(r.Bytes)/float64(p.rate)*1e9, 1e18))})
	}
	return profile.Waits(p.kind, records)
}

func (p *textProfile) heap() *model.Capture {
	var allocs []model.Alloc
	for _, r := range p.records {
		a := r.Alloc
		if a.Objects == 0 {
			continue // sampled since the last cycle, and not yet published
		}
		chance := profile.Chance(a.Objects, a.Bytes, p.rate)
		a.Samples = a.Objects
		for _, n := range []*int64{&a.Objects, &a.Bytes, &a.LiveObjects, &a.LiveBytes} {
			*n = int64(min(float64(*n)/chance, math.MaxInt64>>1))
		}
		allocs = append(allocs, a)
	}
	c := profile.Heap(allocs, true)
	p.statistics.AddTotals(c.Totals)
	c.Memory = p.statistics.Footprint()
	if c.Totals[metric.AllocBytes].Basis != metric.Counted {
		c.Limit("The heap profile lacks the statistics that end one, so it may be cut short. Its largest records come last.")
	}
	return c
}
