// Package refusals holds code that must get no edit. A comment
// "refuse RULE [BYTES]: TEXT" gives a part of the reason for its line.
package refusals

import (
	"bytes"
	"strings"
)

func unknown() int { return 0 }

type list struct{ items []int }

func slices(xs []int, n int, ch chan int, param []int, p *list, small int8) {
	var a, b, c, d, e, f, g, h, i, j, k, l []int
	a = append(a, 1) // refuse growing-container: does not grow in a loop
	for x := range ch {
		b = append(b, x) // refuse growing-container: not known beforehand
	}
	for x := range n {
		if x > 3 {
			break
		}
		c = append(c, x) // refuse growing-container: can end long before n
	}
	for range xs {
		for _, x := range xs {
			d = append(d, x) // refuse growing-container: nested loops
		}
	}
	for x := range 1 << 40 {
		e = append(e, x) // refuse growing-container: too large
	}
	for x := 0; x <= n; x++ {
		f = append(f, x) // refuse growing-container: could overflow
	}
	for x := 0; x < len(p.items[n:]); x++ {
		k = append(k, x) // refuse growing-container: could panic
	}
	for range small {
		l = append(l, 1) // refuse growing-container: too narrow
	}
	sized, filled := make([]int, 0, 8), []int{1}
	var last *int
	for _, x := range xs {
		param = append(param, x)   // refuse growing-container: made outside
		sized = append(sized, x)   // refuse growing-container: already presized
		filled = append(filled, x) // refuse growing-container: does not start empty
		g = append(g, xs...)       // refuse growing-container: is not known
		h = append(h, x)           // refuse growing-container: another capacity
		i = append(i, x)           // refuse growing-container: another capacity
		last = &i[0]
		a = append(j, x) // refuse growing-container: does not go back
		var fresh []int
		fresh = append(fresh, x) // refuse growing-container: afresh
	}
	_, _ = cap(h), last
}

func recovered(xs []int) (out []int) {
	defer func() { recover() }()
	for range xs {
		out = append(out, unknown()) // refuse growing-container: recovered panic
	}
	return out
}

func shadowed(xs []int, len int) (out []int) {
	for range xs {
		out = append(out, len) // refuse growing-container: len is shadowed
	}
	return out
}

func jumping(xs []int) (out []int) {
	goto end
end:
	for _, x := range xs {
		out = append(out, x) // refuse growing-container: goto
	}
	return out
}

func unsigned(n uint) []uint {
	out := []uint{}
	for i := uint(1); i < n; i++ {
		out = append(out, i) // refuse growing-container: could overflow
	}
	return out
}

func maps(p *list) {
	used, given := map[int]int{}, map[int]int{1: 1}
	used[unknown()] = 1
	for _, x := range p.items {
		used[x] = 1  // refuse growing-container: not known where it is declared
		given[x] = 1 // refuse growing-container: not declared as an empty map
	}
}

func buffers(words []string) []byte {
	var a, b, c strings.Builder
	var d bytes.Buffer
	e := bytes.NewBufferString("x")
	for _, w := range words {
		a.WriteString(w + w) // refuse growing-container: is not known
		b.WriteString(w)     // refuse growing-container: resets b
		b.Reset()
		c.WriteString(w) // refuse growing-container: another capacity
		e.WriteString(w) // refuse growing-container: not made empty
		if w == "" {
			continue
		}
		d.WriteByte('x') // refuse growing-container: may stay unwritten
	}
	return d.Bytes()[:c.Cap()]
}
