// Proof counts how often `gotoll prove` is right: about a real saving of 10%, and
// about no change, in a program of ordinary length and in one that runs for 3 ms.
// benchstat judges the same runs. For a busy machine, run it beside other work.
package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

const work = "./benchmarks/proof/work"

// An experiment is one kind of proof, made many times.
type experiment struct {
	name    string
	proofs  int
	rounds  string     // of the program's work; 200,000 take about half a second
	maxTime string     // of each proof
	changes [][]string // flags of gotoll prove, used in turn
}

func experiments() []experiment {
	// With a setting both sides have one executable, and with the patch each has its own.
	nothing := [][]string{{"--env", "SAME=1"}, {"--patch", "benchmarks/proof/same.patch"}}
	return []experiment{
		{"saving", 10, "200000", "58s", [][]string{{"--env", "SAVE=1"}}},
		// A fifth of the work in a fifth of the time gives as many pairs, and so as many chances to err.
		{"same", 40, "40000", "12s", nothing},
		{"brief", 40, "500", "3s", nothing},
	}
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
	for _, e := range experiments() {
		if *only == "" || *only == e.name {
			e.proofs = cmp.Or(*proofs, e.proofs)
			e.rounds = cmp.Or(*rounds, e.rounds)
			e.maxTime = cmp.Or(*maxTime, e.maxTime)
			e.run(filepath.Join(dir, "runs.txt"))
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

// run makes the proofs, and prints how many ended in each verdict. It keeps each proof's runs in the file runs.
func (e experiment) run(runs string) {
	ours, theirs := map[string]int{}, map[string]int{}
	var proofSeconds, runSeconds, pairs []float64
	for i := range e.proofs {
		change := e.changes[i%len(e.changes)]
		began := time.Now()
		out, _ := harness.Run(".", *gotoll, "prove", change[0], change[1],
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
		log.Printf("%s %s: %s after %d pairs: %s", e.name, change[0], p.Verdict, p.Pairs, p.Summary)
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
