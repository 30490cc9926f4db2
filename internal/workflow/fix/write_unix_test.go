//go:build unix

package fix

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gotoll/internal/code/rewrite"
)

func TestWriteKeepsTheFileItself(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.go")
	changes := []rewrite.Change{{Path: path, Before: []byte("longer"), After: []byte("new")}}
	os.WriteFile(path, changes[0].Before, 0o644)
	os.Chown(path, 1234, 1234) // only root can
	before, _ := os.Stat(path)
	if err := Write(changes); err != nil {
		t.Fatal(err)
	}
	after, _ := os.Stat(path)
	was, is := before.Sys().(*syscall.Stat_t), after.Sys().(*syscall.Stat_t)
	if text, _ := os.ReadFile(path); string(text) != "new" || is.Uid != was.Uid || is.Gid != was.Gid || !os.SameFile(before, after) {
		t.Errorf("it holds %q, and was %+v, and is %+v", text, was, is)
	}
}

func TestWriteRefusesAReadOnlyFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.go")
	os.WriteFile(path, []byte("old"), 0o444)
	err := Write([]rewrite.Change{{Path: path, Before: []byte("old"), After: []byte("new")}})
	if text, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "a.go is read-only") || string(text) != "old" {
		t.Errorf("%v; it holds %q", err, text)
	}
}

// A limit on the size of files stands in for a full disk.
func TestAWriteThatFailsHalfwayIsUndone(t *testing.T) {
	const room = 64 << 20 // the limit also holds for the log that go test keeps of this process, which takes some MiB
	dir := t.TempDir()
	changes := []rewrite.Change{
		{Path: filepath.Join(dir, "a.go"), Before: []byte("old a"), After: []byte("a")},
		{Path: filepath.Join(dir, "b.go"), Before: []byte("old b"), After: make([]byte, 2*room)},
	}
	for _, c := range changes {
		os.WriteFile(c.Path, c.Before, 0o644)
	}
	var usual syscall.Rlimit
	syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual)
	syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: usual.Max})
	err := Write(changes)
	syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)
	for _, c := range changes {
		if text, _ := os.ReadFile(c.Path); err == nil || !bytes.Equal(text, c.Before) {
			t.Errorf("%v; %s holds %.20q", err, c.Path, text)
		}
	}
}
