// Proof counts how often `gotoll prove` is right about a program against
// itself, and about a real saving of 10%. benchstat judges the same runs.
package main

import (
	"bytes"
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

// benchstat returns its verdicts on the CPU and the wall time in a file of runs.
func benchstat(runs string) (verdicts []string) {
	out, _ := harness.Run(".", "go", "tool", "-modfile=tools/go.mod", "benchstat", "-col", "side", "-format", "csv", "-filter", ".unit:(sec/op OR cpu-sec/op)", runs)
	r := csv.NewReader(bytes.NewReader(out))
	r.FieldsPerRecord = -1
	rows, _ := r.ReadAll()
	for _, row := range rows {
		if row[0] == "Workload" {
			verdicts = append(verdicts, map[byte]string{'-': "better", '+': "worse", '~': "~"}[row[5][0]])
		}
	}
	slices.Reverse(verdicts)
	return verdicts
}

func main() {
	same := flag.Int("same", 40, "proofs of the program against itself")
	saving := flag.Int("saving", 10, "proofs of a 10% saving")
	flag.Parse()
	dir, gotoll := harness.Start()
	defer os.RemoveAll(dir)
	runs := filepath.Join(dir, "runs.txt")
	harness.Run(".", gotoll, "run", work, "1") // the first build with probes is not part of a proof

	// 200,000 rounds take about half a second. A fifth of the work in a fifth of the time gives as many pairs, and so as many chances to err.
	for _, c := range []struct {
		title, env, rounds, limit string
		proofs                    int
	}{{"a 10% saving", "SAVE=1", "200000", "58s", *saving}, {"against itself", "SAME=1", "40000", "12s", *same}} {
		ours, theirs := map[string]int{}, map[string]int{}
		var seconds, pairs, each []float64
		for range c.proofs {
			began := time.Now()
			out, _ := harness.Run(".", gotoll, "prove", "--env", c.env, "--format", "json", "--max-time", c.limit, "--runs", runs, "run", work, c.rounds)
			var p report.Proof
			if err := json.Unmarshal(out, &p); err != nil {
				log.Fatal(err)
			}
			seconds, pairs = append(seconds, time.Since(began).Seconds()), append(pairs, float64(p.Pairs))
			each = append(each, p.Changes[metric.ProcessWall].Before)
			peer := strings.Join(benchstat(runs), "/")
			ours[p.Verdict]++
			theirs[peer]++
			log.Printf("%s: %s after %d pairs in %.0f s; benchstat %s", c.title, p.Verdict, p.Pairs, seconds[len(seconds)-1], peer)
		}
		if c.proofs > 0 {
			fmt.Printf("%s\n  gotoll %v\n  benchstat on CPU/time %v\n  seconds for each run %s, for each proof %s, at most %.0f; pairs %s\n",
				c.title, ours, theirs, harness.Median(each), harness.Median(seconds), slices.Max(seconds), harness.Median(pairs))
		}
	}
}
