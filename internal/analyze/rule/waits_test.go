package rule_test

import (
	"strings"
	"testing"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// throttled returns ten seconds under a quota of two cores, with a GC cycle in each second. It was stopped after some polls.
func throttled(procs int, stoppedAt func(poll int) bool) *model.Capture {
	c := &model.Capture{Info: model.Info{GOMAXPROCS: procs, Totals: metric.Set{}}}
	var stops int64
	for poll := range 100 {
		if stoppedAt(poll) {
			stops++
		}
		c.Series = append(c.Series, model.Point{At: int64(poll) * 100e6, Throttled: stops})
		if poll%10 == 0 {
			c.Cycles = append(c.Cycles, model.Cycle{Start: int64(poll)*100e6 + 10e6, Mark: 30e6})
		}
	}
	for name, value := range map[metric.Name]float64{
		metric.ProcessWall: 10, metric.ProcessCPU: 12, metric.CPUContainer: 12.5,
		metric.CPUQuota: 2, metric.CPUThrottled: float64(stops) / 20, metric.CPUThrottledShare: float64(stops) / 100,
	} {
		c.Totals.Put(name, value, metric.Counted)
	}
	return c
}

func TestThrottling(t *testing.T) {
	inCycles, always := func(poll int) bool { return poll%10 == 1 }, func(int) bool { return true }
	finding := func(c *model.Capture) report.Finding { return only(t, advised(recordingOf(c)), rule.CPUThrottled) }
	expect(t, finding(throttled(16, inCycles)), "fit-gomaxprocs", "quota of 2 cores in 10% of the periods", "--env GOMAXPROCS=2")
	expect(t, finding(throttled(2, inCycles)), "collect-less-often", "and in 0% of the others")
	expect(t, finding(throttled(2, always)), "raise-quota", "1.2 cores")

	byOthers := throttled(2, always)
	byOthers.Totals.Put(metric.CPUContainer, 20, metric.Counted)
	for _, c := range []*model.Capture{byOthers, throttled(16, func(poll int) bool { return poll == 50 })} {
		if s := advised(recordingOf(c)); len(findingsOf(s, rule.CPUThrottled)) > 0 || whySkipped(s, rule.CPUThrottled) != "" {
			t.Errorf("findings %+v, skipped %+v", s.Findings, s.Skipped)
		}
	}
}

func TestALocksRemedyFitsItsHolder(t *testing.T) {
	for want, use := range map[report.RemedyID]model.Hold{
		"use-atomic": {Use: model.OnlyCounts}, "read-lock": {Use: model.OnlyReads}, "shard-lock": {Use: model.WritesByKey},
		"hold-less": {Use: model.OnlyReads, Shared: true},
	} {
		rec := stored(t, "lock-contention")
		for _, source := range rec.Sources {
			if source.Hold != nil {
				use.From, use.To = source.Hold.From, source.Hold.From // which leaves its sleep outside
				source.Hold = &use
			}
		}
		expect(t, only(t, advised(rec), rule.LockContention), want)
	}
}

const (
	blockProfile = `--- contention:
cycles/second=1000
9000 400 @ 0x1 0x2
#	0x1	sync.(*Mutex).Lock+0x1	/go/src/sync/mutex.go:46
#	0x2	main.price+0x1	/src/shop/price.go:24

80000 3 @ 0x3 0x4
#	0x3	runtime.chanrecv1+0x1	/go/src/runtime/chan.go:1
#	0x4	main.worker+0x1	/src/shop/work.go:9
`
	mutexProfile = `--- mutex:
cycles/second=1000
sampling period=1
8000 40 @ 0x5 0x6
#	0x5	sync.(*Mutex).Unlock+0x1	/go/src/sync/mutex.go:65
#	0x6	main.refresh+0x1	/src/shop/price.go:15
`
)

func TestBlockAndMutexProfilesGiveWhatEachKnows(t *testing.T) {
	for text, want := range map[string]struct {
		at, says string
		seconds  float64
	}{
		blockProfile:                {"price.go:24", "a mutex profile does", 9},
		mutexProfile:                {"price.go:15", "a block profile does", 8},
		blockProfile + mutexProfile: {"price.go:24", "held at price.go:15", 9},
	} {
		s := advised(pasted(t, text))
		f := only(t, s, rule.LockContention)
		expect(t, f, "hold-less", want.says)
		if f.At.Position() != want.at || s.Metrics.Of(metric.WaitLock) != want.seconds || s.Metrics.Has(metric.WaitSleep) {
			t.Errorf("the finding is at %s, and the metrics are %v", f.At.Position(), s.Metrics)
		}
	}
	off := advised(pasted(t, "--- mutex:\ncycles/second=1000\nsampling period=0\n"))
	if off.Metrics.Has(metric.WaitLock) || !strings.Contains(strings.Join(off.Caveats, ""), "SetMutexProfileFraction") {
		t.Errorf("a profile that is turned off gives %v and %q", off.Metrics, off.Caveats)
	}
}

func TestADumpNamesTheQueueAndWhoIsPastIt(t *testing.T) {
	const (
		waiter = "goroutine 20 [sync.Mutex.Lock]:\nsync.(*Mutex).Lock(...)\n\t/go/src/sync/mutex.go:46\n" +
			"main.record()\n\t/src/shop/main.go:15 +0x5e\ncreated by main.main in goroutine 1\n\t/src/shop/main.go:29 +0x25\n\n"
		holder = "goroutine 9 [sleep]:\ntime.Sleep(0x1)\n\t/go/src/runtime/time.go:363 +0x165\n" +
			"main.record()\n\t/src/shop/main.go:17 +0x5e\ncreated by main.main in goroutine 1\n\t/src/shop/main.go:29 +0x25\n\n"
	)
	queue := func(n int) (dump string) {
		for i := range n {
			dump += strings.Replace(waiter, "goroutine 20", "goroutine 2"+strings.Repeat("1", i+1), 1)
		}
		return dump + holder
	}
	f := only(t, advised(pasted(t, queue(12))), rule.LockContention)
	expect(t, f, "hold-less", "12 goroutines queue for the lock at main.go:15", "at main.go:17, and may be")
	if found := findingsOf(advised(pasted(t, queue(3))), rule.LockContention); len(found) > 0 {
		t.Errorf("three goroutines make a finding: %+v", found)
	}
}
