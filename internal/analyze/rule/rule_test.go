package rule_test

import (
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/analyze/rule"
	"gotoll/internal/code/annotate"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/input/detect"
	"gotoll/internal/input/recording"
)

// stored opens a recording of the program in e2e/testdata/rules. e2e/rules_test.go says how to make them again.
func stored(t *testing.T, name string) *model.Recording {
	t.Helper()
	rec, err := recording.Open("../../fixture/testdata/rules/" + name + ".toll")
	if err != nil {
		t.Fatal(err)
	}
	return rec
}

// pasted reads some text as `gotoll report` does.
func pasted(t *testing.T, text string) *model.Recording {
	t.Helper()
	rec, _, err := detect.Load([]string{"-"}, detect.Options{Stdin: strings.NewReader(text)})
	if err != nil {
		t.Fatal(err)
	}
	return rec
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// advisedOn returns the first subject of a recording, with its findings.
func advisedOn(m rule.Machine, rec *model.Recording) *report.Subject {
	r := bill.Report(rec)
	annotate.Quote(r, rec.Sources)
	rule.Advise(r, rec, m)
	return r.Subjects[0]
}

func advised(rec *model.Recording) *report.Subject { return advisedOn(rule.Machine{}, rec) }

func recordingOf(c *model.Capture) *model.Recording {
	return &model.Recording{Captures: []*model.Capture{c}}
}

func findingsOf(s *report.Subject, id report.RuleID) []report.Finding {
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f report.Finding) bool { return f.Rule != id })
}

// only returns a subject's one finding of a rule.
func only(t *testing.T, s *report.Subject, id report.RuleID) report.Finding {
	t.Helper()
	found := findingsOf(s, id)
	if len(found) != 1 {
		t.Fatalf("want one finding of %s, got %+v", id, s.Findings)
	}
	return found[0]
}

// expect checks a finding's remedy, and some parts of its sentences. A part that starts with ! must not be in them.
func expect(t *testing.T, f report.Finding, remedy report.RemedyID, parts ...string) {
	t.Helper()
	words := strings.Join([]string{f.Summary, f.Why, f.Action, f.Try}, " ")
	if f.Remedy != remedy {
		t.Errorf("the remedy is %s, want %s: %s", f.Remedy, remedy, words)
	}
	for _, part := range parts {
		if text, banned := strings.CutPrefix(part, "!"); strings.Contains(words, text) == banned {
			t.Errorf("want %q in: %s", part, words)
		}
	}
}

// stackOf makes a stack from its functions, innermost first. Those of package main are the user's, at main.go:7.
func stackOf(functions ...string) (stack model.Stack) {
	for _, function := range functions {
		pkg, _, _ := strings.Cut(function, ".")
		f := model.Frame{Function: function, File: pkg + "/file.go", Line: 1}
		if pkg == "main" {
			f = model.Frame{Function: function, File: "main.go", Line: 7, Yours: true}
		}
		stack = append(stack, f)
	}
	return stack
}

// busyIn returns a capture that spent a second of CPU at one stack.
func busyIn(stack model.Stack, probes ...model.Probe) *model.Capture {
	c := &model.Capture{Info: model.Info{Probes: append(probes, model.ProbeCPU), Totals: metric.Set{}}}
	c.CPU = []model.Timed{{Sample: model.Sample{Stack: stack}, Count: 250, Nanos: 1e9}}
	return c
}

// whySkipped returns the reason for which a rule was skipped, or "" if it ran.
func whySkipped(s *report.Subject, id report.RuleID) string {
	for _, skipped := range s.Skipped {
		if skipped.Rule == id {
			return skipped.Reason
		}
	}
	return ""
}

// A loss takes some data out of a recording.
type loss struct {
	apply  func(*model.Recording)
	advice string // a part of the way to get it back
}

var (
	noCycles = loss{func(r *model.Recording) { r.Captures[0].Cycles = nil }, "GODEBUG=gctrace=1"}
	noSource = loss{func(r *model.Recording) { r.Sources = nil }, "without --no-source"}
	tooShort = loss{func(r *model.Recording) {
		c := r.Captures[0]
		c.CPU = c.CPU[:1]
		c.CPU[0].Count = 1
	}, "a second of CPU"}
	noPools = loss{func(r *model.Recording) {
		c := r.Captures[0]
		c.Probes = slices.DeleteFunc(c.Probes, func(p model.Probe) bool { return p == model.ProbePool })
	}, "probes"}
	noScheduler = loss{func(r *model.Recording) {
		c := r.Captures[0]
		c.Probes = slices.DeleteFunc(c.Probes, func(p model.Probe) bool { return p == model.ProbeSched })
	}, "probes"}
	noWaits = loss{func(r *model.Recording) {
		c := r.Captures[0]
		c.Waits, c.Bands, c.Probes = nil, nil, model.FirstProbes()
	}, "gotoll run"}
	noMemory = loss{func(r *model.Recording) {
		c := r.Captures[0]
		c.Memory, c.HasLive, c.Probes = nil, false, nil
	}, "a heap profile"}
	noEnd        = loss{func(r *model.Recording) { r.Captures[0].End = nil }, "finish"}
	noGoroutines = loss{func(r *model.Recording) {
		r.Captures[0].Goroutines = nil
		delete(r.Captures[0].Totals, metric.GoroutineAlive)
	}, "a goroutine dump"}
)

// A fault is a case of the program in e2e/testdata/rules. It has a recording, and so has its near miss.
type fault struct {
	name    string
	rule    report.RuleID
	remedy  report.RemedyID
	says    string // a part of the finding's sentences
	command string // the next step's, before the workload
	atLine  bool   // the finding is at the line marked @name; otherwise it has no line
	needs   loss   // without this the rule is skipped
}

const proveEdit = "prove --base HEAD"

var faults = []fault{
	{"close-body", rule.GoroutinePileup, "close-body", "1,800 goroutines", proveEdit, true, noGoroutines},
	{"concatenation", rule.GrowingContainer, "use-builder", "the string `text`", "fix", true, tooShort},
	{"gc-assist", rule.GCAssist, "allocate-less-here", "This line", "tune", true, noCycles},
	{"gc-forced", rule.GCForced, "remove-forced-gc", "asked for", proveEdit, true, noCycles},
	{"gc-headroom", rule.GCHeadroom, "raise-gogc", "Set GOGC=", "prove --env GOGC=", false, noCycles},
	{"gc-limit-thrash", rule.GCLimitThrash, "raise-memory-limit", "GOMEMLIMIT=", "prove --env GOGC=", false, noCycles},
	{"gc-long-pause", rule.GCLongPause, "allow-preemption", "over 10 ms", proveEdit, false, noCycles},
	{"gc-scan-heavy", rule.GCScanHeavy, "drop-pointers", "follow the pointers", "tune", true, noCycles},
	{"gc-small-heap", rule.GCSmallHeap, "heap-floor", "Or set GOGC=", "fix --memory ", false, noCycles},
	{"goroutine-pileup", rule.GoroutinePileup, "end-goroutine", "3,000 never ended", proveEdit, true, noGoroutines},
	{"growing-container", rule.GrowingContainer, "presize-slice", "with a capacity of `n`", "fix", true, tooShort},
	{"heap-growth", rule.HeapGrowth, "bound-container", "still rising", "run --heap", true, noCycles},
	{"heap-retained", rule.HeapRetained, "keep-less", "of what is live", "run --heap", true, noMemory},
	{"memory-overhead", rule.MemoryOverhead, "return-pages", "At its end", proveEdit, false, noMemory},
	{"out-of-memory", rule.OutOfMemory, "bound-allocation", "asking for 1 TiB", "run", true, noEnd},
	{"hot-allocation", rule.HotAllocation, "return-or-batch", "because it is returned", "fix", true, tooShort},
	{"large-local", rule.LargeLocal, "reuse-local", "at most 64 KiB", proveEdit, true, noSource},
	{"lock-contention", rule.LockContention, "unlock-before-waiting", "The holder sleeps", proveEdit, true, noWaits},
	{"slow-requests", rule.SlowRequests, "drop-sleep", "The slowest 1% of GET /orders", proveEdit, true, noWaits},
	{"locked-thread", rule.LockedThread, "batch-locked-calls", "hand-offs", proveEdit, true, noScheduler},
	{"loop-invariant", rule.LoopInvariant, "hoist-to-package", "regexp.MustCompile", "fix", true, noSource},
	{"pool-boxing", rule.PoolBoxing, "pool-pointer", "the []byte", "fix", true, tooShort},
	{"pool-huge-first", rule.PoolOversized, "cap-pooled-items", "too little to fill one", "fix", true, noPools},
	{"pool-misses", rule.PoolMisses, "keep-pool", "made anew", proveEdit, true, noPools},
	{"pool-no-put", rule.PoolNoPut, "put-back", "come back", proveEdit, true, noPools},
	{"pool-oversized", rule.PoolOversized, "cap-pooled-items", "at most 64 KiB", "fix", true, noPools},
	{"scheduler-churn", rule.SchedulerChurn, "batch-sends", "on a channel", proveEdit, true, tooShort},
	{"small-integer", rule.HotAllocation, "avoid-boxing", "`point{...}` is allocated", proveEdit, true, tooShort},
	{"stack-growth", rule.StackGrowth, "grow-stack-once", "inside main.descend", "fix", true, tooShort},
	{"zeroing", rule.LargeLocal, "shrink-local", "fits on the stack", proveEdit, true, noSource},
}

func TestEveryRuleHasAFault(t *testing.T) {
	for _, r := range rule.All() {
		// No program can set its own quota, so TestThrottling makes one up.
		if r.ID != rule.CPUThrottled && !slices.ContainsFunc(faults, func(f fault) bool { return f.rule == r.ID }) {
			t.Errorf("%s has none", r.ID)
		}
	}
}

func TestAFaultFiresItsRuleFirst(t *testing.T) {
	for _, want := range faults {
		t.Run(want.name, func(t *testing.T) {
			rec := stored(t, want.name)
			s := advised(rec)
			if !want.atLine { // these programs make their garbage at many lines, which add up
				s.Findings = slices.DeleteFunc(s.Findings, func(f report.Finding) bool { return len(f.Lines) > 1 })
			}
			if len(s.Findings) == 0 || s.Findings[0].Rule != want.rule {
				t.Fatalf("the findings are %+v", s.Findings)
			}
			f := s.Findings[0]
			expect(t, f, want.remedy, want.says)
			if (f.At != nil) != want.atLine || want.atLine && !strings.HasSuffix(f.At.Source, "@"+want.name) {
				t.Errorf("it is at %+v", f.At)
			}
			if f.Cost == "" {
				t.Error("it has no cost")
			}
			command := strings.Join(f.Command, " ")
			if !strings.HasPrefix(command, "gotoll "+want.command) || !strings.HasSuffix(command, strings.Join(rec.Command[1:], " ")) {
				t.Errorf("the command is %q, want gotoll %s on the workload", command, want.command)
			}
			if !strings.HasSuffix(f.Try, command) {
				t.Errorf("try is %q, and the command %q", f.Try, command)
			}
			for _, other := range s.Findings[1:] {
				sameLine := f.At != nil && other.At != nil && *other.At == *f.At
				if sameLine || other.Remedy == f.Remedy {
					t.Errorf("the fault has a second finding: %+v", other)
				}
			}
		})
	}
}

func TestANearMissIsClean(t *testing.T) {
	for _, want := range faults {
		t.Run(want.name, func(t *testing.T) {
			s := advised(stored(t, want.name+"-near"))
			if reason := whySkipped(s, want.rule); reason != "" {
				t.Errorf("the rule did not run: %s", reason)
			}
			if found := findingsOf(s, want.rule); len(found) > 0 {
				t.Errorf("the rule fires: %+v", found)
			}
		})
	}
}

func TestAFaultWithoutItsDataIsSkipped(t *testing.T) {
	for _, want := range faults {
		t.Run(want.name, func(t *testing.T) {
			rec := stored(t, want.name)
			want.needs.apply(rec)
			s := advised(rec)
			if reason := whySkipped(s, want.rule); !strings.Contains(reason, want.needs.advice) {
				t.Errorf("the reason is %q, want %q in it; the findings are %+v", reason, want.needs.advice, s.Findings)
			}
		})
	}
}

func TestAHealthyProgramIsCleanForEveryRule(t *testing.T) {
	if s := advised(stored(t, "healthy")); len(s.Findings)+len(s.Skipped) > 0 {
		t.Errorf("findings %+v, skipped %+v", s.Findings, s.Skipped)
	}
}

func TestRulesWithoutDataSayHowToGetIt(t *testing.T) {
	s := advised(recordingOf(&model.Capture{}))
	for _, r := range rule.All() {
		if reason := whySkipped(s, r.ID); !strings.Contains(reason, "gotoll run") {
			t.Errorf("%s: %q", r.ID, reason)
		}
	}
}

func TestFixTriesAllEditsOfARule(t *testing.T) {
	for name, want := range map[string]string{
		"hot-allocation":    list(slices.Sorted(slices.Values(report.AllocationEdits()))),
		"growing-container": "grow, presize-buffer, presize-map, presize-slice, regrow, reserve, scratch-buffer, stack-buffer, string-builder",
		"loop-invariant":    "hoist",
		"pool-boxing":       "pool-pointer",
		"pool-oversized":    "pool-cap",
		"stack-growth":      "grow-stack",
		"gc-forced":         "",
	} {
		if got := list(advised(stored(t, name)).Findings[0].Edits); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

// The first share in a finding's cost is the one that readers compare.
func TestFindingsGoByTheirPrintedShares(t *testing.T) {
	printed := regexp.MustCompile(`^[≈~]([\d.]+)% of CPU`)
	compared := 0
	for _, fault := range faults {
		before := 100.0
		for i, f := range advised(stored(t, fault.name)).Findings {
			m := printed.FindStringSubmatch(f.Cost)
			if m == nil {
				continue
			}
			share, _ := strconv.ParseFloat(m[1], 64)
			if share > before {
				t.Errorf("%s: %s, %s, comes after a finding of %v%%", fault.name, f.Rule, f.Cost, before)
			}
			if value := 100 * (f.Values[metric.TollShare] + f.Values[metric.OwnShare]); math.Abs(value-share) > 0.5 {
				t.Errorf("%s: %s prints %s, and its values give %v%%", fault.name, f.Rule, f.Cost, value)
			}
			before = share
			compared += min(i, 1)
		}
	}
	if compared < 5 {
		t.Errorf("only %d findings follow another", compared)
	}
}
