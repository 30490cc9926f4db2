package main

import (
	"bytes"
	"runtime"
	"sync"
	"sync/atomic"
)

var scripted sync.Pool

// outcomes leads one pool through each way to serve a Get that one P has.
func outcomes() {
	runtime.GOMAXPROCS(1)
	scripted.Get() // @miss
	for _, size := range []int{100, 1000, 1024, 1 << 20} {
		scripted.Put(bytes.NewBuffer(make([]byte, size))) // @put
	}
	scripted.Get() // private
	scripted.Get() // shared
	runtime.GC()
	scripted.Get() // victim
	runtime.GC()   // drops the last one
}

var mixed sync.Pool

// mixture puts each item twice, as the probes count one that is like the last by a shorter way.
func mixture() {
	type twoSlices struct{ a, b []byte }
	small, large := make([]byte, 100), make([]byte, 1000)
	for _, item := range []any{
		&small, &large, (*[]byte)(nil), &small, new([16]byte), (*[16]byte)(nil), new([16]byte), &twoSlices{small, small}, &twoSlices{small, large},
	} {
		mixed.Put(item)
		mixed.Put(item)
	}
}

var (
	made      atomic.Int64
	contended = sync.Pool{New: func() any { made.Add(1); return new([64]byte) }} // @contended
)

// contention prints how many items were made for 640,000 Gets. All are dropped in the end.
func contention() {
	var wg sync.WaitGroup
	for i := range 64 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			for j := range 5000 {
				a, b := contended.Get(), contended.Get()
				contended.Put(a)
				if j%100 == 0 {
					runtime.Gosched()
				}
				contended.Put(b)
				if i == 0 && j%1000 == 0 {
					runtime.GC()
				}
			}
		}()
	}
	wg.Wait()
	runtime.GC()
	runtime.GC()
	println(made.Load())
}

var (
	pointed = &sync.Pool{}
	late    *sync.Pool
	holder  struct {
		n    int
		pool sync.Pool
	}
)

// pools uses each kind of pool a different number of times.
func pools() {
	late = new(sync.Pool)
	use(pointed, 11)
	use(late, 12)
	use(&holder.pool, 13)
	for range 7 {
		use(&sync.Pool{New: func() any { return new(int) }}, 2) // @nameless
	}
}

func use(p *sync.Pool, times int) {
	for range times {
		p.Get()
	}
}
