package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"gotoll/internal/core/origin"
	"gotoll/internal/host/checkout"
	"gotoll/internal/render/annotations"
)

// A result names the user's files from the root of their module. A terminal, an editor
// and a pull request each need them from somewhere else.

// moduleRoot returns the folder from which the result of a command line names its files.
func moduleRoot(command []string) string {
	dir, _ := os.Getwd()
	if i := slices.Index(command, "-C"); i == 1 && len(command) > 2 { // as Workload.Command puts it
		dir, _ = filepath.Abs(command[2])
	}
	return origin.FindWorkspace(dir).Dir
}

// locator names the files below root by their paths from another folder. It leaves alone a name that is no file there.
func locator(root, from string) annotations.Locator {
	// Git names a repository without the links that may lead to it.
	root, from = withoutLinks(root), withoutLinks(from)
	return func(file string) string {
		path := filepath.Join(root, file)
		relative, err := filepath.Rel(from, path)
		if _, missing := os.Stat(path); err != nil || missing != nil {
			return file
		}
		return filepath.ToSlash(relative)
	}
}

func withoutLinks(dir string) string {
	resolved, _ := filepath.EvalSymlinks(dir)
	return cmp.Or(resolved, dir)
}

func fromWorkingFolder(root string) annotations.Locator {
	cwd, _ := os.Getwd()
	return locator(root, cwd)
}

func fromRepository(root string) annotations.Locator {
	return locator(root, checkout.Top(context.Background(), root))
}
