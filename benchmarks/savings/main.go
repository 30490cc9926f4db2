// Savings runs gotoll fix on twelve programs and libraries that others wrote, without and with --memory. It then
// measures the edited program against the original, in fresh runs that had no part in choosing the edits.
//
//	go run ./benchmarks/savings [-steps run,fix,memory,gain,race] [-pairs N] [-keep DIR] [PROGRAM…]
package main

import (
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/core/report"
)

var (
	pairs  = flag.Int("pairs", 30, "rounds of runs in the step gain")
	keep   = flag.String("keep", "", "keep the modules, their inputs and gotoll's results in this absolute `folder`")
	gotoll string
)

// steps each print a row. A later step uses the files of the earlier ones.
var steps = map[string]func(program) string{
	"run": program.firstFindings, "fix": program.fix, "memory": program.fixWithMemory,
	"gain": program.gain, "race": program.race,
}

// The copies of a program's module.
const (
	original = "original"
	fixed    = "fixed"  // by gotoll fix
	spending = "memory" // and then by gotoll fix --memory
)

// spareMemory is what --memory allows beyond the original's peak, in bytes.
const spareMemory = 32 << 20

func main() {
	chosen := flag.String("steps", "run,fix,memory,gain,race", "the steps to take")
	flag.Parse()
	var dir string
	dir, gotoll = harness.Start()
	defer os.RemoveAll(dir)
	*keep = cmp.Or(*keep, dir)
	os.Setenv("GOROOT", harness.Output(".", "go", "env", "GOROOT"))
	drivers, err := filepath.Abs("benchmarks/savings/_drivers")
	harness.Check(err)
	os.Setenv("DRIVERS", drivers)
	for _, p := range programs {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), p.name) {
			continue
		}
		p.prepare()
		for name := range strings.SplitSeq(*chosen, ",") {
			if steps[name] == nil {
				log.Fatalf("there is no step %q", name)
			}
			fmt.Printf("%-9s %-6s %s\n", p.name, name, steps[name](p))
		}
	}
}

// firstFindings lists the remedies of the first three findings, and keeps the recording.
func (p program) firstFindings() string {
	harness.Run(p.path(original), slices.Concat(
		[]string{gotoll, "run", "--record", p.path("run.toll"), "--out", p.path("run.json"), p.main}, p.arguments())...)
	var r report.Report
	harness.ReadJSON(p.path("run.json"), &r)
	var first []string
	for _, f := range r.Subjects[0].Findings {
		first = append(first, fmt.Sprintf("%s (%s)", f.Remedy, f.Cost))
	}
	return strings.Join(first[:min(len(first), 3)], ", ")
}

func (p program) fix() string { return p.edit(original, fixed) }

func (p program) fixWithMemory() string {
	peak := p.run(p.build(original)).peak
	return p.edit(fixed, spending, "--memory", fmt.Sprintf("%.0fKiB", (peak+spareMemory)/1024))
}

// edit has gotoll fix write its edits to a new copy of the module.
func (p program) edit(from, to string, flags ...string) string {
	harness.Check(os.RemoveAll(p.path(to)))
	harness.Check(os.CopyFS(p.path(to), os.DirFS(p.path(from))))
	began := time.Now()
	harness.Run(p.path(to), slices.Concat(
		[]string{gotoll, "fix", "--write", "--out", p.path(to + ".json"), "--test-flags", p.testFlags},
		flags, []string{"run", p.main}, p.arguments())...)
	var fixes report.Fixes
	harness.ReadJSON(p.path(to+".json"), &fixes)
	tried := len(fixes.Fixes)
	kept := len(slices.DeleteFunc(fixes.Fixes, func(f *report.Fix) bool { return !f.Kept }))
	return fmt.Sprintf("kept %d of %d edits in %s", kept, tried, time.Since(began).Round(time.Second))
}

// gain runs plain builds of the three copies in shuffled rounds, and compares each edited one with the original.
func (p program) gain() string {
	copies := []string{original, fixed, spending}
	var executables []string
	for _, name := range copies {
		executables = append(executables, p.build(name))
	}
	var cpu, peak [3][]float64
	outputs := map[[sha256.Size]byte]bool{}
	var used [3]usage
	for range *pairs {
		for _, i := range rand.Perm(len(copies)) {
			used[i] = p.run(executables[i])
			outputs[used[i].output] = true
		}
		for i := range copies {
			cpu[i], peak[i] = append(cpu[i], used[i].cpu/used[0].cpu), append(peak[i], used[i].peak/used[0].peak)
		}
	}
	row := fmt.Sprintf("%.2f s, %.0f MiB; the same output: %v", used[0].cpu, used[0].peak/(1<<20), len(outputs) == 1)
	for i := 1; i < len(copies); i++ {
		row += fmt.Sprintf("; %s: CPU %s, memory %s", copies[i], harness.Median(cpu[i]), harness.Median(peak[i]))
	}
	return row
}

// race runs the module's own tests on all of the kept edits.
func (p program) race() string {
	args := append(strings.Fields(p.testFlags), cmp.Or(p.tests, "./..."))
	return fmt.Sprint("tests broken under -race: ", harness.BrokenTests(p.path(original), p.path(spending), args...))
}

// build returns a plain executable of one copy.
func (p program) build(copy string) string {
	executable := p.path(copy + ".exe")
	harness.Run(p.path(copy), "go", "build", "-o", executable, p.main)
	return executable
}

// usage is what one run took and printed.
type usage struct {
	cpu    float64 // seconds
	peak   float64 // bytes
	output [sha256.Size]byte
}

func (p program) run(executable string) usage {
	output := sha256.New() // not kept, since a child's peak memory starts from its parent's
	cmd := exec.Command(executable, p.arguments()...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Dir(executable), output, os.Stderr
	harness.Check(cmd.Run())
	state := cmd.ProcessState
	return usage{
		cpu:  (state.UserTime() + state.SystemTime()).Seconds(),
		peak: float64(harness.PeakBytes(state)), output: [sha256.Size]byte(output.Sum(nil)),
	}
}
