package refusals

import "bytes"

func measured(ch chan int, rows chan []int) ([]byte, int) {
	var large, counted, spread, nested []int
	var buf bytes.Buffer
	for x := range ch {
		large = append(large, <-ch)               // refuse reserve 1048576: too many to reserve
		large = append(large, change(large))      // refuse regrow 1048576: could change large
		spread = append(spread, large...)         // refuse regrow 1048576: is not known
		counted = append(counted, x)              // refuse reserve 64: could tell
		spread = append(spread, <-rows...)        // refuse reserve 64: where it was nil
		nested = append(nested, len(nested)+<-ch) // refuse reserve 64: where it was nil
		buf.WriteByte(byte(x))                    // refuse reserve 64: had been grown
	}
	return buf.Bytes(), cap(counted)
}

type tree struct{ path []int }

func (t *tree) step(steps []int) {
	t.path = append(t.path, steps[0]) // refuse regrow 64: where it was nil
	t.path = append(t.path, 1)        // refuse regrow 8: only one element
}

func change(s []int) int {
	clear(s)
	return 0
}

func (t tree) child(step int) tree {
	t.path = append(t.path, step) // refuse regrow 64: other copies would share
	return t
}

func (t *tree) fork() (left, right []int) {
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
