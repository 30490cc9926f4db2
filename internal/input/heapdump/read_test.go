package heapdump

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"testing"
	"unsafe"
)

type link struct {
	next *link
	data [40]byte
}

var chain *link

// ownDump returns a dump of this process, ended as the probe ends its first.
func ownDump(t *testing.T) []byte {
	if unsafe.Sizeof(chain) != WordSize || runtime.GOOS == "windows" {
		t.Skip("the probes do not run here")
	}
	f, err := os.Create(filepath.Join(t.TempDir(), "dump"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	debug.WriteHeapDump(f.Fd())
	data, _ := os.ReadFile(f.Name())
	return binary.AppendUvarint(append(data, 0), 1)
}

func TestPointersLeadToTheirObjects(t *testing.T) {
	const length = 1000
	for range length {
		chain = &link{next: chain}
	}
	g, err := Read(bytes.NewReader(ownDump(t)), Image{}, 1)
	if err != nil {
		t.Fatal(err)
	}
	o, _ := g.Find(uint64(uintptr(unsafe.Pointer(chain))))
	for n := 1; ; n++ {
		from, to := g.Edges(o)
		if g.Size(o) != 48 || from == to != (n == length) {
			t.Fatalf("link %d has %d bytes and %d pointers", n, g.Size(o), to-from)
		}
		if n == length {
			break
		}
		o = g.Edge(from).To
	}
}

func TestADumpThatIsCutOrStaleIsRefused(t *testing.T) {
	whole := ownDump(t)
	for _, length := range []int{0, 5, len(header), len(whole) / 3, len(whole) - 3000, len(whole) - 1} {
		if _, err := Read(bytes.NewReader(whole[:length]), Image{}, 1); !errors.Is(err, ErrDamaged) {
			t.Errorf("%d of %d bytes give %v", length, len(whole), err)
		}
	}
	if _, err := Read(bytes.NewReader(whole), Image{}, 2); !errors.Is(err, ErrDamaged) {
		t.Errorf("an earlier snapshot in the same file gives %v", err)
	}
}
