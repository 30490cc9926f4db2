package probe

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unsafe"
)

// DefaultCapacity is the size of a process's counter file. It is sparse: a
// typical process uses under 1 MiB of it.
const DefaultCapacity = 256 << 20

// MaxProcesses bounds the processes that one Folder records.
const MaxProcesses = 2000

// spareFiles are made ahead of need, since the runtime cannot size a file itself.
const spareFiles = 128

// A Folder holds the counter files of a program and the processes that it starts.
type Folder struct {
	dir      string
	capacity int64
	control  *os.File
	made     int
}

// Settings are for the processes that count into a folder.
type Settings struct {
	Capacity  int64 // bytes for each
	StackLog  int   // moves of stacks to log
	AllocRate int   // bytes between samples of the heap; zero for the runtime's default
	// Census gives benchmarks, by name, the iterations of which every allocation is to be counted.
	Census  map[string]int
	HeapKey uint64 // see [HeapFiles]; zero for no snapshots
}

// NewFolder prepares an empty directory.
func NewFolder(dir string, s Settings) (*Folder, error) {
	control, err := os.Create(filepath.Join(dir, "control"))
	if err != nil {
		return nil, err
	}
	f := &Folder{dir: dir, capacity: s.Capacity, control: control}
	settings := tollControl{
		capacity: uint64(s.Capacity), logLimit: uint64(s.StackLog), allocRate: uint64(s.AllocRate), heapKey: s.HeapKey,
	}
	if len(s.Census) > 0 {
		var plan []byte
		for name, iterations := range s.Census {
			plan = fmt.Appendln(plan, iterations, name)
		}
		if err := os.WriteFile(filepath.Join(dir, tollCensusName), plan, 0o600); err != nil {
			return nil, err
		}
		settings.census = 1
	}
	_, err = control.Write(bytesOf(&settings))
	if err == nil {
		err = f.makeFiles(spareFiles)
	}
	if err == nil {
		// Find a full disk now, and not after a run with nothing to show.
		err = f.writeFile(0, func(first *os.File) error {
			_, err := first.Write(make([]byte, unsafe.Offsetof(tollHeader{}.ring)))
			return err
		})
	}
	if err != nil {
		control.Close()
		return nil, err
	}
	return f, nil
}

// OpenFolder opens a folder that another gotoll prepared, only to read it.
func OpenFolder(dir string) (*Folder, error) {
	control, err := os.Open(filepath.Join(dir, "control"))
	if err != nil {
		return nil, err
	}
	var c tollControl
	_, err = control.ReadAt(bytesOf(&c), 0)
	return &Folder{dir: dir, capacity: int64(c.capacity), control: control, made: MaxProcesses}, err
}

// Remove frees the storage of the nth process's counters.
func (f *Folder) Remove(n int) { os.Remove(f.path(n)) }

func (f *Folder) makeFiles(n int) error {
	for ; f.made < n; f.made++ {
		// A process must never map a file that is still too short.
		next := filepath.Join(f.dir, "next")
		if err := os.WriteFile(next, nil, 0o600); err != nil {
			return err
		}
		if err := os.Truncate(next, f.capacity); err != nil {
			return err
		}
		if err := os.Rename(next, f.path(f.made)); err != nil {
			return err
		}
	}
	return nil
}

func (f *Folder) writeFile(n int, write func(*os.File) error) error {
	file, err := os.OpenFile(f.path(n), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return write(file)
}

func (f *Folder) path(n int) string { return filepath.Join(f.dir, strconv.Itoa(n)) }

// Env returns the variables that make a probed process count into the folder.
// The rules are those of origin.Map.Prefixes.
func (f *Folder) Env(rules []string) []string {
	return []string{tollDirVar + "=" + f.dir, tollModulesVar + "=" + strings.Join(rules, " ")}
}

// WithoutEnv returns env less those variables, so that no probed process counts anywhere.
func WithoutEnv(env []string) []string {
	var rest []string
	for _, v := range env {
		if !strings.HasPrefix(v, tollDirVar+"=") && !strings.HasPrefix(v, tollModulesVar+"=") {
			rest = append(rest, v)
		}
	}
	return rest
}

// Claimed returns how many processes have asked for a file, and makes more spares.
func (f *Folder) Claimed() int {
	var c tollControl
	if _, err := f.control.ReadAt(bytesOf(&c), 0); err != nil {
		return 0
	}
	claimed := int(c.claimed)
	if claimed > 1 {
		// A failure shows as processes that were not recorded.
		_ = f.makeFiles(min(2*claimed+spareFiles, MaxProcesses))
	}
	return claimed
}

// Open returns the counters of the nth process.
func (f *Folder) Open(n int) (*Counters, error) {
	file, err := os.OpenFile(f.path(n), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	return &Counters{file: file, capacity: f.capacity, window: Measured}, nil
}

// Close releases the folder. Removing it is for whoever made it.
func (f *Folder) Close() error { return f.control.Close() }

// bytesOf returns the memory of a value of the layout, which holds no pointers.
func bytesOf[T any](v *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v)) }
