package limit

import (
	"io"
	"runtime"
	"runtime/metrics"
)

// maxHeld is the most bytes of heap that may be in use while input is read.
const maxHeld = 448 << 20

// ErrMemory is the error for input that needs more.
var ErrMemory = Errorf("it would take over %d MiB of memory to read, the most that is used; "+
	"measure for a shorter time, or give fewer files", maxHeld>>20)

// CheckMemory returns ErrMemory if the process holds too much. It serves where
// the cost of an input cannot be told from its bytes without parsing them twice.
func CheckMemory() error { return checkMemory(maxHeld) }

func checkMemory(most uint64) error {
	// Garbage must not count. The margin keeps the collections that clear it far apart.
	if heapBytes() <= most+most/3 {
		return nil
	}
	runtime.GC()
	if heapBytes() <= most {
		return nil
	}
	return ErrMemory
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// WatchMemory returns a reader that fails with ErrMemory, for good, once the process holds too much.
func WatchMemory(r io.Reader) io.Reader { return &watchedReader{r: r, most: maxHeld} }

// A watchedReader checks memory as bytes pass through it.
type watchedReader struct {
	r         io.Reader
	most      uint64
	unchecked int // bytes read since the last check
	err       error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	const checkEvery = 64 << 10
	if w.err == nil && w.unchecked >= checkEvery {
		w.err, w.unchecked = checkMemory(w.most), 0
	}
	if w.err != nil {
		return 0, w.err
	}
	n, err := w.r.Read(p)
	w.unchecked += n
	return n, err
}
