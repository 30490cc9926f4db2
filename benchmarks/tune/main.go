// Tune measures how well `gotoll tune` predicts and recommends, beside the naive
// rule, against a sweep of real runs. It needs Linux and about twelve quiet minutes.
//
//	go run ./benchmarks/tune [-rounds N] [-keep DIR] [PROGRAM…]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"

	"gotoll/benchmarks/internal/harness"
)

// The model was built against the studied programs. Move a held-out one there as soon as the model is changed for it.
var (
	studied = []string{"jsonchurn", "steadytree", "spiky", "blobcache", "workers", "growast", "archive"}
	heldOut = []string{"format", "typecheck", "wordindex", "web", "graph", "matcher", "ledger"}
)

func main() {
	rounds := flag.Int("rounds", 5, "runs of each setting")
	keep := flag.String("keep", "", "keep the runs in this `folder`, and score those already there without running them again")
	flag.Parse()
	if *rounds < 2 {
		log.Fatal("give 2 rounds or more")
	}
	names := flag.Args()
	if len(names) == 0 {
		names = slices.Concat(studied, heldOut)
	}
	dir, gotoll := harness.Start()
	defer os.RemoveAll(dir)
	if *keep != "" {
		dir = *keep
		harness.Check(os.MkdirAll(dir, 0o777))
	}
	for _, name := range []string{"GOGC", "GOMEMLIMIT", "GODEBUG"} {
		os.Unsetenv(name)
	}
	var sweeps []*sweep
	for _, name := range names {
		fmt.Fprintln(os.Stderr, "sweeping", name)
		sweeps = append(sweeps, sweepOf(name, dir, gotoll, *rounds))
	}
	scorePredictions(sweeps)
	scoreAdvice(sweeps)
	scoreCycleCost(sweeps)
}
