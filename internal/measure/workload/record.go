package workload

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

	"golang.org/x/term"

	"gotoll/internal/core/model"
	"gotoll/internal/host/signals"
	"gotoll/internal/input/recording"
	"gotoll/internal/measure/process"
)

// An Outcome is how a recorded workload ended. It holds even with an error.
type Outcome struct {
	Status int // 128+n for signal n
	// Files gives the place on this machine of each source file of the user's in the recording.
	Files map[string]string
	// Unsaved are the captures that the recording had no room for.
	Unsaved []*model.Capture
}

// Record builds and runs the workload in the foreground, on the given
// streams and gotoll's own signals. Cancelling the context stops only the build,
// and a load.
func (b *Builder) Record(ctx context.Context, rec recording.Dir, std process.Streams) (Outcome, error) {
	if b.Verb == Test {
		return b.recordTests(ctx, rec, std)
	}
	programs, err := b.Programs(ctx, std.Err)
	if err != nil {
		return Outcome{}, err
	}
	b.Ran = programs[0].Path
	var unsaved []*model.Capture
	options := process.Options{Streams: std, Watch: b.Watch, Keep: func(c *model.Capture) error {
		err := rec.Add(c)
		if err != nil {
			unsaved = append(unsaved, c)
		}
		return err
	}}
	if b.Load != nil {
		if in, ok := std.In.(*os.File); ok && term.IsTerminal(int(in.Fd())) {
			options.In = nil // outside the foreground group, a read would suspend it
		}
		result, err := b.Load.Drive(ctx, programs[0], options, std.Err)
		return Outcome{result.Status, result.Files, unsaved}, err
	}
	relay := signals.Start()
	defer relay.Stop()
	run, err := process.Start(programs[0], options)
	if err != nil {
		return Outcome{}, err
	}
	relay.To(run.Process())
	result, err := run.Wait(nil)
	return Outcome{result.Status, result.Files, unsaved}, err
}

// testOrders is what the helper that observes a test binary needs to know.
type testOrders struct {
	Program   process.Program
	Env       []string // changes, for applyEnv
	Recording recording.Dir
}

// The helpers of one go test share a folder: the orders, and what each leaves.
const (
	ordersFile    = "orders"
	filesPrefix   = "files-"
	failurePrefix = "failure-" // the message is in the name, which a full disk still takes
)

// recordTests runs go test, which runs each test binary through a helper.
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
	if err := errors.Join(flagsErr, execErr, writeNote(filepath.Join(folder, ordersFile), testOrders{b.program(), b.programEnv(), rec})); err != nil {
		return Outcome{}, err
	}
	cmd := b.Toolchain.Command(context.WithoutCancel(ctx), slices.Concat([]string{"test"}, b.Target, flags, []string{viaHelper}, b.Args)...)
	status, err := runInForeground(cmd, std)
	if err != nil {
		return Outcome{}, err
	}

	outcome := Outcome{Status: status, Files: map[string]string{}}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		var files map[string]string
		if message, failed := strings.CutPrefix(entry.Name(), failurePrefix); failed {
			message, _ = url.PathUnescape(message)
			err = errors.Join(err, errors.New(message))
		} else if strings.HasPrefix(entry.Name(), filesPrefix) && readNote(filepath.Join(folder, entry.Name()), &files) == nil {
			maps.Copy(outcome.Files, files)
		}
	}
	return outcome, err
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

// observeTest runs a test binary for go test, and ends as it did. A failure to
// measure is left for the parent to report, and never changes the test's result.
func observeTest(folder, executable string, args []string, std process.Streams) (int, error) {
	var orders testOrders
	if err := readNote(filepath.Join(folder, ordersFile), &orders); err != nil {
		return 0, err
	}
	p := orders.Program
	p.Path, p.Args, p.Env = executable, args, applyEnv(os.Environ(), orders.Env)
	p.Dir, _ = os.Getwd()
	fail := func(err error) {
		message := strings.NewReplacer("%", "%25", "/", "%2F", `\`, "%5C", ":", "%3A", "\n", " ").Replace(filepath.Base(p.Dir) + ": " + err.Error())
		message = message[:min(len(message), 230)]
		if cut := strings.LastIndexByte(message, '%'); cut > len(message)-3 {
			message = message[:cut]
		}
		os.WriteFile(filepath.Join(folder, failurePrefix+message), nil, 0o600)
	}

	relay := signals.Start()
	run, err := process.Start(p, process.Options{Streams: std, Keep: orders.Recording.Add})
	if err != nil {
		fail(err)
		if run, err = process.Start(p, process.Options{Streams: std}); err != nil {
			relay.Stop()
			return 0, err
		}
	}
	relay.To(run.Process())
	result, err := run.Wait(nil)
	relay.Stop()
	if err != nil {
		fail(err)
	}
	// Without this note the report only lacks the lines' text.
	_ = writeNote(filepath.Join(folder, fmt.Sprint(filesPrefix, os.Getpid())), result.Files)
	if result.Signal != 0 {
		signals.Die(result.Signal)
	}
	return result.Status, nil
}
