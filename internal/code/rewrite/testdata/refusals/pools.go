package refusals

import (
	"bytes"
	"sync"
)

var (
	Exported = sync.Pool{New: func() any { return []byte{} }}
	tested   = sync.Pool{New: func() any { return []byte{} }}
	tagged   = sync.Pool{New: func() any { return []byte{} }}
	passed   = sync.Pool{New: func() any { return []byte{} }}
	split    = sync.Pool{New: func() any { return []byte{} }}
	twice    = sync.Pool{New: func() any { return []byte{} }}
	untyped  = sync.Pool{New: func() any { return []byte{} }}
	mixed    = sync.Pool{New: func() any { return "" }}
	bare     sync.Pool
	capped   sync.Pool
	opaque   sync.Pool
	locked   sync.Pool
	sliced   sync.Pool
	seeded   sync.Pool
)

func boxing(b []byte) {
	use(&passed, untyped.Get())
	Exported.Put(b) // refuse pool-pointer: other packages
	tested.Put(b)   // refuse pool-pointer: pools_test.go
	tagged.Put(b)   // refuse pool-pointer: tagged.go
	passed.Put(b)   // refuse pool-pointer: passed around
	split.Put(b)    // refuse pool-pointer: no Get in its function
	untyped.Put(b)  // refuse pool-pointer: not asserted
	mixed.Put(b)    // refuse pool-pointer: New does not return
	bare.Put(b)     // refuse pool-pointer: no New function
	halves := twice.Get().([]byte)
	twice.Put(halves[:1:1]) // refuse pool-pointer: put back twice
	twice.Put(halves[1:])
}

func capping(b *bytes.Buffer, m map[int]int) {
	opaque.Put(m) // refuse pool-cap 1024: not in one slice or buffer
	opaque.Put(m) // refuse pool-cap: no size
	if b.Cap() < 100 {
		capped.Put(b) // refuse pool-cap 1024: already tested
	}
}

type guarded struct {
	mu   sync.Mutex
	data []byte
}

func dropping(g *guarded, b []byte, n int) {
	locked.Put(g)     // refuse pool-cap 1024: another goroutine
	sliced.Put(b[:n]) // refuse pool-cap 1024: would be lost
	seeded.Put(b)     // refuse pool-cap 1024: if the pool were empty
	use(seeded.Get().([]byte))
}

func goroutines(wg *sync.WaitGroup, tasks []func(), ch chan int) {
	go use()        // refuse grow-stack 4096: suits sizes
	go use()        // refuse grow-stack 4194304: too large
	go close(ch)    // refuse grow-stack 32768: built-in
	wg.Go(tasks[0]) // refuse grow-stack 32768: another value
	use()           // refuse grow-stack 32768: starts no goroutine
	{
		type query int
		go func() {}() // refuse grow-stack 32768: is empty
		go serve(nil)  // refuse grow-stack 32768: cannot be named
	}
}

func serve(*query) {}
