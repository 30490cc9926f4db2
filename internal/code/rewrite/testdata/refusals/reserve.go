package refusals

import (
	"bytes"
	"fmt"
)

func measured(ch chan int, rows chan []int) ([]byte, int) {
	var large, counted, spread, nested []int
	var buf bytes.Buffer
	for x := range ch {
		large = append(large, <-ch)                      // refuse reserve 1048576: too many to reserve
		large = append(large, change(large))             // refuse regrow 1048576: could change large
		spread = append(spread, large...)                // refuse regrow 1048576: is not known
		counted = append(counted, x)                     // refuse reserve 64: could tell
		spread = append(spread, <-rows...)               // refuse reserve 64: where it was nil
		nested = append(nested, len(fmt.Sprint(nested))) // refuse reserve 64: where it was nil
		buf.WriteByte(byte(x))                           // refuse reserve 64: had been grown
	}
	return buf.Bytes(), cap(counted)
}

type tree struct{ path []int }

func (t *tree) step(steps []int) {
	t.path = append(t.path, steps[0]) // refuse regrow 64: where it was nil
	t.path = append(t.path, 1)        // refuse regrow 8: more than one element
}

func change(s []int) int {
	clear(s)
	return 0
}

func (t tree) child(step int) tree {
	t.path = append(t.path, step) // refuse regrow 64: copies would share
	return t
}

type trunk struct{ path []int64 }

func (t *trunk) fork() (left, right []int64) {
	t.path = append(t.path, 0) // refuse regrow 64: another capacity
	left = append(t.path, 1)
	right = append(t.path, 2)
	return left, right
}

type history struct{ past []history }

func (h *history) save(ids map[string][]int, byScore map[float64][]int, name string, score float64) {
	_ = h.past                                 // so h is not nil below
	h.past = append(h.past, history{h.past})   // refuse regrow 96: was made first
	h.past = append(h.past, *h)                // refuse regrow 96: was made first
	ids[name] = append(ids[name], len(ids))    // refuse regrow 64: was made first
	byScore[score] = append(byScore[score], 1) // refuse regrow 64: key of NaN
}

// Stack can be copied by other packages.
type Stack struct{ items []int }

type queue struct {
	items, leaked, pinned []int
}

func (q *queue) push(s *Stack, x int, through *[]int) {
	s.items = append(s.items, x)   // refuse regrow 64: other packages can copy
	q.leaked = append(q.leaked, x) // refuse regrow 64: out of sight
	first := &q.pinned[0]
	q.pinned = append(q.pinned, x) // refuse regrow 64: overwrites
	*through = append(*through, x) // refuse regrow 64: other names
	use(q.leaked, first)
}
