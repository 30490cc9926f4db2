package repeat

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// endless is the output of yes. It counts the bytes that were read.
type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return len(p), nil
}

func TestAPipeWithoutEndIsRefused(t *testing.T) {
	const limit = 1 << 20
	var yes endless
	_, err := savePiped(t.Context(), &yes, limit, t.TempDir(), io.Discard)
	if err == nil || !strings.Contains(err.Error(), "over 1 MiB") || yes.read > limit+1 {
		t.Errorf("%v, after %d bytes", err, yes.read)
	}
}

func TestEveryRunReadsTheSameInput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "in")
	os.WriteFile(path, []byte("read already|text"), 0o600)
	file, _ := os.Open(path)
	defer file.Close()
	file.Seek(int64(len("read already|")), io.SeekStart)
	for source, copies := range map[io.Reader]int{file: 0, strings.NewReader("text"): 1} {
		dir := t.TempDir()
		in, err := SaveInput(t.Context(), source, dir, io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		defer in.Close()
		for range 2 {
			f, _ := in.rewind()
			if text, err := io.ReadAll(f); string(text) != "text" {
				t.Errorf("%T: a run read %q, %v", source, text, err)
			}
		}
		if entries, _ := os.ReadDir(dir); len(entries) != copies {
			t.Errorf("%T: %d copies, want %d", source, len(entries), copies)
		}
	}
}
