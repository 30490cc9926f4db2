// Lab compares two runs of gotoll lab, and prints the first as the tables of docs/lab.md.
// Without their files from `gotoll lab --out`, it makes the runs.
//
//	go run ./benchmarks/lab [first.json second.json]
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func main() {
	log.SetFlags(0)
	files := os.Args[1:]
	if len(files) == 0 {
		dir, gotoll := harness.Start()
		defer os.RemoveAll(dir)
		files = []string{filepath.Join(dir, "first.json"), filepath.Join(dir, "second.json")}
		for _, file := range files {
			harness.Run(".", gotoll, "lab", "--out", file)
		}
	}
	if len(files) != 2 {
		log.Fatal("give two files from gotoll lab --out FILE.json, or none")
	}
	first, second := read(files[0]), read(files[1])
	if len(first.Results) != len(second.Results) {
		log.Fatal("the two runs have different experiments")
	}
	printFigures(first)
	printClaims(first)
	printAgreement(first, second)
}

func read(path string) *report.Lab {
	var lab report.Lab
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &lab)
	}
	if err != nil {
		log.Fatal(err)
	}
	for _, caveat := range lab.Caveats {
		log.Printf("%s: %s", path, caveat)
	}
	return &lab
}

func printFigures(lab *report.Lab) {
	fmt.Println("| Metric | What it is | Measured | 95% interval | Published |\n|---|---|--:|--:|--:|")
	for _, r := range lab.Results {
		fmt.Printf("| **%s** | | | | %s |\n", r.Experiment, r.PublishedFor)
		for _, row := range r.Rows {
			f, ok := r.Metrics[row.Metric]
			if !ok || row.Detail {
				continue
			}
			var interval string
			if f.Low != nil {
				if low, high := unit.Precise(*f.Low, f.Unit), unit.Precise(*f.High, f.Unit); low != high {
					interval = low + " to " + high
				}
			}
			fmt.Printf("| `%s` | %s | %s%s | %s | %s |\n", row.Metric, row.Meaning,
				unit.Mark(f.Basis), unit.Precise(f.Value.Value, f.Unit), interval, row.Published)
		}
	}
}

func printClaims(lab *report.Lab) {
	fmt.Println("\n| Experiment | Published claim | Holds if | Measured | Verdict |\n|---|---|---|---|---|")
	for _, r := range lab.Results {
		for _, c := range r.Claims {
			fmt.Printf("| %s | %s | %s | %s | %s |\n", r.Experiment, c.Claim, c.HoldsIf, c.Measured,
				strings.ReplaceAll(string(c.Verdict), "-", " "))
		}
	}
}

func printAgreement(first, second *report.Lab) {
	var timings, overlap, inside, claims, same, opposite int
	for i, r := range first.Results {
		other := second.Results[i]
		for name, a := range r.Metrics {
			b := other.Metrics[name]
			if a.Basis != metric.Sampled || a.Low == nil || b.Low == nil {
				continue
			}
			timings++
			if *a.Low <= *b.High && *b.Low <= *a.High {
				overlap++
			}
			if *a.Low <= b.Value.Value && b.Value.Value <= *a.High {
				inside++
			}
		}
		for j, c := range r.Claims {
			claims++
			switch {
			case c.Verdict == other.Claims[j].Verdict:
				same++
			case c.Verdict != report.Unclear && other.Claims[j].Verdict != report.Unclear:
				opposite++
			}
		}
	}
	fmt.Printf("\nOf %d timings, the intervals overlap for %d, and the second median is inside the first interval for %d.\n",
		timings, overlap, inside)
	fmt.Printf("Of %d verdicts, %d are the same and %d are opposite.\n", claims, same, opposite)
}
