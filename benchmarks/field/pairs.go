package main

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/host/toolchain"
	"gotoll/internal/measure/loadtest"
	"gotoll/internal/measure/repeat"
	"gotoll/internal/measure/workload"
	"gotoll/internal/workflow/prove"
)

// cost compares a probed build with a plain one.
func (p program) cost() string {
	return p.compare(true, func(w workload.Workload, _ string) workload.Workload { return w })
}

// profiling turns on what people combine today to see waits: a block profile, a mutex profile and the tracer.
const profiling = `package main

import (
	"io"
	"runtime"
	"runtime/trace"
)

func init() {
	runtime.SetBlockProfileRate(10_000)
	runtime.SetMutexProfileFraction(10)
	trace.Start(io.Discard)
}
`

// profilers compares a build that has those on with a plain one.
func (p program) profilers() string {
	return p.compare(false, func(w workload.Workload, dir string) workload.Workload {
		w.Overlay = toolchain.Overlay{}
		harness.Check(w.Overlay.Add(dir, filepath.Join(w.Dir, w.Target[0], "profiling.go"), []byte(profiling)))
		return w
	})
}

// gain compares the program as it was with what fix kept and tune recommended, in runs that chose neither.
func (p program) gain() string {
	var fixes report.Fixes
	var tuning report.Tuning
	read(p.file(".fix.json"), &fixes)
	read(p.file(".tune.json"), &tuning)
	tuned := tuning.Recommended != nil && !tuning.Recommended.Same(tuning.Current)
	if fixes.Diff == "" && !tuned {
		return "nothing to change"
	}
	return p.compare(false, func(w workload.Workload, dir string) workload.Workload {
		if fixes.Diff != "" {
			harness.Check(os.WriteFile(p.file(".patch"), []byte(fixes.Diff), 0o666))
			patch, err := prove.Patch(context.Background(), w, p.file(".patch"), dir)
			harness.Check(err)
			w = patch.Apply(w).Workload
		}
		if tuned {
			w.Env = []string{"GOGC=" + tuning.Recommended.GOGC}
		}
		return w
	})
}

// compare runs a variant against a plain build, in a fixed number of shuffled pairs.
func (p program) compare(probed bool, vary func(w workload.Workload, dir string) workload.Workload) string {
	flags := flag.NewFlagSet("run", flag.PanicOnError)
	load := loadtest.Flags(flags)
	w, err := workload.Parse(workload.Run, p.workload(), flags)
	harness.Check(err)
	w.Load, err = load()
	harness.Check(err)
	dir, err := os.MkdirTemp("", "field")
	harness.Check(err)
	defer os.RemoveAll(dir)
	var builds [2]*repeat.Trial
	for i, w := range []workload.Workload{w, vary(w, dir)} {
		builds[i], err = repeat.Build(context.Background(), w, probed && i == 1, dir, io.Discard)
		harness.Check(err)
	}

	var cpu, memory []float64
	var lost int64
	outputs := map[string]bool{}
	for range *pairs {
		var used [2]metric.Set
		for _, i := range rand.Perm(2) {
			o, err := builds[i].Run(context.Background(), repeat.Work{Limit: time.Minute})
			harness.Check(err)
			if o.Failure != nil {
				return "failed: " + o.Failure.Error()
			}
			used[i], outputs[o.Stdout.Digest()+p.written()] = o.Metrics, true
			if o.Recording != nil {
				end := o.Recording.Captures[0].End
				lost += end.LostEvents + end.LostStacks + end.LostCycles
			}
		}
		cpu = append(cpu, used[1].Of(metric.ProcessCPU)/used[0].Of(metric.ProcessCPU))
		if used[0].Has(metric.ProcessPeakRSS) && used[1].Has(metric.ProcessPeakRSS) {
			memory = append(memory, used[1].Of(metric.ProcessPeakRSS)/used[0].Of(metric.ProcessPeakRSS))
		}
	}
	row := fmt.Sprintf("over plain: CPU %s; the same output: %v", harness.Median(cpu), len(outputs) == 1)
	if len(memory) > len(cpu)/2 {
		row += "; memory " + harness.Median(memory)
	}
	if probed {
		row += fmt.Sprint("; events lost: ", lost)
	}
	return row
}

// written returns a digest of the file that the program makes, if it makes one.
func (p program) written() string {
	if p.makes == "" {
		return ""
	}
	content, err := os.ReadFile(os.ExpandEnv(p.makes))
	harness.Check(err)
	return fmt.Sprint(sha256.Sum256(content))
}
