// Stack-vs-pool takes two buffers from the stack, where they must be zeroed,
// or from a sync.Pool, where they need not be.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"sync"

	"gotoll/internal/workflow/lab/programs/harness"
)

var size = flag.Int("size", 4096, "bytes in each buffer: a power of two from 256 to 32768")

// The work that is done with the buffers. It is called by name: through a
// function value, the buffers would escape to the heap.
var (
	withIO         bool
	source, target *os.File
)

//go:noinline
func work(in, out []byte) {
	if !withIO {
		out[0] = in[0] + 1
		return
	}
	_, err := source.ReadAt(in[:fileSize], 0)
	harness.Check(err)
	copy(out, in)
	_, err = target.Write(out[:fileSize])
	harness.Check(err)
}

const fileSize = 256

// An array's size must be a constant.
var fromStack = map[int]func(){
	256:      func() { var in, out [256]byte; work(in[:], out[:]) },
	512:      func() { var in, out [512]byte; work(in[:], out[:]) },
	1 << 10:  func() { var in, out [1 << 10]byte; work(in[:], out[:]) },
	2 << 10:  func() { var in, out [2 << 10]byte; work(in[:], out[:]) },
	4 << 10:  func() { var in, out [4 << 10]byte; work(in[:], out[:]) },
	8 << 10:  func() { var in, out [8 << 10]byte; work(in[:], out[:]) },
	16 << 10: func() { var in, out [16 << 10]byte; work(in[:], out[:]) },
	32 << 10: func() { var in, out [32 << 10]byte; work(in[:], out[:]) },
}

var pool = sync.Pool{New: func() interface{} {
	buffer := make([]byte, *size)
	return &buffer
}}

func fromPool() {
	in, out := pool.Get().(*[]byte), pool.Get().(*[]byte)
	work(*in, *out)
	pool.Put(out)
	pool.Put(in)
}

func main() { harness.Main(map[string]func(){"bare": compare, "io": compareWithIO}) }

func compare() {
	if fromStack[*size] == nil {
		harness.Check(fmt.Errorf("there are no buffers of %d bytes", *size))
	}
	stack, pooled := repeat(fromStack[*size]), repeat(fromPool)
	times := harness.Time(stack, pooled)
	if harness.Allocated(stack) > 0 {
		harness.Check(errors.New("the buffers escape to the heap, so the stack cannot be timed"))
	}
	harness.Report("stack", times[0])
	harness.Report("pool", times[1])
	harness.Report("saved", times[0]-times[1])
}

func compareWithIO() {
	var err error
	source, err = os.Create("stack-vs-pool.data")
	harness.Check(err)
	defer os.Remove(source.Name())
	_, err = source.Write(make([]byte, fileSize))
	harness.Check(err)
	target, err = os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	harness.Check(err)
	withIO = true
	compare()
}

func repeat(operation func()) harness.Loop {
	return func(n int) {
		for i := 0; i < n; i++ {
			operation()
		}
	}
}
