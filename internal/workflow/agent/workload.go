package agent

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/internal/core/origin"
	"gotoll/internal/host/toolchain"
	"gotoll/internal/measure/loadtest"
	"gotoll/internal/measure/workload"
)

// A Workload is what to run.
type Workload struct {
	Words []string `json:"workload" jsonschema:"the arguments of a go test or go run command, one for each item: [\"test\", \"-bench\", \"Parse\", \"./parser\"], [\"run\", \"./cmd/app\", \"input.txt\"], or for a server [\"run\", \"--load\", \"http://127.0.0.1:8080/path\", \"./cmd/server\"]. --heap after run or test names what holds the heap"`
	Dir   string   `json:"dir,omitempty" jsonschema:"the folder to run it in; by default the server's working folder"`
}

// allowedFlags are those of the go command that neither run another program nor write a file.
var allowedFlags = []string{
	"bench", "benchmem", "benchtime", "count", "cpu", "failfast", "parallel", "run", "short", "skip", "timeout", "v",
	"buildvcs", "race", "tags", "trimpath", "vet",
}

// parse returns the workload, if it is one of the user's own packages and asks for nothing that an agent may not do.
func (in Workload) parse() (w workload.Workload, err error) {
	words := in.Words
	if len(words) == 1 {
		words = toolchain.SplitWords(words[0])
	}
	for len(words) > 0 && (words[0] == "go" || words[0] == "gotoll") {
		words = words[1:]
	}
	if len(words) == 0 || words[0] != workload.Run && words[0] != workload.Test {
		return w, errors.New(`a workload starts with "test" or "run", as in ["test", "-bench", ".", "./parser"]`)
	}
	flags := flag.NewFlagSet(words[0], flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	load, heap := loadtest.Flags(flags), flags.Bool("heap", false, "name what holds the heap")
	args := words[1:]
	if in.Dir != "" {
		args = append([]string{"-C", in.Dir}, args...)
	}
	if w, err = workload.Parse(words[0], args, flags); err != nil {
		return w, err
	}
	if flags.Lookup("load-cmd").Value.String() != "" || flags.Lookup("allow-remote").Value.String() == "true" {
		return w, errors.New("--load-cmd and --allow-remote are not offered here; use --load with a URL on loopback")
	}
	w.Heap = *heap
	if w.Load, err = load(); err != nil {
		return w, err
	}
	if w.Load != nil && w.Verb != workload.Run {
		return w, errors.New("a load is for a server; use it with run, not test")
	}
	if _, picksTests := w.Flags.Value("run"); !picksTests && len(w.Flags.Values("bench")) > 0 {
		w.Flags = append(w.Flags, "-run=^$") // prove runs the tests by itself
	}
	return w, checkHarmless(w)
}

func checkHarmless(w workload.Workload) error {
	given := slices.Clone(w.Flags)
	if w.Verb == workload.Test { // the testing package's flags can be given to the binary too
		given = append(given, slices.DeleteFunc(slices.Clone(w.Args), func(arg string) bool {
			return !strings.HasPrefix(strings.TrimLeft(arg, "-"), "test.")
		})...)
	}
	for _, word := range given {
		name, _, _ := toolchain.CutFlag(word)
		if !slices.Contains(allowedFlags, strings.TrimPrefix(name, "test.")) || name == "vet" && word != "-vet=off" {
			return fmt.Errorf("-%s is not offered here, as such flags can run a command or write a file; those offered are -%s",
				name, strings.Join(allowedFlags, ", -"))
		}
	}
	modules := origin.FindWorkspace(w.Dir).Modules
	for _, target := range w.Target {
		isOwn := func(m origin.Module) bool {
			if !strings.HasPrefix(target, ".") && !strings.HasSuffix(target, ".go") && !filepath.IsAbs(target) {
				return strings.HasPrefix(target+"/", m.Path+"/")
			}
			path := target
			if !filepath.IsAbs(path) {
				path = filepath.Join(w.Dir, target)
			}
			relative, err := filepath.Rel(m.Dir, path)
			return err == nil && filepath.IsLocal(relative)
		}
		if w.Executable || strings.Contains(target, "@") || !slices.ContainsFunc(modules, isOwn) {
			return fmt.Errorf("%s is not a package of a module in %s; give one such as ./cmd/app, and dir if the module is elsewhere", target, w.Dir)
		}
	}
	return nil
}
