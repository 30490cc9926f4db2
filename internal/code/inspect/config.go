// Package inspect reads the source of a program's hot lines. While a run is
// recorded it turns them into [model.Facts], which rules read later; and it
// loads the packages that package rewrite edits.
package inspect

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Config says how the program was built. With the build's own flags and
// environment, its dependencies are already in Go's build cache.
type Config struct {
	Dir string   // where the go command runs
	Env []string // nil is this process's environment

	// Go is the path of the go command; "" is the one on PATH. go/packages
	// always runs the first go on this process's PATH, whatever Env says, so
	// the caller must put Go's directory first there. Loading fails otherwise.
	Go string

	Flags []string // build flags, such as -tags=x, -gcflags=-N and -overlay=FILE
	Files []string // the .go files that the command line named in place of a package
	Tests bool     // load test files too; implied by asking about one

	// Overlay replaces files, by absolute path, on top of any -overlay flag.
	Overlay map[string][]byte

	// CacheDir keeps the compiler's escape reasoning between runs, one file
	// for each package. With "", packages are compiled every time.
	CacheDir string
	// NoEscapes are files whose facts can do without the compiler's, which spares a compilation.
	NoEscapes []string
}

// A build is a Config made ready for running the go command.
type build struct {
	Config
	version  string            // of the toolchain: go1.26.8
	goflags  []string          // from the environment; Flags override them
	replaced map[string]string // the whole overlay: path to the file that stands for it
	scratch  string
}

// newBuild prepares a build, which the caller must close.
func newBuild(ctx context.Context, cfg Config) (*build, error) {
	if err := checkPath(cfg.Go); err != nil {
		return nil, err
	}
	b := &build{Config: cfg, replaced: map[string]string{}}
	out, err := b.run(ctx, "env", "-json", "GOVERSION", "GOFLAGS")
	if err != nil {
		return nil, err
	}
	var env struct{ GOVERSION, GOFLAGS string }
	if err := json.Unmarshal(out, &env); err != nil {
		return nil, fmt.Errorf("reading go env: %w", err)
	}
	b.version, b.goflags = env.GOVERSION, splitQuoted(env.GOFLAGS)

	// Coverage would give instrumented files, and -mod=mod would let go rewrite go.mod.
	b.Flags = withoutCoverage(cfg.Flags)
	if b.flag("mod") == "mod" {
		b.Flags = append(b.Flags, "-mod=readonly")
	}
	if b.scratch, err = os.MkdirTemp("", "gotoll-inspect-"); err != nil {
		return nil, err
	}
	if err := b.mergeOverlays(); err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

func (b *build) close() { os.RemoveAll(b.scratch) }

func checkPath(goCommand string) error {
	found, err := exec.LookPath("go")
	if err != nil || goCommand == "" || goCommand == "go" {
		return err
	}
	if !sameFile(found, goCommand) {
		return fmt.Errorf("the go on PATH is %s, not %s: put %s first on PATH", found, goCommand, filepath.Dir(goCommand))
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (b *build) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = b.Dir
	cmd.Env = b.Env
	if b.Env != nil && b.Dir != "" {
		// Without PWD, go resolves links in Dir and names the files differently.
		cmd.Env = append(slices.Clip(b.Env), "PWD="+b.abs("."))
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}

func (c Config) abs(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
