// Holders keeps memory alive in known ways, named by its argument. The line that a user needs is marked with that @name.
package main

import (
	"container/list"
	"context"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"
)

const mib = 1 << 20

type record struct {
	id   int
	body []byte
}

type server struct {
	name   string
	recent map[int]*record
	queue  chan []byte
	hook   func() int
	plugin any
	index  sync.Map
	lru    *list.List
}

type plugin struct{ table []byte }

var (
	state       = &server{recent: map[int]*record{}, queue: make(chan []byte, 4096), lru: list.New()} // @state
	left, right [][]byte
	stack       []*record
	pending     = map[int][96]byte{}
	ids         []string
)

// filled returns bytes that are resident, and that no recording may hold.
func filled(n int) []byte {
	b := make([]byte, n)
	for i := 0; i < n; i += 64 {
		copy(b[i:], os.Getenv("SECRET")+"!")
	}
	return b
}

var cases = map[string]func(){
	"known": known, "context": contexts, "defer": defers, "piece": pieces, "tail": tail, "map": emptied,
	"channel": backlog, "goroutines": goroutines, "container": container, "timer": timers, "list": linked, "sync-map": shared, "serve": serve,
	"killed": func() { container(); runtime.GC(); p, _ := os.FindProcess(os.Getpid()); p.Kill() },
}

func main() { cases[os.Args[1]]() }

func known() {
	for i := range 640 {
		state.recent[i] = &record{i, filled(64 << 10)} // @recent
	}
	for i := range 128 {
		state.queue <- filled(64 << 10)
		state.index.Store(i, filled(32<<10))
		state.lru.PushBack(filled(48 << 10))
		left = append(left, filled(80<<10))
	}
	right = append(right, left...)
	captured := filled(12 * mib)
	state.hook = func() int { return len(captured) }
	state.plugin = &plugin{filled(14 * mib)}
	load()
}

//go:noinline
func load() {
	var table [][]byte
	for range 320 {
		table = append(table, filled(64<<10))
	}
	exit(len(table))
	runtime.KeepAlive(table)
}

//go:noinline
func exit(n int) { os.Exit(min(n, 0)) }

func contexts() {
	root, stop := context.WithCancel(context.Background())
	defer stop()
	for range 100_000 {
		_, cancel := context.WithCancel(root) // @context
		_ = cancel
	}
}

func defers() {
	for i := range 200_000 {
		defer func() { state.name = fmt.Sprint(i) }() // @defer
	}
	exit(0)
}

func pieces() {
	for range 400 {
		id, _, _ := strings.Cut("id\n"+string(filled(64<<10)), "\n")
		ids = append(ids, id) // @piece
	}
}

func tail() {
	for i := range 400 {
		stack = append(stack, &record{i, filled(64 << 10)})
	}
	stack = stack[:1] // @tail
}

func emptied() {
	for i := range 100_000 {
		pending[i] = [96]byte{}
	}
	for i := range 100_000 {
		delete(pending, i) // @map
	}
}

func backlog() {
	for range 400 {
		state.queue <- filled(64 << 10) // @channel
	}
}

func goroutines() {
	var started sync.WaitGroup
	for range 600 {
		reply := make(chan []byte)
		started.Add(1)
		go func() {
			answer := filled(32 << 10)
			started.Done()
			reply <- answer // @goroutines
		}()
	}
	started.Wait()
}

func container() {
	for i := range 400 {
		r := &record{i, filled(64 << 10)}
		state.recent[i] = r // @container
	}
}

func linked() {
	for i := range 400 {
		r := &record{i, filled(64 << 10)}
		state.lru.PushBack(r) // @list
	}
}

func shared() {
	for i := range 400 {
		r := &record{i, filled(64 << 10)}
		state.index.Store(i, r) // @sync-map
	}
}

func timers() {
	for range 20_000 {
		body := filled(1 << 10)
		time.AfterFunc(time.Hour, func() { clear(body) }) // @timer
	}
}

func serve() {
	var mu sync.Mutex
	http.ListenAndServe(os.Args[2], http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		left = append(left, filled(8<<10))
	}))
}
