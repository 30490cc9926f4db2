package origin

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/internal/core/model"
)

// A Guess names the frames of a program that is known only by them, as from a
// profile or a dump: there is no build information to say which module is its own.
type Guess struct {
	goroot  *string // the prefix of the standard library's files, which may be empty
	mainDir string  // the folder of package main, as the compiler saw it
	roots   []root  // of the user's code; dir is empty if it is not on this machine
}

// NewGuess works out where the standard library and the user's code were, from
// frames as the runtime has them.
func NewGuess(ws Workspace, frames []model.Frame) *Guess {
	g := new(Guess)
	for _, f := range frames {
		pkg, dir := packageOf(f.Function), path.Dir(slashed(f.File))
		if prefix, ok := cutFolder(dir, pkg); ok && looksStandard(pkg) && (g.goroot == nil || pkg == "runtime") {
			g.goroot = &prefix
		}
		if pkg == "main" && dir != "." && !isGenerated(f.File) && (g.mainDir == "" || f.Function == "main.main") {
			g.mainDir = dir
		}
	}
	var own []model.Frame
	for _, f := range frames {
		f.File = slashed(f.File)
		if _, standard := g.standardFile(f); !standard && !isGenerated(f.File) {
			g.findInWorkspace(ws, f)
			if g.mayOwn(f) {
				own = append(own, f)
			}
		}
	}
	if len(g.roots) == 0 && len(own) > 0 {
		g.roots = []root{rootOf(ws, own)}
	}
	slices.SortStableFunc(g.roots, func(a, b root) int { return len(b.prefix) - len(a.prefix) })
	return g
}

func slashed(file string) string { return strings.ReplaceAll(file, `\`, "/") }

// cutFolder returns what precedes the last elements of a folder: nothing, or a prefix that ends in a slash.
func cutFolder(dir, last string) (prefix string, ok bool) {
	if last == "" {
		return dir + "/", true
	}
	prefix, ok = strings.CutSuffix(dir, last)
	return prefix, ok && (prefix == "" || strings.HasSuffix(prefix, "/"))
}

// isGenerated reports whether a file is the toolchain's making, or not Go's at all.
func isGenerated(file string) bool {
	name := path.Base(file)
	return strings.HasPrefix(name, "_") || path.Ext(name) != ".go" && path.Ext(name) != ".s"
}

func (g *Guess) standardFile(f model.Frame) (string, bool) {
	if g.goroot == nil {
		return "", false
	}
	rest, ok := strings.CutPrefix(f.File, *g.goroot)
	return rest, ok && looksStandard(rest) && (*g.goroot != "" || packageOf(f.Function) != "main")
}

// maxRoots bounds the work for each frame. A real program has about one root for each module of the workspace.
const maxRoots = 256

// findInWorkspace adds a root if a frame's package or file is of one of the workspace's modules.
func (g *Guess) findInWorkspace(ws Workspace, f model.Frame) {
	pkg := strings.TrimSuffix(packageOf(f.Function), "_test")
	for _, mod := range ws.Modules {
		prefixes := []string{slashed(mod.Dir) + "/", mod.Path + "/"}
		if m := versioned.FindStringSubmatch(f.File); m != nil && strings.HasSuffix("/"+m[1], "/"+mod.Path) {
			prefixes = append(prefixes, m[0])
		}
		if sub, ok := strings.CutPrefix(pkg+"/", mod.Path+"/"); ok {
			if prefix, ok := cutFolder(path.Dir(f.File), strings.TrimSuffix(sub, "/")); ok {
				prefixes = append(prefixes, prefix)
			}
		}
		for _, prefix := range prefixes {
			if r := ws.root(mod, prefix); len(g.roots) < maxRoots && r.holds(f.File) && !slices.Contains(g.roots, r) {
				g.roots = append(g.roots, r)
			}
		}
	}
}

func (ws Workspace) root(mod Module, prefix string) root {
	shown, _ := filepath.Rel(ws.Dir, mod.Dir)
	return root{prefix: prefix, shown: filepath.ToSlash(shown), dir: mod.Dir}
}

// holds reports whether a file is under a root, and not in a dependency that is kept there.
func (r root) holds(file string) bool {
	rest, ok := strings.CutPrefix(file, r.prefix)
	_, dependency := dependencyFile(rest)
	return ok && !dependency
}

// mayOwn reports whether a frame outside the standard library can be of the project that holds package main.
func (g *Guess) mayOwn(f model.Frame) bool {
	pkg := packageOf(f.Function)
	if _, dependency := dependencyFile(f.File); dependency {
		// A program may itself be built from the module cache.
		tree := versioned.FindString(g.mainDir + "/")
		return tree != "" && root{prefix: tree}.holds(f.File)
	}
	if _, inGOPATH := cutFolder(path.Dir(f.File), pkg); inGOPATH && g.mainDir != "" && strings.Contains(pkg, "/") {
		return strings.Contains("/"+g.mainDir+"/", "/"+repository(pkg)+"/")
	}
	return true
}

// rootOf returns the folder above all of the user's frames. If they are all of
// package main, whose name tells nothing, it may be a module of the workspace.
func rootOf(ws Workspace, own []model.Frame) root {
	prefix, _ := path.Split(own[0].File)
	onlyMain := true
	for _, f := range own {
		for !strings.HasPrefix(f.File, prefix) {
			prefix, _ = path.Split(strings.TrimSuffix(prefix, "/"))
		}
		onlyMain = onlyMain && packageOf(f.Function) == "main"
	}
	// A relative path is from -trimpath, and would have begun with the module's.
	const longestPath = 4096
	file := own[0].File
	rooted := path.IsAbs(file) || strings.Contains(file, ":/") || strings.HasPrefix(file, "./")
	if onlyMain && rooted && len(file) <= longestPath {
		for i, c := range file {
			for _, mod := range ws.Modules {
				if c == '/' && i < len(prefix) && exists(mod.Dir, file[i+1:]) {
					return ws.root(mod, file[:i+1])
				}
			}
		}
	}
	return root{prefix: prefix}
}

func exists(dir, file string) bool {
	_, err := os.Stat(filepath.Join(dir, file))
	return err == nil && filepath.IsLocal(file)
}

// Frame names a frame. For the user's, place is where its file would be on this machine, if anywhere.
func (g *Guess) Frame(raw model.Frame) (f model.Frame, place string) {
	raw.File = slashed(raw.File)
	f = model.Frame{Function: Spell(raw.Function), Line: raw.Line}
	if file, ok := g.standardFile(raw); ok {
		f.File = file
		return f, ""
	}
	for _, r := range g.roots {
		if r.holds(raw.File) && !isGenerated(raw.File) && (r.dir != "" || g.mayOwn(raw)) {
			rest := raw.File[len(r.prefix):]
			if r.dir != "" && filepath.IsLocal(rest) {
				place = filepath.Join(r.dir, rest)
			}
			f.File = path.Join(r.shown, rest)
			f.Yours = true
			return f, place
		}
	}
	if file, ok := dependencyFile(raw.File); ok {
		f.File = file
	} else if raw.File != "" {
		f.File = path.Join(packageOf(raw.Function), path.Base(raw.File))
	}
	return f, ""
}
