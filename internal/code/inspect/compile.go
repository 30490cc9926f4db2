package inspect

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gotoll/internal/host/scratch"
	"gotoll/internal/host/toolchain"
)

// escapes returns the compiler's escape records for each package, compiling
// those that the cache does not know.
func (b *build) escapes(ctx context.Context, pkgs []*Package) (map[*Package][]escape, error) {
	all := map[*Package][]escape{}
	// The go command takes import paths or loose files, never both.
	batches := map[string][]*Package{}
	for _, pkg := range pkgs {
		if records, ok := cachedEscapes(pkg); ok {
			all[pkg] = records
		} else if testedPath(pkg.Meta) == looseFiles {
			batches[pkg.patterns[0]] = append(batches[pkg.patterns[0]], pkg)
		} else {
			batches[""] = append(batches[""], pkg)
		}
	}
	for _, batch := range batches {
		logs, err := b.compile(ctx, batch)
		if err != nil {
			return all, fmt.Errorf("asking the compiler why values escape: %w", err)
		}
		for _, pkg := range batch {
			records, err := readEscapes(logs[testedPath(pkg.Meta)], pkg)
			if err != nil {
				return all, err
			}
			all[pkg] = records
			scratch.Remember(cacheName(pkg), cacheEntry{filepath.Base(pkg.Meta.ExportFile), records})
		}
	}
	return all, nil
}

// compile returns, by import path, the directory of each package's log. The
// directories are new, which keeps go from answering out of its cache without
// writing any. "go list -export" compiles, but neither links nor installs.
func (b *build) compile(ctx context.Context, pkgs []*Package) (map[string]string, error) {
	root, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return nil, err
	}
	args := append([]string{"list", "-export", "-pgo=off"}, b.Flags...)
	logs := map[string]string{}
	var patterns []string
	for _, pkg := range pkgs {
		if pkg.Meta.ForTest != "" && !slices.Contains(args, "-test") {
			args = append(args, "-test")
		}
		path := testedPath(pkg.Meta)
		if logs[path] != "" {
			continue
		}
		logs[path] = filepath.Join(root, strconv.Itoa(len(logs)))
		own, err := b.compilerFlags(ctx, pkg)
		if err != nil {
			return nil, err
		}
		logFlag, err := toolchain.JoinWords("-json=0," + logs[path])
		if err != nil {
			return nil, err
		}
		args = append(args, "-gcflags="+path+"="+own+" "+logFlag)
		patterns = append(patterns, pkg.patterns...)
	}
	_, err = b.Go.Output(ctx, append(args, patterns...)...)
	return logs, err
}

// compilerFlags returns the user's -gcflags for pkg. They must be repeated,
// because only the last -gcflags that matches a package counts.
func (b *build) compilerFlags(ctx context.Context, pkg *Package) (string, error) {
	path := testedPath(pkg.Meta)
	for _, value := range slices.Backward(b.Go.Effective(b.Flags).Values("gcflags")) {
		value = strings.TrimSpace(value)
		if value == "" || value[0] == '-' {
			// These are for the packages on the command line, taken to be the user's own.
			if path == looseFiles || pkg.Meta.Module != nil && pkg.Meta.Module.Main {
				return value, nil
			}
			continue
		}
		pattern, flags, _ := strings.Cut(value, "=")
		if pattern == "all" || pattern == path {
			return flags, nil
		}
		matches, err := b.Go.Output(ctx, slices.Concat([]string{"list", "-e", "-find"}, b.Flags, []string{pattern})...)
		if err != nil {
			return "", err
		}
		if slices.Contains(strings.Fields(string(matches)), path) {
			return flags, nil
		}
	}
	return "", nil
}

// A cacheEntry holds the records of one build of a package.
type cacheEntry struct {
	// Build is the name of the package's archive in Go's build cache. That is a
	// hash of its content, build id included, so it follows the source, the
	// flags, the toolchain and the dependencies.
	Build   string
	Escapes []escape
}

func cacheName(pkg *Package) string {
	return fmt.Sprintf("escapes-%.12x.json", sha256.Sum256([]byte(pkg.Meta.ID+"\n"+pkg.Meta.GoFiles[0])))
}

func cachedEscapes(pkg *Package) ([]escape, bool) {
	var entry cacheEntry
	if pkg.Meta.ExportFile == "" || !scratch.Recall(cacheName(pkg), &entry) {
		return nil, false
	}
	return entry.Escapes, entry.Build == filepath.Base(pkg.Meta.ExportFile)
}
