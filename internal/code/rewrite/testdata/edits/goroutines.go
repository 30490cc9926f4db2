package main

import (
	"fmt"
	"sync"
)

type counter struct{ n int }

func (c counter) report(out chan<- int) { out <- c.n }

func sum(out chan<- int, numbers ...int) {
	total := 0
	for _, n := range numbers {
		total += n
	}
	out <- total
}

func greet() { fmt.Println("hello") }

func tryGoroutines() {
	out := make(chan int)
	go func() { out <- 1 }() // fix grow-stack 32768
	fmt.Println(<-out)

	n := 2
	go sum(out, n, 3) // fix grow-stack 30000
	n = 100
	fmt.Println(<-out, n)

	c := counter{4}
	go c.report(out) // fix grow-stack 32768
	c.n = 100
	fmt.Println(<-out)

	var wg sync.WaitGroup
	wg.Go(func() { // fix grow-stack 32768
		// The work.
		fmt.Println(n)
	})
	wg.Wait()
	wg.Go(greet) // fix grow-stack 32768
	wg.Wait()
}
