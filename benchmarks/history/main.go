// History gives gotoll the code that maintainers had just before they optimised it. It prints whether one of the
// first three findings is at the lines that they changed, and how much of their saving gotoll fix recovers.
//
//	go run ./benchmarks/history [-fix=false] [-race=false] [-keep DIR] [CASE…]
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/core/report"
)

var (
	fix  = flag.Bool("fix", true, "run gotoll fix")
	race = flag.Bool("race", true, "run the tests of each edited package with the race detector")
	keep = flag.String("keep", "", "keep the modules and gotoll's results in this absolute `folder`")
)

func main() {
	flag.Parse()
	dir, gotoll := harness.Start()
	defer os.RemoveAll(dir)
	for _, o := range optimisations {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), o.name) {
			continue
		}
		t := trial{o, gotoll, filepath.Join(cmp.Or(*keep, dir), o.name)}
		fmt.Printf("%-18s %s\n", o.name, t.find())
		if *fix {
			fmt.Printf("%-18s %s\n", o.name, t.fix())
		}
	}
}

// A trial is gotoll's attempt at one optimisation.
type trial struct {
	optimisation
	gotoll string
	dir    string // for copies of the module, and results
}

// checkout makes a copy of the module, and returns its folder.
func (t trial) checkout(name string) string {
	dir := filepath.Join(t.dir, name)
	harness.CopyModule(t.module, dir)
	if t.obsolete != "" {
		harness.Check(os.Remove(filepath.Join(dir, t.obsolete)))
	}
	harness.Run(dir, "go", "list", "-mod=mod", "-deps", "-test", t.pkg) // completes go.sum
	return dir
}

func (t trial) workload() []string {
	return []string{"test", "-vet=off", "-run", "^$", "-bench", t.benchmark, t.pkg}
}

// find says which finding is the first at the changed lines.
func (t trial) find() string {
	out := filepath.Join(t.dir, "report.json")
	harness.Run(t.checkout("before"), slices.Concat([]string{t.gotoll}, t.workload(), []string{"--out", out})...)
	var r report.Report
	harness.ReadJSON(out, &r)
	for i, f := range report.CommonFindings(r.Subjects) {
		if t.wasChanged(f.At) || t.wasChanged(f.ChangeAt) {
			return fmt.Sprintf("finding %d is at the maintainers' lines: %s", i+1, f.Remedy)
		}
	}
	return "no finding is at the maintainers' lines"
}

func (t trial) wasChanged(at *report.Location) bool {
	return at != nil && slices.ContainsFunc(t.changed, func(l lines) bool {
		return at.File == l.file && l.first <= at.Line && at.Line <= l.last
	})
}

// fix has gotoll edit a copy of the module, whose allocations go test then counts.
func (t trial) fix() string {
	original, edited, out := filepath.Join(t.dir, "before"), t.checkout("after"), filepath.Join(t.dir, "fix.json")
	began := time.Now()
	harness.Run(edited, slices.Concat(
		[]string{t.gotoll, "fix", "--write", "--out", out, "--test-flags", t.testFlags}, t.workload())...)
	took := time.Since(began).Round(time.Second)
	var fixes report.Fixes
	harness.ReadJSON(out, &fixes)
	if fixes.Diff == "" {
		return fmt.Sprintf("fix kept nothing, in %s", took)
	}
	before, after := t.objects(original), t.objects(edited)
	row := fmt.Sprintf("fix took %s: %.0f objects became %.0f, %.0f%% of the maintainers' saving",
		took, before, after, 100*(before-after)/(before-t.objectsAfter))
	if *race {
		broken := harness.BrokenTests(original, edited, append(strings.Fields(t.testFlags), t.pkg)...)
		row += fmt.Sprint("; tests broken under -race: ", broken)
	}
	return row
}

// objects returns what the benchmark allocates in each operation.
func (t trial) objects(dir string) float64 {
	out := harness.Output(dir, slices.Concat([]string{"go"}, t.workload(), []string{"-benchmem"})...)
	match := regexp.MustCompile(`(\d+) allocs/op`).FindStringSubmatch(out)
	if match == nil {
		log.Fatalf("%s has no count of allocations:\n%s", t.benchmark, out)
	}
	objects, _ := strconv.ParseFloat(match[1], 64)
	return objects
}
