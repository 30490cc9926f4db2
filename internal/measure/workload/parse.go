// Package workload is the go command line that a user gave gotoll: it parses
// it, builds it with or without probes, and has it observed.
package workload

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/internal/core/origin"
	"gotoll/internal/core/suggest"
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

	Executable bool
	Load       *loadtest.Load // nil unless it is a server to be driven
	// Env and Overlay make a variant of the workload.
	Env     []string
	Overlay toolchain.Overlay
	// Go is the path of the go command, if it is not the one on PATH.
	Go string
	// StackLog is how many moves of stacks to list one by one.
	StackLog int
}

// Parse splits a command line into the go command's part and gotoll's own
// flags, which it sets. It returns flag.ErrHelp for -h.
func Parse(verb string, args []string, own *flag.FlagSet) (Workload, error) {
	w := Workload{Verb: verb}
	for len(args) > 0 {
		arg := args[0]
		var err error
		switch isFlag := len(arg) > 1 && arg[0] == '-'; {
		case verb == Test && (arg == "-args" || arg == "--args" || arg == "--"):
			w.Args, args = append(w.Args, args...), nil
		case arg == "--":
			w.takeTarget(args[1:])
			args = nil
		case isFlag:
			args, err = w.takeFlag(args, own)
		case verb == Run:
			w.takeTarget(args)
			args = nil
		case verb == Test && len(w.Target)+len(w.Args) > 0:
			w.Args, args = append(w.Args, arg), args[1:]
		default:
			for len(args) > 0 && (args[0] == "-" || !strings.HasPrefix(args[0], "-")) {
				w.Target, args = append(w.Target, args[0]), args[1:]
			}
		}
		if err != nil {
			return w, err
		}
	}
	return w, w.locate()
}

// takeTarget takes a package or some .go files, and the program's arguments.
func (w *Workload) takeTarget(args []string) {
	n := len(args)
	if w.Verb == Run {
		if n = slices.IndexFunc(args, func(arg string) bool { return !strings.HasSuffix(arg, ".go") }); n < 0 {
			n = len(args)
		} else if n == 0 {
			n = 1
		}
	}
	w.Target, w.Args = append(w.Target, args[:n]...), args[n:]
}

// takeFlag takes the flag at the start of args, with its value.
func (w *Workload) takeFlag(args []string, own *flag.FlagSet) (rest []string, err error) {
	name, _, _ := toolchain.CutFlag(args[0])
	known, valued := toolchain.IsFlag(name, w.Verb == Test)
	switch {
	case own.Lookup(name) != nil || name == "h" || name == "help" || !known && w.Verb != Test:
		return TakeOwnFlag(args, own)
	case !known:
		w.Args = append(w.Args, args[0]) // the test binary's own
		return args[1:], nil
	}
	value, hasValue, rest, err := takeValue(args, valued)
	if hasValue {
		name += "=" + value
	}
	w.Flags = append(w.Flags, "-"+name)
	return rest, err
}

// TakeOwnFlag sets the flag of gotoll's at the start of args, and returns the
// arguments after it. It returns flag.ErrHelp for -h.
func TakeOwnFlag(args []string, own *flag.FlagSet) (rest []string, err error) {
	name, _, _ := toolchain.CutFlag(args[0])
	f := own.Lookup(name)
	if name == "h" || name == "help" {
		return nil, flag.ErrHelp
	} else if f == nil {
		return nil, unknownFlag(args[0], name, own)
	}
	value, hasValue, rest, err := takeValue(args, !IsSwitch(f))
	if err != nil {
		return nil, err
	} else if !hasValue {
		value = "true"
	}
	if err := own.Set(name, value); err != nil {
		return nil, fmt.Errorf("--%s %s: %w", name, value, err)
	}
	return rest, nil
}

func takeValue(args []string, valued bool) (value string, hasValue bool, rest []string, err error) {
	_, value, hasValue = toolchain.CutFlag(args[0])
	switch {
	case hasValue || !valued:
		return value, hasValue, args[1:], nil
	case len(args) == 1:
		return "", false, nil, fmt.Errorf("%s needs a value", args[0])
	}
	return args[1], true, args[2:], nil
}

// IsSwitch reports whether a flag takes no value.
func IsSwitch(f *flag.Flag) bool {
	b, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && b.IsBoolFlag()
}

func unknownFlag(word, name string, own *flag.FlagSet) error {
	var names []string
	own.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
	if near, ok := suggest.Nearest(name, names); ok {
		return fmt.Errorf("unknown flag %s; did you mean --%s?", word, near)
	}
	return fmt.Errorf("unknown flag %s; see `gotoll help %s`, and put a program's own flags after it", word, own.Name())
}

// locate sets the folder, and tells an executable from a package.
func (w *Workload) locate() (err error) {
	dir, _ := w.Flags.Value("C")
	w.Flags = w.Flags.Without("C")
	if w.Dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if info, err := os.Stat(w.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("-C %s: there is no such folder", dir)
	}
	if w.Verb != Run {
		return nil
	}
	if len(w.Target) == 0 {
		return errors.New("nothing to run; give a package, .go files or an executable, as in `gotoll run .`")
	}
	target := w.Target[0]
	if !filepath.IsAbs(target) {
		target = filepath.Join(w.Dir, target)
	}
	if info, err := os.Stat(target); err == nil {
		w.Executable = !info.IsDir() && !strings.HasSuffix(target, ".go")
	} else if !strings.ContainsAny(w.Target[0], `/\.`) && !w.isModule(w.Target[0]) {
		_, err := exec.LookPath(w.Target[0])
		w.Executable = err == nil
	}
	if flags := w.Flags.Without("exec"); w.Executable && len(flags) > 0 {
		return fmt.Errorf("%s is a build flag, but %s is already built; give its package, or drop the flag", flags[0], w.Target[0])
	}
	return nil
}

func (w *Workload) isModule(path string) bool {
	return slices.ContainsFunc(origin.FindWorkspace(w.Dir).Modules, func(m origin.Module) bool { return m.Path == path })
}

// executablePath returns the absolute path of a target that is an executable.
func (w Workload) executablePath() (string, error) {
	path := w.Target[0]
	if !filepath.IsAbs(path) {
		path = filepath.Join(w.Dir, path)
	}
	if _, err := os.Stat(path); err != nil {
		return exec.LookPath(w.Target[0])
	}
	return path, nil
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
	return slices.Concat(command, w.Load.Words(), w.Flags, w.Target, w.Args)
}
