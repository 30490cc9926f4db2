// Package cli is the command line: a file for each command, with its flags,
// its wiring and its exit status.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"gotoll/internal/core/suggest"
	"gotoll/internal/host/toolchain"
	"gotoll/internal/measure/loadtest"
	"gotoll/internal/measure/process"
	"gotoll/internal/measure/workload"
	"gotoll/internal/render/layout"
)

// Exit statuses of gotoll's own. run and test also pass on the program's.
const (
	exitFine       = 0
	exitBroken     = 1 // a budget, or a proof that says worse
	exitUsage      = 2
	exitUnmeasured = 125
)

// Streams are gotoll's standard input, output and error, which a measured program shares.
type Streams = process.Streams

// A command is one of gotoll's verbs.
type command struct {
	name, usage, summary string
	details              string
	// setup declares the command's flags and returns what runs it.
	setup func(flags *flag.FlagSet, std Streams) action
}

// An action runs a command on its arguments. A status other than zero stands even with an error.
type action func(ctx context.Context, args []string) (status int, err error)

func commands() []command {
	return []command{
		runCommand(), testCommand(), buildCommand(), attachCommand(), reportCommand(), proveCommand(), fixCommand(), tuneCommand(),
		labCommand(), fleetCommand(), mcpCommand(), helpCommand(), completionCommand(), versionCommand(),
	}
}

// A usageError is a wrong call or unusable input.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// An interruption is the signal that stopped gotoll before it had a result.
type interruption syscall.Signal

func (i interruption) Error() string { return "stopped by signal: " + syscall.Signal(i).String() }

// Main runs gotoll on its arguments and standard streams, and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ignoreProgramSettings()
	status, err := dispatch(args, Streams{In: stdin, Out: stdout, Err: stderr})
	if err == nil {
		return status
	}
	fmt.Fprintf(stderr, "gotoll: %s\n", layout.CleanLines(err.Error()))
	if status != exitFine {
		return status
	}
	return statusOf(err)
}

func statusOf(err error) int {
	if sig, ok := errors.AsType[interruption](err); ok {
		return 128 + int(sig)
	}
	_, usage := errors.AsType[usageError](err)
	_, unbuildable := errors.AsType[*toolchain.Failure](err)
	_, foreign := errors.AsType[*process.NotGoError](err)
	_, busy := errors.AsType[*loadtest.BusyError](err)
	if usage || unbuildable || foreign || busy {
		return exitUsage
	}
	return exitUnmeasured
}

func dispatch(args []string, std Streams) (int, error) {
	if len(args) == 0 {
		manual{std.Err}.overview()
		return exitUsage, nil
	}
	name, args := args[0], args[1:]
	switch name {
	case workload.HelperCommand:
		return workload.Helper(args, std)
	case completeCommand:
		return complete(args, std.Out)
	case "-h", "-help", "--help":
		name = "help"
	case "-version", "--version":
		name = "version"
	}
	c, ok := findCommand(name)
	if !ok {
		return 0, unknown("command", name, commandNames())
	}
	ctx, stop := untilSignal()
	defer stop()
	status, err := c.setup(c.newFlags(), std)(ctx, args)
	if errors.Is(err, flag.ErrHelp) {
		manual{std.Out}.command(c)
		return exitFine, nil
	}
	return status, err
}

func findCommand(name string) (command, bool) {
	all := commands()
	i := slices.IndexFunc(all, func(c command) bool { return c.name == name })
	if i < 0 {
		return command{}, false
	}
	return all[i], true
}

func commandNames() (names []string) {
	for _, c := range commands() {
		names = append(names, c.name)
	}
	return names
}

func unknown(what, word string, names []string) error {
	if near, ok := suggest.Nearest(word, names); ok {
		return usagef("unknown %s %q; did you mean %s?", what, word, near)
	}
	return usagef("unknown %s %q; `gotoll help` lists them", what, word)
}

func (c command) newFlags() *flag.FlagSet {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

func (c command) declaredFlags() *flag.FlagSet {
	flags := c.newFlags()
	c.setup(flags, Streams{})
	return flags
}

// untilSignal returns a context that ends, with an interruption, when gotoll
// is asked to. A command then cleans up and returns.
func untilSignal() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}, signal.Ignored)...)
	go func() {
		select {
		case sig := <-caught:
			cancel(interruption(sig.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// parseFlags sets the flags among args, wherever they stand, and returns the other words.
func parseFlags(flags *flag.FlagSet, args []string) (words []string, err error) {
	for len(args) > 0 {
		switch arg := args[0]; {
		case arg == "--":
			return append(words, args[1:]...), nil
		case len(arg) < 2 || arg[0] != '-':
			words, args = append(words, arg), args[1:]
		default:
			args, err = workload.TakeOwnFlag(args, flags)
			if err != nil {
				return nil, usageError{err}
			}
		}
	}
	return words, nil
}
