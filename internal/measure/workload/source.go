package workload

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"gotoll/internal/analyze/bill"
	"gotoll/internal/analyze/rule"
	"gotoll/internal/code/annotate"
	"gotoll/internal/code/inspect"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/host/scratch"
)

// SourceReader returns a function that reads the files of an Outcome as the
// build saw them. It refuses one that has changed since.
func (b *Builder) SourceReader(files map[string]string) func(name string) ([]byte, error) {
	built := b.began
	if b.Executable {
		path, _ := b.executablePath()
		if info, err := os.Stat(path); err == nil {
			built = info.ModTime()
		}
	}
	return func(name string) ([]byte, error) {
		// A time still to come is a skewed clock, not an edit.
		if info, err := os.Stat(files[name]); err == nil && info.ModTime().After(built) && info.ModTime().Before(time.Now()) {
			return nil, fmt.Errorf("%s has changed since the build", name)
		}
		return b.ReadFile(files[name])
	}
}

// ReadFile returns a source file as the build sees it.
func (b *Builder) ReadFile(path string) ([]byte, error) { return b.plain.ReadFile(path) }

// Quote gives a recording the text of its hot lines. files is as in an Outcome.
func (b *Builder) Quote(rec *model.Recording, files map[string]string) {
	rec.Sources = annotate.Sources(annotate.HotLines(bill.Report(rec)), b.SourceReader(files))
}

// Annotate is Quote, and adds what the type checker and the compiler say of the
// lines that a rule may fire at, and whether gotoll fix can edit them.
// If that cannot be had, the rules that need it say so.
func (b *Builder) Annotate(ctx context.Context, rec *model.Recording, files map[string]string) {
	billed := bill.Report(rec)
	warm := annotate.HotLines(billed)
	if rec.Sources = annotate.Sources(warm, b.SourceReader(files)); b.Executable {
		return
	}
	var hot []report.Location
	escapes := map[string]bool{} // by file
	for i, s := range billed.Subjects {
		for _, line := range s.SitesOf(report.LineSite) {
			if source := rec.Sources[line.At.Position()]; source != nil {
				line.At.Source = source.Text
			}
		}
		for _, at := range rule.NeedFacts(s) {
			if rec.Sources[at.Position()] != nil {
				hot, escapes[at.File] = append(hot, at), escapes[at.File] || rule.NeedsEscapes(rec.Captures[i], at)
			}
		}
	}
	known, loaded := sync.OnceValue(b.openMemo), map[string]*inspect.Package{}
	unknown := slices.DeleteFunc(slices.Clone(hot), func(at report.Location) bool {
		kept, ok := known().Lines[at.Position()]
		return ok && (kept.Escapes || !escapes[at.File])
	})
	if len(unknown) > 0 {
		maps.Copy(loaded, b.gather(ctx, unknown, warm, files, escapes, known()))
		known().save()
	}
	for _, at := range hot {
		rec.Sources[at.Position()].Facts = known().Lines[at.Position()].Facts
	}
	b.checkEdits(ctx, rec, files, loaded, known)
}

// gather inspects the wanted lines, and returns their packages by file.
// The warm lines of the same files come almost free, and may be hot in the next run.
func (b *Builder) gather(ctx context.Context, wanted, warm []report.Location, files map[string]string, escapes map[string]bool, into *memo) (loaded map[string]*inspect.Package) {
	const most = 200
	defer b.noteIfSlow("asking the compiler about the hot lines. --no-source does without.")()
	locations := map[inspect.Line]report.Location{}
	for _, at := range slices.Concat(wanted, warm) {
		if len(locations) < most && slices.ContainsFunc(wanted, func(w report.Location) bool { return w.File == at.File }) {
			locations[inspect.Line{File: files[at.File], Line: at.Line}] = at
		}
	}
	err := b.Inspect(func(cfg inspect.Config) error {
		for file, needed := range escapes {
			if !needed {
				cfg.NoEscapes = append(cfg.NoEscapes, files[file])
			}
		}
		facts, pkgs, err := inspect.Facts(ctx, cfg, slices.Collect(maps.Keys(locations)))
		loaded = pkgs
		for line, f := range facts {
			at := locations[line]
			into.Lines[at.Position()] = memoLine{&f, escapes[at.File]}
		}
		return err
	})
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		fmt.Fprintf(b.notes, "gotoll: some hot lines could not be inspected, so findings may say less: %.200s\n", first)
	}
	return loaded
}

// Inspect calls use with this build's settings, whose packages are in the build cache already.
func (b *Builder) Inspect(use func(inspect.Config) error) error {
	flags, err := b.GoFlags()
	if err != nil {
		return err
	}
	cfg := inspect.Config{Dir: b.Dir, Env: b.Toolchain.Env, Go: b.Toolchain.Path, Flags: flags.ForBuild().Without("ldflags"), Tests: b.Verb == Test}
	if cache, err := scratch.Cache(); err == nil {
		cfg.CacheDir = filepath.Join(cache, "escapes")
	}
	if slices.ContainsFunc(b.Target, func(target string) bool { return strings.HasSuffix(target, ".go") }) {
		cfg.Files = b.Target
	}
	// go/packages runs the first go on this process's own PATH.
	defer os.Setenv("PATH", os.Getenv("PATH"))
	os.Setenv("PATH", filepath.Dir(cfg.Go)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	return use(cfg)
}
