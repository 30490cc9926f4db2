package live

import (
	"bytes"
	"sync"
)

// A Tail keeps the end of a stream, to be read again while more arrives. Writing never waits for a reader.
type Tail struct {
	// Limit is the most bytes that it keeps. When it is full, it forgets the older half.
	Limit int

	mu   sync.Mutex
	kept []byte // only ever appended to or replaced, so that readers can share it
	cut  bool   // it has forgotten something
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p...)
	if len(t.kept) > t.Limit {
		_, later, _ := bytes.Cut(t.kept[len(t.kept)-t.Limit/2:], []byte("\n"))
		t.kept, t.cut = bytes.Clone(later), true
	}
	return len(p), nil
}

// Lines returns the whole lines that are kept, and whether earlier ones are not.
func (t *Tail) Lines() (lines []byte, cut bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.kept[:bytes.LastIndexByte(t.kept, '\n')+1], t.cut
}
