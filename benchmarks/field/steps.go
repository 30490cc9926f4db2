package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/metric"
	"gotoll/internal/report"
	"gotoll/internal/serve"
	"gotoll/internal/trial"
	"gotoll/internal/workload"
)

// workload returns what follows `gotoll run`.
func (p program) workload() []string {
	args := []string{"-C", p.folder()}
	for _, word := range p.run {
		args = append(args, os.ExpandEnv(word))
	}
	return args
}

func (p program) file(suffix string) string { return filepath.Join(*keep, p.name+suffix) }

// ask runs a command of gotoll's, whose last word is run, on the workload. It reads the result into document.
func (p program) ask(document any, command ...string) {
	out := p.file("." + command[0] + ".json")
	harness.Run(".", slices.Concat([]string{gotoll, command[0], "--out", out}, command[1:], p.workload())...)
	data, err := os.ReadFile(out)
	check(err)
	check(json.Unmarshal(data, document))
}

func (p program) firstScreen() string {
	var r report.Report
	p.ask(&r, "run", "--record", p.file(".toll"))
	s := r.Subjects[0]
	if s.ExitStatus != nil && *s.ExitStatus != 0 && s.Signal == "" {
		return fmt.Sprint("failed with status ", *s.ExitStatus)
	}
	row := fmt.Sprintf("%.1f s of CPU, toll %.0f%%, %d findings", s.Metrics.Of(metric.ProcessCPU), 100*s.Metrics.Of(metric.TollShare), len(s.Findings))
	if len(s.Findings) > 0 {
		row += fmt.Sprintf(", first %s: %s", s.Findings[0].Rule, s.Findings[0].Cost)
	}
	return row
}

// tests compares each test's result with and without gotoll.
func (p program) tests() string {
	results := func(command string) []string {
		cmd := exec.Command(command, slices.Concat([]string{"test", "-v", "-count=1", "-vet=off"}, p.test)...)
		cmd.Dir = p.folder()
		out, _ := cmd.Output()
		return slices.Sorted(slices.Values(append(regexp.MustCompile(`--- [A-Z]+: \S+`).FindAllString(string(out), -1), cmd.ProcessState.String())))
	}
	plain := results("go")
	return fmt.Sprintf("%d results, %s; the same under gotoll: %v", len(plain)-1, plain[len(plain)-1], slices.Equal(plain, results(gotoll)))
}

// cost runs plain and probed builds in pairs, and compares their output too.
func (p program) cost() string {
	flags := flag.NewFlagSet("run", flag.PanicOnError)
	load := serve.Flags(flags)
	w, err := workload.Parse(workload.Run, p.workload(), flags)
	check(err)
	w.Load, err = load()
	check(err)
	dir, err := os.MkdirTemp("", "field")
	check(err)
	defer os.RemoveAll(dir)
	var builds [2]*trial.Trial
	for i := range builds {
		builds[i], err = trial.Build(context.Background(), w, i == 1, dir, io.Discard)
		check(err)
	}
	var ratios []float64
	var lost int64
	outputs := map[string]bool{}
	for range *pairs {
		var cpu [2]float64
		for _, i := range rand.Perm(2) {
			o, err := builds[i].Run(context.Background(), trial.Work{Limit: time.Minute})
			if check(err); o.Failure != "" {
				return "failed: " + o.Failure
			}
			cpu[i], outputs[o.Stdout.Digest()] = o.Metrics.Of(metric.ProcessCPU), true
			if o.Recording != nil {
				end := o.Recording.Captures[0].End
				lost += end.LostEvents + end.LostStacks + end.LostCycles
			}
		}
		ratios = append(ratios, cpu[1]/cpu[0])
	}
	return fmt.Sprintf("CPU over plain %s; the same output: %v; events lost: %d", harness.Median(ratios), len(outputs) == 1, lost)
}

// wait times the report from the program's end: the first after an edit, which inspects the hot lines, and the next.
func (p program) wait() string {
	writeInput("timed", "#!/bin/sh\ntrap : TERM\n\"$IN/afresh\" \"$@\"\ntouch \"$IN/ended\"")
	ended, args := os.ExpandEnv("$IN/ended"), p.workload()
	if i := slices.Index(args, "-exec"); i >= 0 {
		args = slices.Delete(args, i, i+2)
	}
	var seconds [2][]float64
	for i := range 6 {
		if i%2 == 0 {
			facts, _ := filepath.Glob(filepath.Join(os.Getenv("GOTOLL_CACHE"), "facts-*"))
			for _, path := range facts {
				check(os.Remove(path))
			}
		}
		harness.Run(".", slices.Concat([]string{gotoll, "run", "-exec", os.ExpandEnv("$IN/timed")}, args)...)
		info, err := os.Stat(ended)
		check(err)
		seconds[i%2] = append(seconds[i%2], time.Since(info.ModTime()).Seconds())
	}
	return fmt.Sprintf("seconds to the report: inspecting %.2f, again %.2f", seconds[0], seconds[1])
}

// gain has fix and tune try, and then proves tune's setting afresh, as the best of several trials flatters.
func (p program) gain() string {
	var fixes report.Fixes
	p.ask(&fixes, "fix", "--test-flags", p.fixTests, "run")
	row := fmt.Sprintf("fix: %d edits tried", len(fixes.Fixes))
	if fixes.Together != nil {
		row += ", kept: " + verdict(fixes.Together)
	}
	var tuning report.Tuning
	p.ask(&tuning, "tune", "run")
	setting := tuning.Recommended
	if setting == nil || setting.Same(tuning.Current) {
		return row + "; tune: " + tuning.Summary
	}
	var proof report.Proof
	p.ask(&proof, "prove", "--env", "GOGC="+setting.GOGC, "run")
	return fmt.Sprintf("%s; tune: %s, proved: %s", row, setting.Words(), verdict(&proof))
}

func verdict(p *report.Proof) string {
	text := fmt.Sprintf("%s after %d pairs", p.Verdict, p.Pairs)
	for _, name := range []metric.Name{metric.ProcessCPU, metric.ProcessPeakRSS} {
		if c := p.Changes[name]; c.Ratio != nil && c.Low != nil && c.High != nil {
			text += fmt.Sprintf(", %s %.2f [%.2f, %.2f]", name, *c.Ratio, *c.Low, *c.High)
		}
	}
	return text
}
