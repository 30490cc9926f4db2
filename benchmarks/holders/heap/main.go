// Heap keeps as many objects alive as its argument says, of about 107 bytes each, and prints the time as it ends.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"
)

// A session is two objects: itself and its data.
type session struct {
	id       int
	data     []byte
	previous *session
	owner    any
}

var sessions = map[int]*session{}

func main() {
	objects, _ := strconv.Atoi(os.Args[1])
	for i := range objects / 2 {
		s := &session{id: i, data: make([]byte, 128), previous: sessions[i/2]}
		s.owner = s.previous
		sessions[i] = s
	}
	runtime.GC()
	fmt.Println(time.Now().UnixNano())
}
