package rewrite_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gotoll/internal/code/rewrite"
	"gotoll/internal/core/report"
)

var (
	long   = flag.Duration("long", 0, "generate programs for this long, and run every other batch with the race detector")
	seed   = flag.Uint64("seed", 1, "the seed of the first batch of generated programs")
	shapes = flag.String("shapes", "*", "use only the grammars in testdata/shapes that match this pattern")
	race   = flag.Bool("race-detector", false, "run every batch of generated programs with the race detector")
)

// batchSize is the number of programs that share a package, and so a compilation.
const batchSize = 300

// TestGeneratedPrograms edits programs that are made to be hostile, and
// compares what they print and how they panic, before and after.
func TestGeneratedPrograms(t *testing.T) {
	t.Parallel()
	families := grammars(t)
	if len(families) == 0 {
		t.Fatalf("no grammar matches %q", *shapes)
	}
	applied := map[report.Edit]int{}
	batches, start := uint64(0), time.Now()
	// One batch can miss a rare edit. The seeds are fixed, so every run has the same batches.
	lacksOne := func() bool {
		return *shapes == "*" && len(applied) < len(slices.Compact(slices.Sorted(slices.Values(rewrite.Kinds()))))
	}
	for ; batches == 0 || batches < 4 && lacksOne() || time.Since(start) < *long; batches++ {
		b := batch{seed: *seed + batches, race: *race || *long > 0 && batches%2 == 1}
		t.Run(fmt.Sprintf("seed=%d,race-detector=%t", b.seed, b.race), func(t *testing.T) {
			edits := b.try(t, families)
			for _, kind := range edits {
				applied[kind]++
			}
			t.Logf("%d programs, %d edits", batchSize, len(edits))
		})
	}
	t.Logf("%d programs in %s; edits applied: %v", batches*batchSize, time.Since(start).Round(time.Second), applied)
	for _, kind := range rewrite.Kinds() {
		if applied[kind] == 0 && *shapes == "*" {
			t.Errorf("no program got the edit %s: give it a grammar in testdata/shapes", kind)
		}
	}
}

// A batch is a package of generated programs, each in files of its own.
type batch struct {
	seed uint64
	race bool

	dir    string
	random *rand.Rand
}

// try generates, edits and compares the programs, and returns the kind of each edit that it made.
func (b *batch) try(t *testing.T, families []grammar) (kinds []report.Edit) {
	b.random = rand.New(rand.NewPCG(b.seed, 0))
	b.dir = module(t, b.generate(t, families))
	chosen := b.choose(t)
	var all []rewrite.Candidate
	var edited []string
	for _, file := range slices.Sorted(maps.Keys(chosen)) {
		all, edited = append(all, chosen[file]...), append(edited, programNumber(file))
	}
	before := b.run(t, edited)
	changes := apply(t, all...)
	for _, change := range changes {
		write(t, change.Path, string(change.After))
	}
	after := b.run(t, edited)

	for _, change := range changes {
		number := programNumber(change.Path)
		if slices.Contains(before[number], crashed) || slices.Contains(before[number], raced) {
			t.Errorf("the grammar made a faulty program: %q\n%s", before[number], change.Before)
		} else if diff := difference(before[number], after[number]); diff != "" {
			patch, _ := rewrite.Diff(b.dir, []rewrite.Change{change})
			t.Errorf("%s changed what a program does (-before +after):\n%s\n%s\n%s",
				chosen[change.Path][0].Kind, diff, patch, change.Before)
		}
	}
	for _, c := range all {
		kinds = append(kinds, c.Kind)
	}
	return kinds
}

// generate returns the files of the package.
func (b *batch) generate(t *testing.T, families []grammar) map[string]string {
	files := map[string]string{"harness.go": read(t, filepath.Join("testdata", "shapes", "harness.go"))}
	for i := range batchSize {
		number := strconv.Itoa(i)
		text := families[i%len(families)].generate(t, b.random, number)
		// Files are initialised in order of name, so this comment moves what follows it ahead.
		text, earlier, split := strings.Cut(text, "// in an earlier file")
		if split {
			files["a"+number+".go"] = goFile(earlier)
		}
		files["p"+number+".go"] = goFile(fmt.Sprintf("%s\n\nfunc init() { programs[\"%[2]s\"] = run%[2]s }", text, number))
	}
	return files
}

// standard lists the packages that a grammar may use.
var standard = strings.Fields(`bufio bytes encoding/binary errors fmt io maps math os regexp runtime slices sort
	strconv strings sync time unicode/utf8`)

// goFile puts declarations in a file, with the imports that they need. A
// //go:build line may come before them.
func goFile(decls string) string {
	header := "package main\n\n"
	if strings.HasPrefix(decls, "//go:build") {
		constraint, rest, _ := strings.Cut(decls, "\n")
		header, decls = constraint+"\n\n"+header, rest
	}
	for _, pkg := range standard {
		isImported := strings.Contains(decls, "import "+path.Base(pkg)+` "`)
		if !isImported && regexp.MustCompile(`\b`+path.Base(pkg)+`\.[A-Z]`).MatchString(decls) {
			header += fmt.Sprintf("import %q\n", pkg)
		}
	}
	return header + "\n" + decls + "\n"
}

func programNumber(file string) string { return strings.Trim(filepath.Base(file), "p.go") }

// choose picks edits for each file: one, or several that do not conflict, as gotoll fix combines them.
func (b *batch) choose(t *testing.T) map[string][]rewrite.Candidate {
	chosen := map[string][]rewrite.Candidate{}
	for _, m := range markers(t, b.dir) {
		found, _ := rewrite.Suggest(m.pkg, m.Request) // a refusal is always safe
		b.random.Shuffle(len(found), func(i, j int) { found[i], found[j] = found[j], found[i] })
		for _, c := range found {
			together := append(slices.Clone(chosen[m.File]), c)
			_, err := rewrite.Apply(nil, together...)
			switch {
			case err != nil && len(together) == 1:
				t.Errorf("%s cannot be applied: %v\n%s", c.Kind, err, read(t, m.File))
			case err == nil && (len(together) == 1 || b.random.IntN(2) == 0):
				chosen[m.File] = together
			}
		}
	}
	return chosen
}

// Lines that stand in a program's output for what the runtime printed.
const (
	crashed = "the process died"
	raced   = "a data race"
)

var raceReport = regexp.MustCompile(`(?s)={18}\nWARNING: DATA RACE\n.*?\n={18}\n`)

// run builds the package, runs the given programs and returns the lines that each printed.
func (b *batch) run(t *testing.T, numbers []string) map[string][]string {
	executable := filepath.Join(t.TempDir(), "batch.exe")
	run(t, b.dir, "go", "build", "-race="+strconv.FormatBool(b.race), "-ldflags=-s -w", "-o", executable)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	printed := map[string][]string{}
	// A fatal error ends the process, which then starts again at the next program.
	for len(numbers) > 0 {
		cmd := exec.CommandContext(ctx, executable, numbers...)
		cmd.Env = append(cmd.Environ(), "GORACE=atexit_sleep_ms=0")
		out, err := cmd.CombinedOutput()
		outputs := strings.Split(raceReport.ReplaceAllString(string(out), raced+"\n"), "=== begin\n")[1:]
		if len(outputs) == 0 {
			t.Fatalf("no program ran: %v\n%s", err, out)
		}
		for i, output := range outputs {
			output, _, ended := strings.Cut(output, "=== end\n")
			if !ended {
				output = output[:min(len(output), 500)] + "\n" + crashed
			}
			printed[numbers[i]] = strings.Split(output, "\n")
		}
		numbers = numbers[len(outputs):]
	}
	return printed
}

// difference compares two outputs. An edit may take spare capacity away from
// code that it cannot see, and that is all that may differ.
func difference(before, after []string) string {
	after = slices.Clone(after)
	for i := range min(len(before), len(after)) {
		if before[i] == "spare capacity: true" && after[i] == "spare capacity: false" {
			after[i] = before[i]
		}
	}
	return cmp.Diff(before, after)
}
