package deferpool

import (
	"bytes"
	"fmt"
	"runtime"
	"sync"
)

var pools [2]sync.Pool

func init() {
	for i := range pools {
		pools[i].New = func() any { return bytes.NewBufferString(fmt.Sprint("class", i)) }
	}
}

func use() {
	for i := 0; i < 1; i++ {
		buf := pools[i].Get().(*bytes.Buffer)
		_ = buf
	}
	class := 0
	buf := pools[class].Get().(*bytes.Buffer)
	defer pools[class].Put(buf) // fix pool-cap 65536
	class++
	_ = class
}

func Main() { runtime.GOMAXPROCS(1); use(); fmt.Println(pools[1].Get()) }
