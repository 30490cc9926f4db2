// Staged grows a stack and switches goroutines. It uses a pool only after a line of input, and ends with its input.
package main

import (
	"os"
	"sync"
)

var pool = sync.Pool{New: func() any { return new(int) }}

func descend(depth int) int {
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + 1
}

func main() {
	depths := make(chan int)
	go func() {
		for range 1000 {
			depths <- descend(5000)
		}
	}()
	for range 1000 {
		<-depths
	}

	for input := make([]byte, 1); ; {
		if _, err := os.Stdin.Read(input); err != nil {
			return
		}
		for range 1000 {
			pool.Get()
		}
	}
}
