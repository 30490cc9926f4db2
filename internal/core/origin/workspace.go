// Package origin tells the user's code from the rest, and gives each source
// file a short name that says nothing of the machine it was built on.
package origin

import (
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
)

// A Module is a module's path and its folder.
type Module struct{ Path, Dir string }

// A Workspace is the user's modules. Their files are named relative to Dir.
type Workspace struct {
	Dir     string
	Modules []Module
}

// FindWorkspace returns the modules that the go command would call main in
// dir. It does without that command, which an executable's machine may lack.
func FindWorkspace(dir string) Workspace {
	ws := Workspace{Dir: dir}
	work := os.Getenv("GOWORK")
	if work == "" || work == "auto" {
		work = findUp(dir, "go.work")
	}
	if data, err := os.ReadFile(work); err == nil && work != "off" {
		if file, err := modfile.ParseWork(work, data, nil); err == nil {
			ws.Dir = filepath.Dir(work)
			for _, use := range file.Use {
				if filepath.IsAbs(use.Path) {
					ws.add(use.Path)
				} else {
					ws.add(filepath.Join(ws.Dir, use.Path))
				}
			}
		}
	}
	if mod := findUp(dir, "go.mod"); mod != "" {
		ws.Dir = filepath.Dir(mod)
		ws.add(ws.Dir)
	}
	return ws
}

func (ws *Workspace) add(dir string) {
	data, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	// The standard library holds the runtime, which is never the user's.
	if path := modfile.ModulePath(data); err == nil && path != "" && path != "std" {
		if _, known := ws.module(path); !known {
			ws.Modules = append(ws.Modules, Module{path, dir})
		}
	}
}

func (ws *Workspace) module(path string) (Module, bool) {
	for _, m := range ws.Modules {
		if m.Path == path {
			return m, true
		}
	}
	return Module{}, false
}

func findUp(dir, name string) string {
	for {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}
