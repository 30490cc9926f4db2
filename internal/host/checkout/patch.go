package checkout

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gotoll/internal/host/toolchain"
)

// An Overlay is a patched work tree, in the form that "go build -overlay" takes.
type Overlay struct {
	// Replace maps the absolute path of each changed file to its patched copy,
	// or to "" if the patch deletes it.
	Replace map[string]string

	// NotCompiled lists the changed files that are not source or module files,
	// as the patch names them. A change to one counts if go:embed reads it, but
	// a program that opens the file will see it unpatched.
	NotCompiled []string
}

// WithPatch applies the patch in file, a path as the user gave it, to copies in
// tmp of the files that it names. Dir is the user's directory, and need not be
// in a git repository.
//
// The paths in the patch may start from dir, from any directory above it up to
// the top of its module or repository, or from the patch's own directory there.
func WithPatch(ctx context.Context, dir, file, tmp string) (*Overlay, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	path := file
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	text, err := os.ReadFile(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: give --patch a file written by git diff or diff -u", err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, fmt.Errorf("%s is empty: if the change is staged, write it with git diff HEAD; if it is committed, use --base", file)
	}
	own, err := ownDirectory(tmp, "patch")
	if err != nil {
		return nil, err
	}

	p := patch{file: file, text: normalize(text), own: own}
	readings, err := p.readings(ctx, bases(dir, filepath.Dir(path), p.fromGit()))
	if err != nil {
		return nil, err
	}
	var first error
	for _, r := range readings {
		overlay, err := p.apply(ctx, r)
		if err == nil {
			top, _ := topOf(dir)
			return overlay, p.checkIncludes(overlay, top)
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}

// A patch is the text of one, and a directory in which to try it.
type patch struct {
	file string // for messages
	text []byte
	own  string
}

// gitApply runs "git apply" in dir as if outside any repository. Inside one it
// would silently skip files, taking their paths to start from the top.
func (p patch) gitApply(ctx context.Context, dir string, strip int, args ...string) (string, error) {
	outside := git{dir: dir, env: []string{"GIT_DIR=" + filepath.Join(p.own, "none")}, stdin: p.text}
	return outside.run(ctx, append([]string{"-c", "core.autocrlf=false", "apply", "--whitespace=nowarn", fmt.Sprint("-p", strip)}, args...)...)
}

func (p patch) apply(ctx context.Context, r reading) (*Overlay, error) {
	scratch, err := os.MkdirTemp(p.own, "")
	if err != nil {
		return nil, err
	}
	if err := r.copyTo(scratch); err != nil {
		return nil, fmt.Errorf("copying the files that %s names: %w", p.file, err)
	}
	_, err = p.gitApply(ctx, scratch, r.strip)
	if isRefusal(err) {
		// The files may differ from the patch only in their line endings.
		if _, loose := p.gitApply(ctx, scratch, r.strip, "--ignore-whitespace"); loose == nil {
			err = nil
		}
	}
	if isRefusal(err) {
		if _, undo := p.gitApply(ctx, scratch, r.strip, "--ignore-whitespace", "--reverse", "--check"); undo == nil {
			return nil, fmt.Errorf("%s seems to be applied already: undo it with git apply -R, or compare with the commit before it using --base", p.file)
		}
		// Git takes a hunk that has no context after it, as one written by hand may, to be at the end of its file.
		if _, bare := p.gitApply(ctx, scratch, r.strip, "--unidiff-zero"); bare != nil {
			return nil, fmt.Errorf("%s does not apply in %s (git says: %w): make it again from the files as they are now", p.file, r.base, err)
		}
	} else if err != nil {
		return nil, err
	}
	return p.overlay(r, scratch)
}

func (r reading) copyTo(scratch string) error {
	root, err := os.OpenRoot(scratch)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range r.names {
		if from := filepath.Join(r.base, name); isFile(from) {
			if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
				return err
			}
			if err := copyFile(root, name, from); err != nil {
				return err
			}
		}
	}
	return nil
}

// overlay compares the patched copies in scratch with the user's files.
func (p patch) overlay(r reading, scratch string) (*Overlay, error) {
	o := &Overlay{Replace: map[string]string{}}
	for _, name := range r.names {
		original, patched := filepath.Join(r.base, name), filepath.Join(scratch, name)
		info, err := os.Lstat(patched)
		switch {
		case err == nil && !info.Mode().IsRegular():
			return nil, fmt.Errorf("%s makes %s a link or a directory, which go build cannot overlay: commit the change and use --base", p.file, name)
		case err != nil && !isFile(original), sameContent(original, patched):
			continue
		case err != nil:
			patched = ""
		}
		o.Replace[original] = patched
		if !isBuildInput(name) {
			o.NotCompiled = append(o.NotCompiled, name)
		}
	}
	if len(o.Replace) == 0 {
		return nil, fmt.Errorf("%s changes no file's content, so there is nothing to prove: check that it is the right patch", p.file)
	}
	return o, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func sameContent(a, b string) bool {
	first, errA := os.ReadFile(a)
	second, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}

// isBuildInput reports whether the go command itself reads the file with this relative path.
func isBuildInput(name string) bool {
	return toolchain.IsBuildInput(name) && !slices.Contains(strings.Split(filepath.ToSlash(name), "/"), "testdata")
}
