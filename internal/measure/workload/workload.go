// Package workload is the go command line that a user gave gotoll, and the start
// of the flow: it parses the line, builds it with or without probes, and has
// package process run it into a recording.
package workload

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"gotoll/internal/host/toolchain"
	"gotoll/internal/measure/loadtest"
)

// The go commands that a workload can be.
const (
	Run   = "run"
	Test  = "test"
	Build = "build"
)

// A Workload is a go run, go test or go build command.
type Workload struct {
	Verb   string
	Dir    string
	Flags  toolchain.Flags
	Target []string // packages or files, or else one executable
	Args   []string // the program's; for a test, all that go test does not know

	Executable bool           // Target is already built
	Load       *loadtest.Load // nil unless it is a server to be driven
	// Env and Overlay make a variant of the workload.
	Env     []string
	Overlay toolchain.Overlay
	// NoCoverage builds without coverage, whatever Flags and GOFLAGS say. An Overlay implies
	// it, as the cover tool reads each file on disk and would leave the change out.
	NoCoverage bool
	// NoVet builds tests without the checks of go vet.
	NoVet bool
	// Go is the path of the go command, if it is not the one on PATH.
	Go string
	// StackLog is how many moves of stacks to list one by one.
	StackLog int
	// Heap takes snapshots of the heap in a probed run, to find what holds it.
	Heap bool
}

// Command returns the workload as a user would type it after gotoll.
func (w Workload) Command() []string {
	command := []string{w.Verb}
	if cwd, _ := os.Getwd(); cwd != w.Dir {
		dir, err := filepath.Rel(cwd, w.Dir)
		if err != nil || !filepath.IsLocal(dir) {
			dir = w.Dir
		}
		command = append(command, "-C", dir)
	}
	if w.Heap {
		command = append(command, "--heap")
	}
	return slices.Concat(command, w.Load.Words(), w.Flags, w.Target, w.Args)
}

// targetPath returns the first target as an absolute path, which need not exist.
func (w Workload) targetPath() string {
	if filepath.IsAbs(w.Target[0]) {
		return w.Target[0]
	}
	return filepath.Join(w.Dir, w.Target[0])
}

// executablePath returns the absolute path of a target that is an executable.
func (w Workload) executablePath() (string, error) {
	if _, err := os.Stat(w.targetPath()); err != nil {
		return exec.LookPath(w.Target[0])
	}
	return w.targetPath(), nil
}
