// Proof counts how often `gotoll prove` is right: about a real saving of 10%, and
// about no change, in a program of ordinary length and in one that runs for 3 ms.
// benchstat judges the same runs. For a busy machine, run it beside other work.
package main

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

const work = "./benchmarks/proof/work"

// An experiment is one kind of proof, made many times.
type experiment struct {
	name    string
	proofs  int
	rounds  string // of the program's work; 200,000 take about half a second
	maxTime string // of each proof
	saves   bool   // the change is a real saving
}

var experiments = []experiment{
	{name: "saving", proofs: 10, rounds: "200000", maxTime: "58s", saves: true},
	// Less work in less time gives as many pairs, and so as many chances to err.
	{name: "same", proofs: 40, rounds: "8000", maxTime: "12s"},
	{name: "brief", proofs: 40, rounds: "500", maxTime: "6s"},
}

// change returns the flag of gotoll prove for one proof, with its value. Where nothing is to change, a setting
// alternates with a patch. Each patch is new, as a user's is, so that its side does not come from the build cache.
func (e experiment) change(i int, dir string) (name, value string) {
	switch {
	case e.saves:
		return "--env", "SAVE=1"
	case i%2 == 0:
		return "--env", "SAME=1"
	}
	const file = work + "/main.go"
	source, err := os.ReadFile(file)
	if err != nil {
		log.Fatal(err)
	}
	edited := strings.Replace(string(source), "cannot decode", rand.Text()[:len("cannot decode")], 1)
	patch := filepath.Join(dir, "same.patch")
	diff := udiff.Unified(path.Join("a", file), path.Join("b", file), string(source), edited)
	if err := os.WriteFile(patch, []byte(diff), 0o600); err != nil {
		log.Fatal(err)
	}
	return "--patch", patch
}

var (
	only      = flag.String("only", "", "run one experiment: saving, same or brief")
	proofs    = flag.Int("proofs", 0, "make this many proofs in each experiment")
	rounds    = flag.String("rounds", "", "give the program this much work")
	maxTime   = flag.String("max-time", "", "give each proof this much time")
	gotoll    = flag.String("gotoll", "", "measure this executable, and do not build one")
	benchstat = flag.Bool("benchstat", true, "have benchstat judge the same runs")
)

func main() {
	flag.Parse()
	var dir string
	if *gotoll == "" {
		dir, *gotoll = harness.Start()
	} else {
		dir = scratchDir()
	}
	defer os.RemoveAll(dir)
	harness.Run(".", *gotoll, "run", work, "1") // the first build with probes is not part of a proof
	for _, e := range experiments {
		if *only == "" || *only == e.name {
			e.proofs = cmp.Or(*proofs, e.proofs)
			e.rounds = cmp.Or(*rounds, e.rounds)
			e.maxTime = cmp.Or(*maxTime, e.maxTime)
			e.run(dir)
		}
	}
}

func scratchDir() string {
	dir, err := os.MkdirTemp("", "benchmark")
	if err != nil {
		log.Fatal(err)
	}
	return dir
}

// run makes the proofs, and prints how many ended in each verdict. It keeps its files in dir.
func (e experiment) run(dir string) {
	runs := filepath.Join(dir, "runs.txt")
	ours, theirs := map[string]int{}, map[string]int{}
	var proofSeconds, runSeconds, pairs []float64
	for i := range e.proofs {
		change, value := e.change(i, dir)
		began := time.Now()
		out, _ := harness.Run(".", *gotoll, "prove", change, value,
			"--format", "json", "--max-time", e.maxTime, "--runs", runs, "run", work, e.rounds)
		var p report.Proof
		if err := json.Unmarshal(out, &p); err != nil {
			log.Fatal(err)
		}
		proofSeconds = append(proofSeconds, time.Since(began).Seconds())
		runSeconds = append(runSeconds, p.Changes[metric.ProcessWall].Before)
		pairs = append(pairs, float64(p.Pairs))
		ours[string(p.Verdict)]++
		if *benchstat {
			theirs[benchstatVerdicts(runs)]++
		}
		log.Printf("%s %s: %s after %d pairs: %s", e.name, change, p.Verdict, p.Pairs, p.Summary)
	}
	fmt.Printf("%s\n  gotoll %v\n  benchstat on CPU/time %v\n", e.name, ours, theirs)
	fmt.Printf("  seconds for each run %s, for each proof %s, at most %.0f; pairs %s\n",
		harness.Median(runSeconds), harness.Median(proofSeconds), slices.Max(proofSeconds), harness.Median(pairs))
}

// benchstatVerdicts returns benchstat's verdicts on a file of runs, as "CPU/time".
func benchstatVerdicts(runs string) string {
	out, _ := harness.Run(".", "go", "tool", "-modfile=tools/go.mod", "benchstat",
		"-col", "side", "-format", "csv", "-filter", ".unit:(sec/op OR cpu-sec/op)", runs)
	r := csv.NewReader(bytes.NewReader(out))
	r.FieldsPerRecord = -1
	rows, _ := r.ReadAll()
	var verdicts []string
	for _, row := range rows {
		if row[0] == "Workload" {
			verdicts = append(verdicts, map[byte]string{'-': "better", '+': "worse", '~': "~"}[row[5][0]])
		}
	}
	slices.Reverse(verdicts)
	return strings.Join(verdicts, "/")
}
