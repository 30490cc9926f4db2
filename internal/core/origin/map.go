package origin

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"gotoll/internal/core/model"
)

// A Binary is what an executable says of its own source.
type Binary struct {
	Build debug.BuildInfo
	// The files of runtime.main and main.main, as the compiler saw them.
	RuntimeFile, MainFile string
	// TestDir is the folder of the package under test, if this is a test binary.
	TestDir string
}

// Package returns the main package, or the one under test.
func (b Binary) Package() string {
	if b.TestDir != "" {
		return strings.TrimSuffix(b.Build.Path, ".test")
	}
	return b.Build.Path
}

// A root is a tree of source files.
type root struct {
	prefix string // of its files' paths in the binary
	shown  string // what stands for the prefix in a frame
	dir    string // where it is on this machine; empty for a root that is not the user's
	flat   bool   // its subfolders are other people's
}

// A Map names the frames of one binary.
type Map struct {
	placed map[[2]string]model.Frame // by package and file
	roots  []root                    // longest prefix first
	own    []string                  // the user's modules, or package
	deps   []*debug.Module
	// Files gives the place on this machine of each file of the user's that Frame has named.
	Files map[string]string
	// Modules gives the version of each dependency of which Frame has named a file, as model.Info has it.
	Modules map[string]string
}

// New returns the map for a binary. Its main module is the user's even if the
// workspace does not hold it.
func New(ws Workspace, bin Binary) *Map {
	m := &Map{Files: map[string]string{}, Modules: map[string]string{}, placed: map[[2]string]model.Frame{}}
	if goroot := strings.TrimSuffix(bin.RuntimeFile, "runtime/proc.go"); goroot != "" {
		m.roots = append(m.roots, root{prefix: goroot})
	}
	main := bin.Build.Main
	_, inWorkspace := ws.module(main.Path)
	if inWorkspace || main.Path == "" {
		for _, mod := range ws.Modules {
			shown, _ := filepath.Rel(ws.Dir, mod.Dir)
			m.addOwn(mod.Path, root{shown: filepath.ToSlash(shown), dir: mod.Dir}, mod.Dir, mod.Path)
		}
	}
	m.addMain(ws, bin)
	for _, dep := range bin.Build.Deps {
		if !slices.Contains(m.own, dep.Path) {
			m.deps = append(m.deps, dep)
		}
	}
	slices.SortStableFunc(m.roots, func(a, b root) int { return cmp.Compare(len(b.prefix), len(a.prefix)) })
	return m
}

// addMain adds the tree of the main package, wherever it was when it was built.
func (m *Map) addMain(ws Workspace, bin Binary) {
	dir, pkg, main := path.Dir(bin.MainFile), bin.Package(), bin.Build.Main
	if bin.TestDir != "" {
		dir = filepath.ToSlash(bin.TestDir)
	}
	if main.Path == "" {
		// Loose files, or a package of the Go distribution.
		r := root{dir: dir, flat: true}
		if rel, err := filepath.Rel(ws.Dir, filepath.FromSlash(dir)); err == nil && filepath.IsLocal(rel) {
			r.shown = filepath.ToSlash(rel)
		} else if !filepath.IsAbs(dir) {
			r.dir = ws.Dir
		} else if pkg != "command-line-arguments" {
			r.shown = pkg
		}
		m.addOwn(pkg, r, dir, pkg)
		return
	}
	dir = strings.TrimSuffix(dir, strings.TrimPrefix(pkg, main.Path))
	r := root{dir: dir}
	if mod, ok := ws.module(main.Path); ok {
		shown, _ := filepath.Rel(ws.Dir, mod.Dir)
		r = root{shown: filepath.ToSlash(shown), dir: mod.Dir}
	} else if bin.TestDir != "" {
		r.shown = main.Path // several modules may be tested at once
	}
	m.addOwn(main.Path, r, dir, main.Path, main.Path+"@"+main.Version)
}

// addOwn adds a tree of the user's under each prefix that its files may have:
// its folder, or with -trimpath its import path.
func (m *Map) addOwn(importPath string, r root, prefixes ...string) {
	if !slices.Contains(m.own, importPath) {
		m.own = append(m.own, importPath)
	}
	for _, prefix := range prefixes {
		r.prefix = strings.TrimSuffix(filepath.ToSlash(prefix), "/") + "/"
		m.roots = append(m.roots, r)
	}
}

// Frame names a call, given its function and file as the runtime has them.
func (m *Map) Frame(function, file string, line int) model.Frame {
	key := [2]string{packageOf(function), file}
	f, ok := m.placed[key]
	if !ok {
		f = m.place(key[0], file)
		m.placed[key] = f
	}
	f.Function = Spell(function)
	f.Line = line
	return f
}

// place says whose a package's file is. That takes long where there are many modules.
func (m *Map) place(pkg, file string) (f model.Frame) {
	for _, r := range m.roots {
		rest, ok := strings.CutPrefix(file, r.prefix)
		switch {
		case !ok:
		case r.dir == "":
			f.File = rest
			return f
		case r.flat && strings.Contains(rest, "/"), pkg == "runtime":
		case strings.HasPrefix(rest, "vendor/"), strings.Contains(rest, "@v"), m.inDependency(pkg):
		default:
			f.File = path.Join(r.shown, rest)
			f.Yours = true
			m.Files[f.File] = filepath.Join(r.dir, rest)
			return f
		}
	}
	f.File = m.foreignFile(pkg, file)
	for _, dep := range m.deps {
		if strings.HasPrefix(f.File, dep.Path+"/") {
			m.Modules[dep.Path] = strings.TrimPrefix(cmp.Or(dep.Replace, dep).Version, "(devel)")
		}
	}
	return f
}

// inDependency reports whether the module nearest to a package is not the user's.
func (m *Map) inDependency(pkg string) bool {
	longest := func(paths ...string) (n int) {
		for _, p := range paths {
			if pkg == p || strings.HasPrefix(pkg, p+"/") {
				n = max(n, len(p))
			}
		}
		return n
	}
	own := longest(m.own...)
	return slices.ContainsFunc(m.deps, func(d *debug.Module) bool { return longest(d.Path) > own })
}

// foreignFile names a file of a dependency by its import path. The function's
// package is the last resort: an inlined closure is named after its caller.
func (m *Map) foreignFile(pkg, file string) string {
	for _, dep := range m.deps {
		escaped, _ := module.EscapePath(dep.Path)
		for _, folder := range []string{escaped + "@" + dep.Version, dep.Path + "@" + dep.Version, "vendor/" + dep.Path} {
			if _, rest, ok := strings.Cut(file, folder+"/"); ok {
				return dep.Path + "/" + rest
			}
		}
	}
	if !path.IsAbs(file) && !filepath.IsAbs(file) {
		return file
	}
	// The build cache can hold a patched file from when the same toolchain lay elsewhere, so one binary may have several GOROOTs.
	if first, _, _ := strings.Cut(pkg, "/"); first != "main" && !strings.Contains(first, ".") && strings.Contains(file, "/src/") {
		return file[strings.LastIndex(file, "/src/")+len("/src/"):]
	}
	return path.Join(pkg, path.Base(file))
}

// Prefixes returns rules for telling the user's functions by name alone: each
// is + or - and a prefix, and the first that matches decides.
func (m *Map) Prefixes() []string {
	rules := []string{"+main."}
	add := func(sign, importPath string) {
		dir, last := path.Split(importPath)
		symbol := dir + strings.ReplaceAll(last, ".", "%2e")
		rules = append(rules, sign+symbol+".", sign+symbol+"_test.", sign+importPath+"/")
	}
	for _, own := range m.own {
		add("+", own)
		for _, dep := range m.deps {
			if strings.HasPrefix(dep.Path, own+"/") {
				add("-", dep.Path)
			}
		}
	}
	slices.SortStableFunc(rules, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return rules
}

// Spell returns a symbol's name as a programmer writes it: without the
// linker's escapes, and with type arguments as [...].
func Spell(symbol string) string {
	if open, end := strings.IndexByte(symbol, '['), strings.LastIndexByte(symbol, ']'); open >= 0 && end > open {
		symbol = symbol[:open] + "[...]" + symbol[end+1:]
	}
	if plain, err := url.PathUnescape(symbol); err == nil {
		return plain
	}
	return symbol
}

// packageOf returns the import path in a symbol, in whose last element the linker escapes dots.
func packageOf(symbol string) string {
	symbol, _, _ = strings.Cut(symbol, "[")
	dir, last := path.Split(symbol)
	last, _, _ = strings.Cut(last, ".")
	return Spell(dir + last)
}
