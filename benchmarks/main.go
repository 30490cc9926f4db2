// Benchmarks reproduces every figure in the manual, each beside its peer. All of
// them take hours on two cores, and need Linux and a quiet machine.
//
//	go run ./benchmarks [PAGE…]
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// figures gives, for each page of docs, the go commands that its figures come from.
var figures = []struct {
	page     string
	commands []string
}{
	{"method", []string{"run ./benchmarks/overhead -rounds 40"}},
	{"field", []string{"run ./benchmarks/savings", "run ./benchmarks/history", "run ./benchmarks/leaks", "run ./benchmarks/field",
		"run ./benchmarks/field -steps tail caddy pushgateway", "run ./benchmarks/soak"}},
	{"memory", []string{"run ./benchmarks/holders"}},
	{"production", []string{"run ./benchmarks/alone"}},
	{"ci", []string{"run ./benchmarks/gate"}},
	{"prove", []string{"run ./benchmarks/proof"}},
	{"tune", []string{"run ./benchmarks/tune"}},
	{"fleet", []string{"run ./benchmarks/fleet"}},
	{"logs", []string{"run ./benchmarks/log", "run ./benchmarks/log -every 1", "run ./benchmarks/log -docker", "run ./benchmarks/log -mb 10000"}},
	{"inputs", []string{"run ./benchmarks/trace -pairs 5", "run ./benchmarks/limits"}},
	{"page", []string{"run ./benchmarks/live", "test ./browsertest -browsers chromium -run ^$ -bench Large -benchtime 1x -count 7"}},
	{"lab", []string{"run ./benchmarks/lab"}},
}

func main() {
	log.SetFlags(0)
	var pages, failed []string
	for _, f := range figures {
		pages = append(pages, f.page)
	}
	asked := os.Args[1:]
	if slices.ContainsFunc(asked, func(page string) bool { return !slices.Contains(pages, page) }) {
		log.Fatal("the pages with figures are: ", strings.Join(pages, ", "))
	}
	for _, f := range figures {
		for _, command := range f.commands {
			if len(asked) > 0 && !slices.Contains(asked, f.page) {
				continue
			}
			fmt.Printf("\n== docs/%s.md: go %s\n", f.page, command)
			cmd := exec.Command("go", strings.Fields(command)...)
			cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
			if cmd.Run() != nil {
				failed = append(failed, command)
			}
		}
	}
	if len(failed) > 0 {
		log.Fatal("failed: ", strings.Join(failed, "; "))
	}
}
