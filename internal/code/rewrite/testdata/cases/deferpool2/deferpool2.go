package deferpool2

import (
	"bytes"
	"fmt"
	"runtime"
	"sync"
)

var buffers = &sync.Pool{New: func() any { return new(bytes.Buffer) }}
var counts = &sync.Pool{New: func() any { return new(int) }}

func use() {
	pool := buffers
	buf := pool.Get().(*bytes.Buffer)
	defer pool.Put(buf) // fix pool-cap 65536
	pool = counts
	n := pool.Get().(*int)
	*n = buf.Len()
}

func Main() { runtime.GOMAXPROCS(1); use(); use(); fmt.Println("ok") }
