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
	"gotoll/internal/host/toolchain"
)

// Parse splits a command line into the go command's part and gotoll's own
// flags, which it sets. It returns flag.ErrHelp for -h.
func Parse(verb string, args []string, own *flag.FlagSet) (Workload, error) {
	w := Workload{Verb: verb}
	parse := w.parseRunOrBuild
	if verb == Test {
		parse = w.parseTest
	}
	if err := parse(args, own); err != nil {
		return w, err
	}
	err := w.locate()
	return w, err
}

func (w *Workload) parseRunOrBuild(args []string, own *flag.FlagSet) error {
	for len(args) > 0 {
		name, _, _ := toolchain.CutFlag(args[0])
		isGos, _ := toolchain.IsFlag(name, false)
		var err error
		switch {
		case args[0] == "--":
			w.takeTarget(args[1:])
			return nil
		case isFlag(args[0]) && isGos && own.Lookup(name) == nil:
			args, err = w.takeGoFlag(args)
		case isFlag(args[0]):
			args, err = TakeOwnFlag(args, own)
		case w.Verb == Run:
			w.takeTarget(args)
			return nil
		default:
			w.Target = append(w.Target, args[0])
			args = args[1:]
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// takeTarget takes the rest of the line. For run, that is a package or some .go files, and then the program's arguments.
func (w *Workload) takeTarget(args []string) {
	n := len(args)
	if w.Verb == Run {
		if other := slices.IndexFunc(args, func(arg string) bool { return !strings.HasSuffix(arg, ".go") }); other >= 0 {
			n = max(other, 1)
		}
	}
	w.Target = append(w.Target, args[:n]...)
	w.Args = args[n:]
}

// parseTest splits the line as go test would if gotoll's own flags were not in it.
// The packages are one unbroken list. After them, a word that cannot be a flag's
// value is a positional argument, and go test reads no flag beyond it.
func (w *Workload) parseTest(args []string, own *flag.FlagSet) error {
	var (
		listEnded  bool // no more packages can follow
		mayBeValue bool // the word before was a flag of the test's, without a value
		positional bool
	)
	for len(args) > 0 {
		arg := args[0]
		name, _, hasValue := toolchain.CutFlag(arg)
		isGos, _ := toolchain.IsFlag(name, true)
		var err error
		switch {
		case arg == "-args" || arg == "--args" || arg == "--":
			w.Args = append(w.Args, args...)
			return nil
		case isFlag(arg) && (own.Lookup(name) != nil || asksForHelp(name) && !positional):
			args, err = TakeOwnFlag(args, own)
		case positional:
			w.Args, args = append(w.Args, arg), args[1:]
		case isFlag(arg) && isGos:
			args, err = w.takeGoFlag(args)
			listEnded = listEnded || len(w.Target) > 0
			mayBeValue = false
		case isFlag(arg):
			w.Args, args = append(w.Args, arg), args[1:]
			listEnded = true
			mayBeValue = !hasValue
		case !listEnded:
			w.Target, args = append(w.Target, arg), args[1:]
		case mayBeValue:
			w.Args, args = append(w.Args, arg), args[1:]
			mayBeValue = false
		default:
			// -args keeps the meaning when the line is put together in another order.
			w.Args = append(w.Args, "-args")
			positional = true
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// takeGoFlag takes the go command's flag at the start of args, and returns the arguments after it.
func (w *Workload) takeGoFlag(args []string) (rest []string, err error) {
	name, _, _ := toolchain.CutFlag(args[0])
	_, needsValue := toolchain.IsFlag(name, w.Verb == Test)
	value, hasValue, rest, err := takeValue(args, needsValue)
	if hasValue {
		name += "=" + value
	}
	w.Flags = append(w.Flags, "-"+name)
	return rest, err
}

// locate sets the folder, and tells an executable from a package.
func (w *Workload) locate() (err error) {
	dir, _ := w.Flags.Value("C")
	w.Flags = w.Flags.Without("C")
	w.Dir, err = filepath.Abs(dir)
	if err != nil {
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
	w.Executable = w.targetIsExecutable()
	if flags := w.Flags.Without("exec"); w.Executable && len(flags) > 0 {
		return fmt.Errorf("%s is a build flag, but %s is already built; give its package, or drop the flag", flags[0], w.Target[0])
	}
	return nil
}

// targetIsExecutable reports whether run's target is a file other than Go source, or a bare name on PATH.
func (w *Workload) targetIsExecutable() bool {
	target := w.Target[0]
	if info, err := os.Stat(w.targetPath()); err == nil {
		return !info.IsDir() && !strings.HasSuffix(target, ".go")
	}
	isModule := func(m origin.Module) bool { return m.Path == target }
	if strings.ContainsAny(target, `/\.`) || slices.ContainsFunc(origin.FindWorkspace(w.Dir).Modules, isModule) {
		return false
	}
	_, err := exec.LookPath(target)
	return err == nil
}
