// Package toolchain finds the user's go command and runs it, with their flags and
// overlays. Everything in gotoll that builds or lists packages goes through it.
package toolchain

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Toolchain is the go command as it behaves in one directory.
type Toolchain struct {
	Version, OS, Arch string
	Root              string // GOROOT, as the go command will see it
	Flags             Flags  // from GOFLAGS

	Path string // of the go command
	Dir  string
	// Env is the environment for the go command. Added lists the names in it that gotoll set.
	Env, Added []string
	// LinkErr is why a toolchain in the module cache could not be linked to. It builds, but takes no overlay of its own files.
	LinkErr error
}

// Find asks the go command on PATH which toolchain it uses in dir. One that
// lies in the module cache is reached through a link in linkDir, because the
// go command refuses to overlay files in that cache.
func Find(ctx context.Context, dir string, env []string, linkDir string) (*Toolchain, error) {
	path, err := exec.LookPath("go")
	if err != nil {
		return nil, errors.New("there is no go command on PATH; install Go or add its bin folder to PATH")
	}
	return At(ctx, path, dir, env, linkDir)
}

// At is Find for the go command at path.
func At(ctx context.Context, path, dir string, env []string, linkDir string) (*Toolchain, error) {
	t := &Toolchain{Path: path, Dir: dir, Env: env}
	out, err := t.Output(ctx, "env", "-json", "GOVERSION", "GOOS", "GOARCH", "GOROOT", "GOFLAGS", "GOMODCACHE")
	if err != nil {
		return nil, err
	}
	var vars struct{ GOVERSION, GOOS, GOARCH, GOROOT, GOFLAGS, GOMODCACHE string }
	if err := json.Unmarshal(out, &vars); err != nil {
		return nil, fmt.Errorf("%s does not answer `go env -json` as the go command does: %w", path, err)
	}
	t.Version, t.OS, t.Arch, t.Root = vars.GOVERSION, vars.GOOS, vars.GOARCH, vars.GOROOT
	if t.Version == "" { // before Go 1.16
		text, _ := os.ReadFile(filepath.Join(t.Root, "VERSION"))
		t.Version, _, _ = strings.Cut(string(text), "\n")
	}
	t.Flags = SplitWords(vars.GOFLAGS)
	if rel, err := filepath.Rel(vars.GOMODCACHE, t.Root); err == nil && vars.GOMODCACHE != "" && filepath.IsLocal(rel) {
		t.LinkErr = t.link(linkDir)
	}
	return t, nil
}

// link moves the toolchain's root to a symbolic link. Its name is stable, so the build cache stays warm.
func (t *Toolchain) link(linkDir string) error {
	link := filepath.Join(linkDir, fmt.Sprintf("goroot-%.6x", sha256.Sum256([]byte(t.Root))))
	if err := os.Symlink(t.Root, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	t.Root, t.Path = link, filepath.Join(link, "bin", "go")
	// A switch of toolchain would reset GOROOT.
	t.setenv("GOROOT", link)
	t.setenv("GOTOOLCHAIN", "local")
	return nil
}

// DropCoverage takes the flags of coverage out of GOFLAGS, for this toolchain's commands.
func (t *Toolchain) DropCoverage() error {
	t.Flags = t.Flags.WithoutCoverage()
	goflags, err := JoinWords(t.Flags...)
	t.setenv("GOFLAGS", goflags)
	return err
}

func (t *Toolchain) setenv(name, value string) {
	t.Env = append(slices.Clip(t.Env), name+"="+value)
	t.Added = append(t.Added, name)
}

// Command prepares a go command. Cancelling interrupts it, so that it removes its temporary files.
func (t *Toolchain) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.Path, args...)
	cmd.Dir, cmd.Env = t.Dir, append(slices.Clip(t.Env), "PWD="+t.Dir)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// A Failure is a go command that failed, with what it printed.
type Failure struct {
	Verb, Output string
}

func (f *Failure) Error() string {
	return fmt.Sprintf("go %s failed:\n%s", f.Verb, strings.TrimRight(f.Output, "\n"))
}

// Output runs a go command and returns its standard output. If the command fails, the error is a *Failure.
func (t *Toolchain) Output(ctx context.Context, args ...string) ([]byte, error) {
	stdout, _, err := t.Outputs(ctx, args...)
	return stdout, err
}

// Outputs is Output that also returns the standard error.
func (t *Toolchain) Outputs(ctx context.Context, args ...string) (stdout, stderr []byte, err error) {
	var out, errOut bytes.Buffer
	cmd := t.Command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	killLeftovers := func() {}
	if args[0] == "test" {
		// go test passes no signal on to its test binaries. Other verbs stay in
		// gotoll's process group, where a download may ask for a passphrase.
		killLeftovers = endAsGroup(cmd)
	}
	err = cmd.Run()
	if ctx.Err() != nil {
		killLeftovers()
		return nil, nil, context.Cause(ctx)
	}
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = &Failure{args[0], errOut.String() + out.String()}
	}
	return out.Bytes(), errOut.Bytes(), err
}
