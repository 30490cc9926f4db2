package gclog

import (
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/input/logtext"
)

const (
	mib    = 1 << 20
	absent = -1
)

type figures map[metric.Name]float64

func (want figures) check(t *testing.T, c *model.Capture) {
	t.Helper()
	for name, v := range want {
		if got, ok := c.Totals[name]; ok == (v == absent) || ok && math.Abs(got.Value-v) > 1e-9*max(math.Abs(v), 1e-3) {
			t.Errorf("%s: %s is %+v, want %v", c.Name, name, got, v)
		}
	}
}

func sample(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func mustRead(t *testing.T, o Options, processes int, files ...file) []*model.Capture {
	t.Helper()
	captures, err := readFiles(o, files...)
	if err != nil || len(captures) != processes {
		t.Fatalf("%s gives %d processes and %v, want %d", files[0][0], len(captures), err, processes)
	}
	return captures
}

func wantCaveat(t *testing.T, c *model.Capture, words string) {
	t.Helper()
	if !strings.Contains(strings.Join(c.Limits, "\n"), words) {
		t.Errorf("%s: no caveat says %q: %q", c.Name, words, c.Limits)
	}
}

var lines = []struct {
	name, text string
	want       figures
}{
	{"Go 1.5", "gc 4 @1.000s 2%: 0.10+2.0+0.50+7.0+0.40 ms clock, 0.20+2.0+0+1.0/5.0/3.0+0.80 ms cpu, 4->5->2 MB, 4 MB goal, 2 P",
		figures{metric.GCPauseTotal: 0.0005, metric.GCCPU: 0.0115, metric.GCOvershootMax: mib, metric.GCShare: absent, metric.AllocBytes: absent}},
	{"before Go 1.5's release", "gc #4 @1.000s 2%: 1+2+0+7+1 ms clock, 2+2+0+1/5/3+2 ms cpu, 4->5->2 MB, 2 P",
		figures{metric.GCPauseTotal: 0.002, metric.GCOvershoots: absent}},
	{"forced in Go 1.6, with the last cycle's marking", "gc 9 @5.000s 0%: 0.10+0+8.0 ms clock, 0.40+3.0/20/9.0+32 ms cpu, 9->9->2 MB, 9 MB goal, 4 P (forced)",
		figures{metric.GCForced: 1, metric.GCCPU: 0.0081, metric.GCAssistTime: 0, metric.GCAssistShare: absent}},
	{"a leak check", "gc 1 @0.024s 0% (checking for goroutine leaks): 0.055+0.30+0.003 ms clock, 0.11+0/0.12/0.10+0.006 ms cpu, 0->0->0 MB, 4 MB goal, 0 MB stacks, 0 MB globals, 2 P (forced)",
		figures{metric.GCCycles: 1, metric.GCPauseMax: 55e-6}},
	{"the GC off", "gc 1 @0.023s 0%: 0.051+1.6+0.002 ms clock, 0.10+0/0.37/2.0+0.005 ms cpu, 0->0->0 MB, 17592186044415 MB goal, 2 P (forced)",
		figures{metric.GCCycles: 1, metric.GCOvershoots: absent}},
	{"a heap under a MiB", "gc 1 @0.023s 0%: 0.051+1.6+0.002 ms clock, 0.10+0/0.37/2.0+0.005 ms cpu, 0->0->0 MB, 4 MB goal, 2 P (forced)",
		figures{metric.GCCycles: 1, metric.AllocBytes: absent, metric.AllocRate: absent}},
	{"a coarse clock", "gc 7 @1.000s 0%: 0+0+0 ms clock, 0+0/0/0+0 ms cpu, 4->4->0 MB, 5 MB goal, 8 P\ngc 8 @1.000s 0%: 0+0+0 ms clock, 0+0/0/0+0 ms cpu, 4->4->0 MB, 5 MB goal, 8 P",
		figures{metric.GCCycles: 2, metric.GCPauseMax: absent, metric.GCPauseP50: absent, metric.GCRate: absent, metric.AllocBytes: 4 * mib}},
	{"a start that wrapped round", "gc 1 @18446744073.709s 0%: 0.10+1.0+0.10 ms clock, 0.20+0/1.0/0+0.20 ms cpu, 4->4->1 MB, 5 MB goal, 2 P\n" +
		"gc 2 @0.100s 0%: 0.10+1.0+0.10 ms clock, 0.20+0/1.0/0+0.20 ms cpu, 4->4->1 MB, 5 MB goal, 2 P", figures{metric.GCCycles: 2, metric.GCRate: absent}},
	{"the timer", "GC forced by the admin\nGC forced\ngc 2 @120.028s 0%: 0.33+0.27+0.005 ms clock, 0.67+0/0.16/0.33+0.011 ms cpu, 0->0->0 MB, 4 MB goal, 2 P\nreload (forced)",
		figures{metric.GCTimed: 1, metric.GCForced: 0}},
	{"quoted-printable mail", "gc 2 @120.028s 0%: 0.33+0.27+0.005 ms clock, 0.67+0/0.16/0.33+0.011 ms cpu, 1=\n2->13->10 MB, 14 MB goal, 2 P", figures{metric.GCHeapMax: 13 * mib}},
	{"scvg", "scvg0: 3 MB released\nscvg-1: 2 MB released\nscvg: 512 KB released\nforced scvg: inuse: 6, idle: 54, sys: 60, released: 52, consumed: 8 (MB)",
		figures{metric.ScavengerReturned: 5.5 * mib, metric.ScavengerReleased: 52 * mib, metric.ScavengerInUse: 0.75, metric.GCCycles: absent}},
	{"scav", "scav 7 100 KiB work, 900 KiB total, 90% util\nscav 24 KiB work, 900 KiB total, 90% util [controller reset]\n" +
		"scav 800 KiB work (bg), 100 KiB work (eager), 2048 KiB now, 40% util (forced)",
		figures{metric.ScavengerReturned: mib, metric.ScavengerReleased: 2 * mib, metric.ScavengerInUse: 0.4, metric.GCForced: absent}},
	{"schedtrace", "SCHED 10ms: gomaxprocs=2 idleprocs=1 threads=3 spinningthreads=1 idlethreads=0 runqueue=1 [2 3]\n" +
		"SCHED 20ms: gomaxprocs=2 idleprocs=0 threads=9 spinningthreads=1 needspinning=0 idlethreads=0 runqueue=0 [ 10\n 2 ] schedticks=[ 70 80 ]\n" +
		"SCHED 30ms: gomaxprocs=2 idleprocs=2 threads=4 spinningthreads=0 needspinning=1 idlethreads=1 runqueue=1 gcwaiting=false nmidlelocked=-1\n" +
		"  P0: status=0 schedtick=0 syscalltick=0 m=nil runqsize=2 gfreecnt=0 timerslen=0\n  G1: status=1(chan receive) m=nil lockedm=0",
		figures{metric.SchedSnapshots: 3, metric.SchedQueueMax: 12, metric.SchedQueueMean: 7, metric.SchedIdleShare: 0.5, metric.SchedThreadsMax: 9}},
	{"inittrace", "init runtime @0.062 ms, 5.4 ms clock, 0 bytes, 0 allocs\ninit example.com/a @5.9 ms, 0.10 ms clock, 9312 bytes, 151 allocs",
		figures{metric.InitTime: 0.0055, metric.InitBytes: 9312, metric.InitObjects: 151, metric.GCCycles: absent}},
	{"stackDebug", "stackalloc 32768\ncopystack gp=0xc01e0 [0xc2000 0xc2720 0xc2800] -> [0xec000 0xf3f20 0xf4000]/32768\nshrinking stack 32768->16384\n" +
		"copystack gp=0xc01e0 [0xec000 0xf3000 0xf4000] -> [0x10000 0x13000 0x14000]/16384\ncopystack gp=0xc01e0 [0x2000 0x27b0 0x27c0]/2048 -> [0x4000 0x4f90 0x4fa0]/4096",
		figures{metric.StackGrowths: 2, metric.StackShrinks: 1, metric.StackCopied: 224 + 16, metric.StackSizeMax: 32768}},
}

func TestEachKindOfLine(t *testing.T) {
	for _, l := range lines {
		l.want.check(t, mustRead(t, Options{}, 1, file{l.name, l.text})[0])
	}
}

func TestWhatRealRuntimesPrinted(t *testing.T) {
	for name, want := range map[string]figures{
		"go1.13.log":     {metric.GCCycles: 1, metric.GCScanMean: 240240, metric.GCHeapMax: 4 * mib, metric.ScavengerInUse: 0.5, metric.SchedSnapshots: 1},
		"go1.21.log":     {metric.GCCycles: 3, metric.GCPauseTotal: 371e-6, metric.GCLiveMax: 5 * mib, metric.AllocBytes: 15 * mib, metric.ScavengerReleased: 1608 << 10},
		"go1.27.log":     {metric.GCCycles: 3, metric.GCPauseTotal: 1744e-6, metric.GCHeapMax: 10 * mib, metric.SchedThreadsMax: 3},
		"clean.log":      {metric.GCCycles: 20, metric.GCPauseTotal: 10.541e-3, metric.GCLiveMax: 15 * mib, metric.GCForced: 1, metric.GCOvershoots: 2},
		"torn.log":       {metric.GCCycles: 1, metric.GCPauseTotal: 6.609e-3, metric.GCLiveMax: 19 * mib, metric.GCAssistTime: 0.028},
		"powershell.log": {metric.GCCycles: 2, metric.GCPauseTotal: 1.124e-3},
	} {
		c := mustRead(t, Options{}, 1, file{name, sample(t, name)})[0]
		if want.check(t, c); strings.Contains(strings.Join(c.Limits, ""), "repair") {
			t.Errorf("%s: %q", name, c.Limits)
		}
	}
}

// steady prints cycles on 4 Ps that end at a time and at each step after it. Each allocates 50 MiB and marks for some ms of CPU.
func steady(first, count int, end, step time.Duration, marking int, live func(i int) int) (text []string) {
	for i := range count {
		text = append(text, fmt.Sprintf("gc %d @%.3fs 1%%: 0+10+0 ms clock, 0+0/%d/5.0+0 ms cpu, %d->%[4]d->%d MB, 900 MB goal, 4 P",
			first+i, (end+time.Duration(i)*step-10*time.Millisecond).Seconds(), marking, live(i-1)+50, live(i)))
	}
	return text
}

func level(int) int { return 100 }

func TestSharesLeaveOutIdlingAndFindTheWorst(t *testing.T) {
	const step = 100 * time.Millisecond
	text := joined(slices.Concat(
		steady(2, 2, 10*time.Second, 10*time.Second, 20, level),
		steady(4, 50, 20*time.Second+step, step, 20, level),
		steady(54, 10, 25*time.Second+step, step, 40, level),
		steady(64, 39, 26*time.Second+step, step, 20, level),
	))
	c := mustRead(t, Options{}, 1, text)[0]
	figures{
		metric.LogCovered: 19.9, metric.GCShare: 2.2 / (4 * 19.9), metric.GCShareBusy: 2.0 / (4 * 9), metric.GCShareWorst: 0.1, metric.GCSharePrinted: 0.01,
		metric.GCShareIdle: 0.5 / (4 * 19.9), metric.GCRate: 100 / 19.9, metric.AllocRate: 5000 * mib / 19.9, metric.GCLiveTrend: 0,
	}.check(t, c)
	if w := c.Log.Worst; w.From != 25 || w.To != 26 {
		t.Errorf("the worst window is %+v", w)
	}
	window := Options{From: 25 * time.Second, To: 26 * time.Second, Requests: 1000}
	figures{metric.GCCycles: 10, metric.GCShare: 0.1, metric.GCRate: 10, metric.LoadRequestsPerGC: 100}.check(t, mustRead(t, window, 1, text)[0])
}

func TestNoRateIsTakenAcrossAGap(t *testing.T) {
	text := slices.Delete(steady(10, 30, time.Minute, time.Second, 20, level), 5, 15)
	c := mustRead(t, Options{Requests: 300}, 1, joined(text))[0]
	figures{metric.GCCycles: 20, metric.LogCovered: 18, metric.GCRate: 1, metric.AllocRate: 50 * mib, metric.LoadRequestsPerGC: 10}.check(t, c)
	wantCaveat(t, c, "lacks 10 cycles")
}

func TestALongLogKeepsFewCyclesAndExactTotals(t *testing.T) {
	const n = 3*maxKeptCycles + 1
	text := steady(2, n, time.Minute, time.Second, 20, func(i int) int { return 100 + (i+100)/100 })
	forwards := mustRead(t, Options{}, 1, joined(text))[0]
	slices.Reverse(text)
	for _, c := range []*model.Capture{forwards, mustRead(t, Options{}, 1, joined(text))[0]} {
		figures{metric.GCCycles: n, metric.LogCovered: n - 1, metric.GCShare: 0.005, metric.AllocBytes: (n - 1) * 50 * mib, metric.GCLiveFirst: 101 * mib}.check(t, c)
		if trend := c.Totals[metric.GCLiveTrend]; math.Abs(trend.Value-mib/100) > trend.Margin || trend.Margin > mib/5000 {
			t.Errorf("the trend is %+v, want a MiB in 100 s", trend)
		}
		if len(c.Cycles) != maxKeptCycles || c.Cycles[maxKeptCycles-1].Number != n+1 || c.End.LostCycles != n-maxKeptCycles || len(c.Series) > maxBuckets {
			t.Errorf("%d cycles and %d points are kept, and %d lost", len(c.Cycles), len(c.Series), c.End.LostCycles)
		}
		if len(c.Log.Earlier.Waypoints) == 0 {
			t.Error("nothing stands for the cycles that were dropped")
		}
		if diff := cmp.Diff(forwards.Log, c.Log, cmpopts.IgnoreTypes(model.Outline{})); diff != "" {
			t.Errorf("newest first:\n%s", diff)
		}
	}
}

func TestWhichCyclesAreOneProcess(t *testing.T) {
	all := strings.Split(strings.TrimSpace(sample(t, "clean.log")), "\n")
	named := func(name string, parts ...[]string) file { return file{name, joined(slices.Concat(parts...))[1]} }
	var twice, withIDs []string
	for i, line := range all {
		if twice = append(twice, line); i >= 4 {
			twice = append(twice, all[i-4])
		}
		withIDs = append(withIDs, fmt.Sprintf("request-%c%x %s", 'k'+i%9, i*7919, line))
	}
	for _, c := range []struct {
		files  []file
		cycles []float64
		caveat string
	}{
		{[]file{named("restart", all[:12], []string{all[12][:45] + "starting"}, all)}, []float64{12, 20}, "1 line of gctrace cut"},
		{[]file{named("a restart after a late start", all[15:], all[:10])}, []float64{5, 10}, ""},
		{[]file{named("a gap after a restart", all[:12], all[:10], all[13:])}, []float64{12, 17}, ""},
		{[]file{named("two without names", twice, all[16:])}, []float64{20, 20}, "told apart"},
		{[]file{named("a prefix that is no name", withIDs[:8], withIDs[12:])}, []float64{16}, "lacks 4"},
		{[]file{named("newest second first", all[14:], all[7:14], all[:7])}, []float64{20}, ""},
		{[]file{named("a shipper's retry", all[:9], all[5:])}, []float64{20}, "4 cycles came more than once"},
		{[]file{named("monday", all[:15]), named("tuesday", all[10:])}, []float64{20}, "5 cycles came more than once"},
		{[]file{named("app.log", all[14:]), named("app.log.2.gz", all[:6]), named("app.log.1", []string{"quiet"})}, []float64{12}, "lacks 8"},
		{[]file{named("app-2026-03-09T10-00-00.000.log", all[:6]), named("app.log", all[14:])}, []float64{12}, "lacks 8"},
		{[]file{named("pod-a.log", all[:6]), named("pod-b.log", all[14:])}, []float64{6, 6}, ""},
		{[]file{named("old", all[:6], []string{all[6][:20]}), named("new", []string{all[6][20:]}, all[7:])}, []float64{19}, "lacks 1 cycle"},
	} {
		captures := mustRead(t, Options{}, len(c.cycles), c.files...)
		for i, want := range c.cycles {
			figures{metric.GCCycles: want}.check(t, captures[i])
		}
		wantCaveat(t, captures[0], c.caveat)
	}
}

const crash = `runtime: goroutine stack exceeds 1000000000-byte limit
runtime: sp=0xc0201603a0 stack=[0xc020160000, 0xc040160000]
fatal error: stack overflow

runtime stack:
runtime.throw({0x50e9ea?, 0x200000008?})
	runtime/panic.go:1229 +0x48 fp=0x7e98 sp=0x7e68 pc=0x47db68

goroutine 1 gp=0xc0401e0 m=2 mp=0xc07a808 [running]:
`

func TestAnOverflowNamesItsRecursion(t *testing.T) {
	round := "main.(*tree).walk(0x0?)\n\t/src/tree.go:18 +0x51 fp=0x1040 sp=0x1000 pc=0x4dc391\nmain.visit(...)\n\t/src/main.go:7\n"
	text := strings.Split(crash+strings.Repeat(round, 3)+"...990 frames elided...\n"+round+"runtime.goexit({})\n\truntime/asm_amd64.s:1 +0x1\n", "\n")
	want := &model.Overflow{Limit: 1e9, Depth: 999, RoundBytes: 64, Stack: model.Stack{
		{Function: "main.(*tree).walk", File: "/src/tree.go", Line: 18}, {Function: "main.visit", File: "/src/main.go", Line: 7},
	}}
	for _, s := range shippers[:10] {
		for range 2 {
			if diff := cmp.Diff(want, mustRead(t, Options{}, 1, joined(s.ship(text)))[0].Overflow); diff != "" {
				t.Errorf("%s:\n%s", s.name, diff)
			}
			slices.Reverse(text)
		}
	}
	cycles := sample(t, "clean.log")
	if runs := mustRead(t, Options{}, 2, file{"gc.log", cycles + joined(text)[1] + cycles}); runs[0].Overflow == nil || runs[1].Overflow != nil {
		t.Errorf("the crash ends the first run, but they have %v and %v", runs[0].Overflow, runs[1].Overflow)
	}
}

func TestOneLineIsExplained(t *testing.T) {
	var got []string
	for _, f := range mustRead(t, Options{}, 1, file{"line", lines[4].text})[0].Log.Fields {
		if got = append(got, f.Text); strings.HasSuffix(f.Text, "goal") != (f.Meaning == "No goal: the GC is off.") {
			t.Errorf("%+v", f)
		}
	}
	const want = "gc 1|@0.023s|0%|0.051 ms clock|1.6 ms clock|0.002 ms clock|0.10 ms cpu|0 ms cpu|0.37 ms cpu|2.0 ms cpu|0.005 ms cpu|" +
		"0 MB|0 MB|0 MB|17592186044415 MB goal|2 P|(forced)"
	if strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func TestAnEmptyWindowSaysWhatTheLogCovers(t *testing.T) {
	_, err := readFiles(Options{From: time.Hour}, file{"x.log", sample(t, "clean.log")})
	if err == nil || !strings.Contains(err.Error(), "from 22ms to 1.47s") {
		t.Errorf("got %v", err)
	}
}

func TestTooManyProcessesAreRefused(t *testing.T) {
	if _, err := readFiles(Options{}, file{"x.log", strings.Repeat(lines[4].text+"\n", 2*maxProcesses)}); err == nil || !strings.Contains(err.Error(), "over 5000 processes") {
		t.Errorf("got %v", err)
	}
}

func TestFlags(t *testing.T) {
	for args, want := range map[string]string{
		"-from @1.5s -to 2m -requests 7": "{1.5s 2m0s 7}", "-from 90": "{1m30s 0s 0}",
		"-from 12:00": "from the start of the process", "-to 0": "later time", "-requests 1e4": "plain digits", "-from 2m -to 1m": "swap them",
	} {
		var o Options
		flags := flag.NewFlagSet("", flag.ContinueOnError)
		flags.SetOutput(io.Discard)
		o.Flags(flags)
		if got := fmt.Sprint(flags.Parse(strings.Fields(args)), o.Check(), o); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", args, got, want)
		}
	}
}

func TestReaderAgreesWithLog(t *testing.T) {
	for _, name := range []string{"go1.13.log", "go1.27.log"} {
		var r Reader
		var got []model.Cycle
		for line := range strings.Lines(sample(t, name) + "\n") {
			if c, ok := r.Line(line); ok {
				got = append(got, c)
			}
		}
		if diff := cmp.Diff(mustRead(t, Options{}, 1, file{name, sample(t, name)})[0].Cycles, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestReassemblyTakesBoundedWork(t *testing.T) {
	var text strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&text, "app%dx | gc 7 @1.000s 1%%: 0.10+20\n", i)
	}
	s := logtext.NewScanner(strings.NewReader(text.String()))
	f := New(Options{}).Open("cut.log", s)
	for s.Scan() {
		f.Line(s.Line())
	}
	if !f.isOverBudget() || f.offersLeft < -1 || len(f.fragments) > 0 || f.Close().Damaged == 0 {
		t.Errorf("%d offers are left, and %d fragments wait", f.offersLeft, len(f.fragments))
	}
}
