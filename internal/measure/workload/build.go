package workload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/host/scratch"
	"gotoll/internal/host/toolchain"
	"gotoll/internal/measure/probe"
	"gotoll/internal/measure/process"
)

// A Builder builds one workload, with probes or plain.
type Builder struct {
	Workload
	Toolchain *toolchain.Toolchain // nil for an executable
	// Unprobed says why the probes that were asked for could not be built.
	Unprobed string
	// DroppedCoverage says that coverage was asked for, and that NoCoverage or an Overlay turned it off.
	DroppedCoverage bool
	// Watch is process.Options.Watch, for Record of a run.
	Watch func(process.Glance)
	// Revision is given to the captures, or by Build to the executable.
	Revision model.Revision
	// Ran is the executable that Record ran, if there was just one.
	Ran string

	dir            string
	notes          io.Writer
	began          time.Time
	plain, patched toolchain.Overlay // patched is nil for a plain build
}

// NewBuilder prepares to build in a scratch folder. Notes on its progress go to notes.
func NewBuilder(ctx context.Context, w Workload, probed bool, dir string, notes io.Writer) (*Builder, error) {
	b := &Builder{Workload: w, dir: dir, notes: notes, began: time.Now()}
	if w.Executable {
		return b, nil
	}
	cache, err := scratch.Cache()
	if err != nil {
		return nil, err
	}
	env := append(os.Environ(), buildEnv(w.Env)...)
	if w.Go == "" {
		b.Toolchain, err = toolchain.Find(ctx, w.Dir, env, cache)
	} else {
		b.Toolchain, err = toolchain.At(ctx, w.Go, w.Dir, env, cache)
	}
	if err != nil {
		return nil, err
	}
	if (w.NoCoverage || len(w.Overlay) > 0) && b.Toolchain.Effective(w.Flags).AskForCoverage() {
		b.DroppedCoverage = true
		if err := b.Toolchain.DropCoverage(); err != nil {
			return nil, err
		}
	}
	b.plain, err = b.Toolchain.UserOverlay(w.Flags)
	if err != nil {
		return nil, err
	}
	maps.Copy(b.plain, w.Overlay)
	if probed {
		err = b.patch(ctx)
	}
	return b, err
}

// buildEnv leaves out the runtime's settings, which are meant for the program and not the compiler.
func buildEnv(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains([]string{"GOGC", "GOMEMLIMIT", "GOMAXPROCS", "GODEBUG", "GOTRACEBACK"}, name)
	})
}

// patch adds the probes to the user's overlay, or sets Unprobed.
func (b *Builder) patch(ctx context.Context) error {
	t := b.Toolchain
	path := func(name string) string { return filepath.Join(t.Root, "src", filepath.FromSlash(name)) }
	patch, err := probe.NewPatch(probe.Target{
		GoVersion: t.Version, OS: t.OS, Arch: t.Arch,
		Read: func(name string) ([]byte, error) { return b.plain.ReadFile(path(name)) },
	})
	if err != nil {
		b.Unprobed = err.Error()
		return nil
	}
	if t.LinkErr != nil {
		b.Unprobed = fmt.Sprintf("%s lies in the module cache, where probes need a link to it (%v); install that Go elsewhere, or on Windows turn on Developer Mode", t.Version, t.LinkErr)
		return nil
	}
	if pkg := b.coveredPatchedPackage(ctx); pkg != "" {
		b.Unprobed = fmt.Sprintf("-coverpkg takes in %s, which cannot have both coverage and probes; name only your own packages", pkg)
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(patch.Missing)) {
		if (name != model.ProbeBench || b.Verb == Test) && name != model.ProbeCensus && (name != probe.Snapshots || b.Heap) {
			b.Note("the %s probe does not fit %s: %v", name, t.Version, patch.Missing[name])
		}
	}
	b.patched = maps.Clone(b.plain)
	for name, content := range patch.Files {
		if err := b.patched.Add(b.dir, path(name), content); err != nil {
			return fmt.Errorf("cannot write the probes (%w); free some space or set TMPDIR", err)
		}
	}
	return nil
}

// coveredPatchedPackage returns a package that -coverpkg names and the probes
// change. The cover tool cannot open a file that exists only in an overlay.
func (b *Builder) coveredPatchedPackage(ctx context.Context) string {
	patterns, _ := b.Toolchain.Effective(b.Flags).Value("coverpkg")
	if patterns == "" || b.DroppedCoverage {
		return ""
	}
	out, _ := b.Toolchain.Output(ctx, append([]string{"list", "-e", "--"}, strings.Split(patterns, ",")...)...)
	for _, pkg := range probe.PatchedPackages() {
		if slices.Contains(strings.Fields(string(out)), pkg) {
			return pkg
		}
	}
	return ""
}

// GoFlags returns the user's flags, with the overlay of this build in place of theirs.
func (b *Builder) GoFlags() (toolchain.Flags, error) {
	overlay, flags := b.plain, b.Flags.Without("overlay", "exec")
	if b.DroppedCoverage {
		flags = flags.WithoutCoverage()
	}
	if b.patched != nil {
		overlay = b.patched
		if b.Verb == Build {
			flags = b.Toolchain.SetString(flags, probe.DigestsVar, strings.Join(b.Revision.Digests, ","))
		} else {
			flags = b.Toolchain.KeepSymbols(flags) // they name the pools
			if b.Heap {
				flags = b.Toolchain.KeepTypes(flags)
			}
		}
	}
	more, err := overlay.Flags(b.dir)
	return append(flags, more...), err
}

// probesAtFault matches the output of a build that the probes broke.
var probesAtFault = regexp.MustCompile(`(?m)^# (?:runtime|sync|testing|net/http)$|` + model.ProbeFilePrefix + `|runtime\.\S*[Tt]oll`)

// compile runs a go command. If the probes break it, it goes on without them.
// If it succeeds, what it printed goes to stdout and stderr.
func (b *Builder) compile(ctx context.Context, stdout, stderr io.Writer, args func(toolchain.Flags) []string) error {
	flags, err := b.GoFlags()
	if err != nil {
		return err
	}
	stop := func() {}
	if b.patched != nil {
		stop = b.NoteIfSlow("building with probes. The first build with each Go version and set of flags compiles every package again.")
	}
	printed, messages, err := b.Toolchain.Outputs(ctx, args(flags)...)
	stop()
	if failure, ok := errors.AsType[*toolchain.Failure](err); ok && b.patched != nil && probesAtFault.MatchString(failure.Output) {
		b.patched = nil
		b.Unprobed = fmt.Sprintf("the probes do not compile with %s and these flags; use %s, or a newer gotoll", b.Toolchain.Version, model.ProbedReleases)
		b.Note("going on without probes, as %v", failure)
		return b.compile(ctx, stdout, stderr, args)
	}
	if err == nil {
		stderr.Write(messages)
		stdout.Write(printed)
	}
	return err
}

// Note tells the user something about the build's progress.
func (b *Builder) Note(format string, args ...any) {
	fmt.Fprintf(b.notes, "gotoll: "+format+"\n", args...)
}

// explained holds the notes on waits that have been given. Most commands build more than once.
var explained sync.Map

// NoteIfSlow explains a wait, if it turns out to be long and is the first of its kind.
func (b *Builder) NoteIfSlow(note string) (stop func()) {
	written := make(chan struct{})
	timer := time.AfterFunc(2*time.Second, func() {
		if _, again := explained.LoadOrStore(note, true); !again {
			b.Note("%s", note)
		}
		close(written)
	})
	return func() {
		if !timer.Stop() {
			<-written
		}
	}
}

// Build runs go build.
func (b *Builder) Build(ctx context.Context, stdout, stderr io.Writer) error {
	if err := b.checkProbes(ctx); err != nil {
		return err
	}
	if b.Unprobed != "" {
		return fmt.Errorf("%s. `gotoll run` on a plain executable still reports its GC and memory", b.Unprobed)
	}
	return b.compile(ctx, stdout, stderr, func(flags toolchain.Flags) []string { return slices.Concat([]string{"build"}, flags, b.Target) })
}

// checkProbes compiles the patched packages alone, for a command that cannot be tried twice.
func (b *Builder) checkProbes(ctx context.Context) error {
	if b.patched == nil {
		return nil
	}
	packages := probe.PatchedPackages()
	if probe.Knows(b.Toolchain.Version) { // it takes long to compile, and the program may not use it
		packages = slices.DeleteFunc(packages, func(pkg string) bool { return pkg == "net/http" })
	}
	err := b.compile(ctx, io.Discard, io.Discard, func(flags toolchain.Flags) []string {
		return slices.Concat([]string{"build", "-cover=false"}, flags.Only("overlay", "race", "msan", "asan", "tags", "trimpath"), packages)
	})
	if _, failed := errors.AsType[*toolchain.Failure](err); failed {
		return nil // the user's own fault, which the real command will word best
	}
	return err
}

// Programs builds the workload and returns its executables: one, or for a test one for each package.
func (b *Builder) Programs(ctx context.Context, messages io.Writer) ([]process.Program, error) {
	if b.Executable {
		path, err := b.executablePath()
		p := b.program()
		p.Path, p.Args, p.Dir, p.Env = path, b.Args, b.Dir, append(os.Environ(), b.Env...)
		return []process.Program{p}, err
	}
	folder, err := os.MkdirTemp(b.dir, "bin")
	if err != nil {
		return nil, err
	}
	exec, err := execFlag(keepCommand, folder)
	if err != nil {
		return nil, err
	}
	err = b.compile(ctx, io.Discard, messages, func(flags toolchain.Flags) []string {
		if b.Verb == Test {
			if b.NoVet {
				flags = append(flags, "-vet=off")
			}
			return slices.Concat([]string{"test"}, b.Target, flags, []string{exec}, b.Args)
		}
		return slices.Concat([]string{"run"}, flags, []string{exec}, b.Target)
	})
	if err != nil {
		return nil, err
	}
	programs, err := b.kept(folder)
	if err == nil && len(programs) == 0 {
		err = &toolchain.Failure{Verb: b.Verb, Output: "it built nothing to run; check that the packages have tests, and drop -n or -c"}
	}
	return programs, err
}

// program returns what all of the workload's programs share.
func (b *Builder) program() process.Program {
	flags := b.Flags
	if b.Toolchain != nil {
		flags = b.Toolchain.Effective(flags)
	}
	wrapper, _ := flags.Value("exec")
	return process.Program{
		Wrapper: toolchain.SplitWords(wrapper), IsTest: b.Verb == Test,
		Workspace: origin.FindWorkspace(b.Dir), Built: !b.Executable, TrailDir: b.dir, Unprobed: b.Unprobed, StackLog: b.StackLog,
		Heap: b.Heap, Revision: b.Revision,
	}
}

// programEnv returns the settings that undo what gotoll changed for the go
// command, and make the variant. A name without a value is to be unset.
func (b *Builder) programEnv() []string {
	var env []string
	for _, name := range b.Toolchain.Added {
		if value, ok := os.LookupEnv(name); ok {
			name += "=" + value
		}
		env = append(env, name)
	}
	return append(env, b.Env...)
}

func applyEnv(env, changes []string) []string {
	for _, change := range changes {
		name, _, hasValue := strings.Cut(change, "=")
		env = slices.DeleteFunc(env, func(v string) bool { return strings.HasPrefix(v, name+"=") })
		if hasValue {
			env = append(env, change)
		}
	}
	return env
}
