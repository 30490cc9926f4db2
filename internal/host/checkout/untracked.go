package checkout

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Limits on what is borrowed. They let generated code and embedded assets in,
// and keep data sets, executables and node_modules out.
const (
	maxEntryBytes = 16 << 20 // for one ignored file or directory
	maxEntryFiles = 2000
	maxTotalBytes = 256 << 20
)

// borrowIgnored copies in the files that git ignores, which "git checkout"
// would have left in place: generated code and embedded assets are often among
// them. Other untracked files are part of the change, and stay out. Own is the
// temporary directory, which may itself lie in the repository.
func (t *Tree) borrowIgnored(ctx context.Context, own string) error {
	untracked, err := t.listOthers(ctx, "--no-empty-directory")
	if err != nil {
		return err
	}
	wanted, err := t.listOthers(ctx, "--ignored")
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(t.Root) // so that no link in the commit leads a write elsewhere
	if err != nil {
		return err
	}
	defer root.Close()

	for _, name := range untracked {
		// A workspace is the developer's own, whether or not git is told to ignore it.
		if base := path.Base(name); base == "go.work" || base == "go.work.sum" {
			wanted = append(wanted, name)
		} else if !exists(filepath.Join(t.Root, name)) {
			t.Absent = append(t.Absent, name)
		}
	}
	var total int64
	var code []string
	for _, name := range wanted {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if exists(filepath.Join(t.Root, name)) {
			continue
		}
		files, size, small := t.filesUnder(name, own)
		// Vendored modules match today's go.mod, and go refuses them beside another.
		if !small || total+size > maxTotalBytes || path.Base(name) == "vendor" || t.copyFiles(root, files) != nil {
			t.Absent = append(t.Absent, name)
			continue
		}
		total += size
		if len(files) > 0 {
			t.Borrowed = append(t.Borrowed, name)
		}
		if slices.ContainsFunc(files, isBuildInput) {
			code = append(code, name)
		}
	}
	if len(code) > 0 {
		t.Caveats = append(t.Caveats, fmt.Sprintf("Git does not track %s, so both sides use the work tree's copy.", few(code)))
	}
	return nil
}

// listOthers returns the entries that git does not track, and that fit an option
// of ls-files, in the work tree and in each of its submodules that is checked out.
func (t *Tree) listOthers(ctx context.Context, option string) ([]string, error) {
	var names []string
	for _, repository := range append([]string{"."}, t.submodules...) {
		dir := filepath.Join(t.source, repository)
		if repository != "." && !exists(filepath.Join(dir, ".git")) {
			continue
		}
		listed, err := git{dir: dir}.run(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--directory", option)
		if err != nil {
			return nil, err
		}
		for _, name := range records(listed) {
			names = append(names, strings.TrimPrefix(repository+"/"+name, "./"))
		}
	}
	return names, nil
}

// filesUnder lists the files and links of one entry, unless it is over the limits.
func (t *Tree) filesUnder(entry, own string) (files []string, size int64, small bool) {
	err := filepath.WalkDir(filepath.Join(t.source, entry), func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && (name == own || d.Name() == ".git"):
			return fs.SkipDir
		case d.Name() == ".git" || d.Type()&^fs.ModeSymlink != 0:
			return nil
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		rel, _ := within(t.source, name)
		files, size = append(files, rel), size+info.Size()
		if size > maxEntryBytes || len(files) > maxEntryFiles {
			return fs.SkipAll
		}
		return nil
	})
	return files, size, err == nil && size <= maxEntryBytes && len(files) <= maxEntryFiles
}

// copyFiles copies rather than links, as go:embed refuses links.
func (t *Tree) copyFiles(root *os.Root, files []string) error {
	for _, name := range files {
		from := filepath.Join(t.source, name)
		err := root.MkdirAll(filepath.Dir(name), 0o777)
		if err != nil {
			return err
		}
		if target, notLink := os.Readlink(from); notLink == nil {
			err = root.Symlink(target, name)
		} else {
			err = copyFile(root, name, from)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyFile(root *os.Root, name, from string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return root.WriteFile(name, data, info.Mode().Perm()|0o200)
}

// Hint is a sentence to add when the copy does not build or run, or "" if it
// lacks nothing that the work tree has.
func (t *Tree) Hint() string {
	if len(t.Absent) == 0 {
		return ""
	}
	return fmt.Sprintf("The base lacks %s, which git does not track. If it needs them, commit them or use --patch.", few(t.Absent))
}

func few(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
