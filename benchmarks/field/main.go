// Field takes eight programs that others wrote through run, test, fix, tune and
// prove, and measures what the probes cost them. It prints a row for each step.
//
//	go run ./benchmarks/field [-steps run,test,cost,wait,fix,tune,gain,tail,profilers] [-pairs N] [-keep DIR] [PROGRAM…]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/cli"
	"gotoll/internal/measure/workload"
)

var (
	pairs  = flag.Int("pairs", 40, "pairs of runs for cost and gain")
	keep   = flag.String("keep", "", "keep the modules, their inputs and gotoll's results in this `folder`")
	gotoll string
)

var steps = map[string]func(program) string{
	"run": program.firstScreen, "test": program.tests, "cost": program.cost, "wait": program.wait, "fix": program.fix, "tune": program.tune, "gain": program.gain,
	"tail": program.tail, "profilers": program.profilers,
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == workload.HelperCommand { // package trial builds by way of this executable
		os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	chosen := flag.String("steps", "run,test,cost,wait,fix,tune,gain", "the steps to take")
	server := flag.String("grpc", "", "internal: be the load for the gRPC server at this `address`")
	if flag.Parse(); *server != "" {
		callGRPC(*server)
		return
	}
	var dir string
	dir, gotoll = harness.Start()
	defer os.RemoveAll(dir)
	if *keep == "" {
		*keep = dir
	}
	self, err := os.Executable()
	harness.Check(err)
	*keep, err = filepath.Abs(*keep)
	harness.Check(err)
	os.Setenv("FIELD", self)
	os.Setenv("IN", filepath.Join(*keep, "inputs"))
	os.Setenv("GOROOT", harness.Output(".", "go", "env", "GOROOT"))
	writeInput("afresh", "#!/bin/sh\nrm -f \"$IN/output.db\"\nexec \"$@\"") // for programs that write a database

	for i, p := range slices.Concat(programs, servers) {
		if (flag.NArg() > 0 || i >= len(programs)) && !slices.Contains(flag.Args(), p.name) {
			continue
		}
		if p.folder(); p.prepare != nil {
			p.prepare()
		}
		for name := range strings.SplitSeq(*chosen, ",") {
			if steps[name] == nil {
				log.Fatalf("there is no step %q", name)
			}
			fmt.Printf("%-8s %-5s %s\n", p.name, name, steps[name](p))
		}
	}
}
