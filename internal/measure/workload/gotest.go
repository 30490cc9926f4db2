package workload

// go test runs each test binary through a helper, a copy of gotoll that observes
// it. gotoll and its helpers talk through the files of one folder.

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"gotoll/internal/host/signals"
	"gotoll/internal/input/recording"
	"gotoll/internal/measure/process"
)

// The files of that folder. Those of a helper end in its process id, unless said otherwise.
const (
	ordersFile    = "orders"   // holds testOrders; removing it tells the helpers to stop
	runningPrefix = "running-" // is there until the helper has saved its captures
	filesPrefix   = "files-"   // holds its part of Outcome.Files
	failurePrefix = "failure-" // ends in the message, as a full disk still takes an empty file
)

const (
	ordersPoll = 100 * time.Millisecond
	// stopGrace is how long a test binary has between SIGTERM and SIGKILL, and then its helper to save.
	stopGrace = 5 * time.Second
)

// testOrders is what a helper needs to know.
type testOrders struct {
	Program   process.Program
	Env       []string // changes, for applyEnv
	Recording recording.Dir
}

// recordTests is Record for go test.
func (b *Builder) recordTests(ctx context.Context, rec recording.Dir, std process.Streams) (Outcome, error) {
	if err := b.checkProbes(ctx); err != nil {
		return Outcome{}, err
	}
	folder, err := os.MkdirTemp(b.dir, "tests")
	if err != nil {
		return Outcome{}, err
	}
	flags, flagsErr := b.GoFlags()
	viaHelper, execErr := execFlag(observeCommand, folder)
	ordersErr := writeNote(filepath.Join(folder, ordersFile), testOrders{b.program(), b.programEnv(), rec})
	if err := errors.Join(flagsErr, execErr, ordersErr); err != nil {
		return Outcome{}, err
	}

	args := slices.Concat([]string{"test"}, b.Target, flags, []string{viaHelper}, b.Args)
	status, err := runInForeground(b.Toolchain.Command(context.WithoutCancel(ctx), args...), std)
	if err != nil {
		return Outcome{}, err
	}
	stopHelpers(folder)
	files, err := collectFromHelpers(folder)
	return Outcome{Status: status, Files: files}, err
}

func runInForeground(cmd *exec.Cmd, std process.Streams) (status int, err error) {
	relay := signals.Start()
	defer relay.Stop()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = std.In, std.Out, std.Err
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	relay.To(cmd.Process)
	cmd.Wait()
	status, _ = process.ExitStatus(cmd.ProcessState)
	return status, nil
}

// stopHelpers ends the tests that go test left running, as it does when a signal kills it,
// and waits for their captures.
func stopHelpers(folder string) {
	os.Remove(filepath.Join(folder, ordersFile))
	running := func(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), runningPrefix) }
	for deadline := time.Now().Add(2 * stopGrace); time.Now().Before(deadline); time.Sleep(ordersPoll) {
		entries, _ := os.ReadDir(folder)
		if !slices.ContainsFunc(entries, running) {
			return
		}
	}
}

// collectFromHelpers returns the source files that the helpers saw, and their failures to measure.
func collectFromHelpers(folder string) (map[string]string, error) {
	all := map[string]string{}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if escaped, failed := strings.CutPrefix(entry.Name(), failurePrefix); failed {
			message, _ := url.PathUnescape(escaped)
			err = errors.Join(err, errors.New(message))
		}
		var files map[string]string
		if strings.HasPrefix(entry.Name(), filesPrefix) && readNote(filepath.Join(folder, entry.Name()), &files) == nil {
			maps.Copy(all, files)
		}
	}
	return all, err
}

// observeTest is a helper's work. It runs a test binary for go test, and ends as that did.
func observeTest(folder, executable string, args []string, std process.Streams) (int, error) {
	// The mark is made before the orders are read, so stopHelpers either waits for this helper or keeps it from starting.
	mark := filepath.Join(folder, fmt.Sprint(runningPrefix, os.Getpid()))
	_ = os.WriteFile(mark, nil, 0o600)
	result, err := runTest(folder, executable, args, std)
	os.Remove(mark)
	if result.Signal != 0 {
		signals.Die(result.Signal)
	}
	return result.Status, err
}

// runTest leaves a failure to measure for gotoll to report, so that it never changes the test's result.
func runTest(folder, executable string, args []string, std process.Streams) (process.Result, error) {
	var orders testOrders
	if err := readNote(filepath.Join(folder, ordersFile), &orders); err != nil {
		return process.Result{}, err
	}
	p := orders.Program
	p.Path, p.Args = executable, args
	p.Env = applyEnv(os.Environ(), orders.Env)
	p.Dir, _ = os.Getwd()

	relay := signals.Start()
	defer relay.Stop()
	run, err := process.Start(p, process.Options{Streams: std, Keep: orders.Recording.Add})
	if err != nil {
		leaveFailure(folder, p, err)
		run, err = process.Start(p, process.Options{Streams: std})
	}
	if err != nil {
		return process.Result{}, err
	}
	relay.To(run.Process())
	go stopWhenOrdered(folder, run)

	result, err := run.Wait(nil)
	if err != nil {
		leaveFailure(folder, p, err)
	}
	// Without this note the report only lacks the lines' text.
	_ = writeNote(filepath.Join(folder, fmt.Sprint(filesPrefix, os.Getpid())), result.Files)
	return result, nil
}

// stopWhenOrdered ends a test binary once the orders are gone. It returns when the binary has ended.
func stopWhenOrdered(folder string, run *process.Run) {
	endsWithin := func(wait time.Duration) bool {
		select {
		case <-run.Exited():
			return true
		case <-time.After(wait):
			return false
		}
	}
	for !endsWithin(ordersPoll) {
		if _, err := os.Stat(filepath.Join(folder, ordersFile)); !errors.Is(err, os.ErrNotExist) {
			continue
		}
		run.Process().Signal(syscall.SIGTERM)
		if !endsWithin(stopGrace) {
			run.Process().Kill()
		}
		return
	}
}

// leaveFailure puts an error in the name of a file, escaped and cut to fit.
func leaveFailure(folder string, p process.Program, err error) {
	const longest = 230
	escape := strings.NewReplacer("%", "%25", "/", "%2F", `\`, "%5C", ":", "%3A", "\n", " ")
	message := escape.Replace(filepath.Base(p.Dir) + ": " + err.Error())
	message = message[:min(len(message), longest)]
	if cut := strings.LastIndexByte(message, '%'); cut > len(message)-len("%25") {
		message = message[:cut]
	}
	os.WriteFile(filepath.Join(folder, failurePrefix+message), nil, 0o600)
}
