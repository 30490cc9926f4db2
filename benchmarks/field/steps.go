package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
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

// ask runs a command of gotoll's, whose last word is run, on the workload. It
// reads the result into document, or else returns gotoll's last words.
func (p program) ask(document any, command ...string) (refusal string) {
	out := p.file("." + command[0] + ".json")
	os.Remove(out)
	said, _ := exec.Command(gotoll, slices.Concat([]string{command[0], "--out", out}, command[1:], p.workload())...).CombinedOutput()
	if !read(out, document) {
		return string(bytes.TrimSpace(said[max(bytes.LastIndex(said, []byte("gotoll: ")), 0):]))
	}
	return ""
}

func read(path string, document any) bool {
	data, _ := os.ReadFile(path)
	return json.Unmarshal(data, document) == nil
}

func (p program) firstScreen() string {
	var r report.Report
	if refusal := p.ask(&r, "run", "--record", p.file(".toll")); refusal != "" {
		return refusal
	}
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

// tail gives the share of a server's tail that has a name, which for a wait takes a line, and its largest parts.
func (p program) tail() string {
	var r report.Report
	if refusal := p.ask(&r, "run", "--record", p.file(".toll")); refusal != "" || r.Subjects[0].Tail == nil {
		return "no tail. " + refusal
	}
	tail, named, row := r.Subjects[0].Tail, 0.0, ""
	for i, part := range tail.Parts {
		if part.At != nil || !part.IsBlocked() {
			named += part.Share
		}
		if i < 3 && part.At != nil {
			row += fmt.Sprintf("; %s %.0f%% at %s", part.Part, 100*part.Share, part.At.Position())
		}
	}
	return fmt.Sprintf("%.1f%% of %.1f ms is named%s", 100*named, 1000*tail.Seconds, row)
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
				harness.Check(os.Remove(path))
			}
		}
		harness.Run(".", slices.Concat([]string{gotoll, "run", "-exec", os.ExpandEnv("$IN/timed")}, args)...)
		info, err := os.Stat(ended)
		harness.Check(err)
		seconds[i%2] = append(seconds[i%2], time.Since(info.ModTime()).Seconds())
	}
	return fmt.Sprintf("seconds to the report: inspecting %.2f, again %.2f", seconds[0], seconds[1])
}

func (p program) fix() string {
	var fixes report.Fixes
	if refusal := p.ask(&fixes, "fix", "--test-flags", p.fixTests, "run"); refusal != "" {
		return refusal
	}
	row := fmt.Sprintf("%d edits tried", len(fixes.Fixes))
	if fixes.Together != nil {
		row += ", kept: " + verdict(fixes.Together)
	}
	return row
}

// tune's setting is then proved afresh, as the best of several trials flatters.
func (p program) tune() string {
	var tuning report.Tuning
	if refusal := p.ask(&tuning, "tune", "run"); refusal != "" {
		return refusal
	}
	setting := "GOGC=400" // where tune has none, a common guess
	if r := tuning.Recommended; r != nil && !r.Same(tuning.Current) {
		setting = "GOGC=" + r.GOGC
	}
	var proof report.Proof
	if refusal := p.ask(&proof, "prove", "--env", setting, "run"); refusal != "" {
		return refusal
	}
	return fmt.Sprintf("%s prove of %s: %s", tuning.Summary, setting, verdict(&proof))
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
