// Limits gives `gotoll report` inputs that are made to cost as much as their
// size allows, on both sides of each limit. It prints the CPU time and the peak
// memory of each, and fails if one crashes, hangs, takes over 1 GiB, or is refused
// after more than 5 s of CPU.
//
//	go run ./benchmarks/limits [-run REGEXP] [-format text]
package main

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"gotoll/benchmarks/internal/harness"
)

func main() {
	only := flag.String("run", "", "only the cases whose names match")
	format := flag.String("format", "text", "the report's format")
	write := flag.String("write", "", "internal: write this case's files to the working folder")
	flag.Parse()
	if *write != "" {
		writeCase(*write)
		return
	}
	dir, gotoll := harness.Start()
	self, err := os.Executable()
	harness.Check(err)
	failures := 0
	for _, c := range cases {
		if !regexp.MustCompile(*only).MatchString(c.name) {
			continue
		}
		folder := filepath.Join(dir, "case")
		harness.Check(os.Mkdir(folder, 0o755))
		// A child's peak memory starts from its parent's, so this process makes no input itself.
		harness.Run(folder, self, "-write", c.name)
		if !measure(c.name, folder, gotoll, "report", "--format", *format) {
			failures++
		}
		harness.Check(os.RemoveAll(folder))
	}
	os.RemoveAll(dir)
	if failures > 0 {
		log.Fatalf("%d cases failed", failures)
	}
}

func writeCase(name string) {
	for _, c := range cases {
		if c.name != name {
			continue
		}
		for i := range c.files {
			f, err := os.Create(fmt.Sprint("f", i))
			harness.Check(err)
			w := bufio.NewWriter(f)
			c.write(w, i)
			harness.Check(w.Flush())
			harness.Check(f.Close())
		}
	}
}

// measure runs a command on the files in a folder, and reports whether it kept the promise.
func measure(name, folder string, command ...string) bool {
	entries, err := os.ReadDir(folder)
	harness.Check(err)
	for _, entry := range entries {
		command = append(command, entry.Name())
	}
	var stderr bytes.Buffer
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = folder, &stderr
	err = cmd.Run()
	state := cmd.ProcessState
	cpu, peak := (state.UserTime() + state.SystemTime()).Seconds(), harness.PeakBytes(state)
	message, _, _ := strings.Cut(stderr.String(), "\n")
	refused := state.ExitCode() == 2 && strings.HasPrefix(message, "gotoll") // a crash has status 2 too
	ok := peak <= 1<<30 && (err == nil || refused && cpu <= 5)
	verdict := "ok"
	if !ok {
		verdict = "FAIL"
	}
	fmt.Printf("%-4s %-36s %5.1f s %5d MiB  %.80s\n", verdict, name, cpu, peak>>20, message)
	return ok
}
