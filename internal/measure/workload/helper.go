package workload

// gotoll starts copies of itself as helpers, through go's -exec flag.

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"gotoll/internal/host/toolchain"
	"gotoll/internal/measure/process"
)

// HelperCommand is the first argument of a helper. It is no part of the interface.
const HelperCommand = "-helper"

const (
	keepCommand    = "keep"
	observeCommand = "observe"
)

// Helper runs a helper, given the arguments after HelperCommand, and returns its exit status.
func Helper(args []string, std process.Streams) (int, error) {
	switch {
	case len(args) >= 3 && args[0] == keepCommand:
		return 0, keep(args[1], args[2], args[3:])
	case len(args) >= 3 && args[0] == observeCommand:
		return observeTest(args[1], args[2], args[3:], std)
	}
	return 0, errors.New("this is for gotoll's own use")
}

func helper(args ...string) []string {
	self, err := os.Executable()
	if err != nil {
		self = os.Args[0]
	}
	return append([]string{self, HelperCommand}, args...)
}

func execFlag(args ...string) (string, error) {
	command, err := toolchain.JoinWords(helper(args...)...)
	return "-exec=" + command, err
}

const programFile = "program"

// keep saves an executable that the go command would run and then delete, with
// the way that it would run it. Going through go run also uses its cache of executables.
func keep(folder, executable string, args []string) error {
	own, err := os.MkdirTemp(folder, "")
	if err != nil {
		return err
	}
	p := process.Program{Path: filepath.Join(own, "bin", filepath.Base(executable)), Args: args, Env: os.Environ()}
	p.Dir, err = os.Getwd()
	if err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Dir(p.Path), 0o700); err != nil {
		return err
	}
	if os.Link(executable, p.Path) != nil {
		if err := copyExecutable(executable, p.Path); err != nil {
			return fmt.Errorf("cannot keep the executable (%w); free some space or set TMPDIR", err)
		}
	}
	return writeNote(filepath.Join(own, programFile), p)
}

func copyExecutable(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// kept returns the programs that keep saved, in the order of their folders.
func (b *Builder) kept(folder string) ([]process.Program, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var programs []process.Program
	for _, entry := range entries {
		var saved process.Program
		if err := readNote(filepath.Join(folder, entry.Name(), programFile), &saved); err != nil {
			return nil, err
		}
		p := b.program()
		p.Path, p.Args, p.Dir, p.Env = saved.Path, saved.Args, saved.Dir, applyEnv(saved.Env, b.programEnv())
		if b.Verb == Run {
			p.Args = b.Args
		}
		programs = append(programs, p)
	}
	slices.SortFunc(programs, func(a, b process.Program) int { return cmp.Compare(a.Dir, b.Dir) })
	return programs, nil
}

// Notes between helpers are gob, as JSON would change arguments and paths that are not UTF-8.
func writeNote(path string, value any) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(f).Encode(value), f.Close())
}

func readNote(path string, value any) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return gob.NewDecoder(f).Decode(value)
}
