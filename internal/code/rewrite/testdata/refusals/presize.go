// Package refusals holds code that must get no edit. A comment
// "refuse EDITS [BYTES]: TEXT" gives a part of the reason for its line.
package refusals

import (
	"bytes"
	"strings"
)

func unknown() int { return 0 }

type list struct {
	items []int
	name  string
}

func slices(xs []int, n int, ch chan int, param []int, p *list, small int8) {
	var a, b, c, d, e, f, g, h, i, j, k, l []int
	a = append(a, 1) // refuse presize-slice: does not grow in a loop
	for x := range ch {
		b = append(b, x) // refuse presize-slice: not known beforehand
	}
	for x := range n {
		if x > 3 {
			break
		}
		c = append(c, x) // refuse presize-slice: can end long before n
	}
	for range xs {
		for _, x := range xs {
			d = append(d, x) // refuse presize-slice: nested loops
		}
	}
	for x := 0; x < unknown(); x++ {
		e = append(e, x) // refuse presize-slice: not known beforehand
	}
	for x := 0; x <= n; x++ {
		f = append(f, x) // refuse presize-slice: could overflow
	}
	for x := 0; x < len(strings.ToLower(p.name)); x++ {
		k = append(k, x) // refuse presize-slice: evaluated twice
	}
	for range small {
		l = append(l, 1) // refuse presize-slice: too narrow
	}
	sized, filled := make([]int, 0, 8), []int{1}
	var last *int
	for _, x := range xs {
		param = append(param, x)   // refuse presize-slice: made outside
		sized = append(sized, x)   // refuse presize-slice: already presized
		filled = append(filled, x) // refuse presize-slice: does not start empty
		g = append(g, xs...)       // refuse presize-slice: is not known
		h = append(h, x)           // refuse presize-slice: another capacity
		i = append(i, x)           // refuse presize-slice: another capacity
		last = &i[0]
		a = append(j, x) // refuse presize-slice: does not go back
		var fresh []int
		fresh = append(fresh, x) // refuse presize-slice: afresh
	}
	_, _ = cap(h), last
}

func recovered(xs []int) (out []int) {
	defer func() { recover() }()
	for range xs {
		out = append(out, unknown()) // refuse presize-slice: recovered panic
	}
	return out
}

func shadowed(xs []int, len int) (out []int) {
	for range xs {
		out = append(out, len) // refuse presize-slice: len is shadowed
	}
	return out
}

func jumping(xs []int) (out []int) {
	goto end
end:
	for _, x := range xs {
		out = append(out, x) // refuse presize-slice: goto
	}
	return out
}

func unsigned(n uint) []uint {
	out := []uint{}
	for i := uint(1); i < n; i++ {
		out = append(out, i) // refuse presize-slice: could overflow
	}
	return out
}

func maps(p *list) {
	used, given := map[int]int{}, map[int]int{1: 1}
	used[unknown()] = 1
	for _, x := range p.items {
		used[x] = 1  // refuse presize-map: not known where it is declared
		given[x] = 1 // refuse presize-map: not declared as an empty map
	}
}

func buffers(words []string) []byte {
	var a, b, c strings.Builder
	var d bytes.Buffer
	e := bytes.NewBufferString("x")
	for _, w := range words {
		a.WriteString(w + w) // refuse presize-buffer: is not known
		b.WriteString(w)     // refuse presize-buffer: resets b
		b.Reset()
		c.WriteString(w) // refuse presize-buffer: had been grown
		e.WriteString(w) // refuse presize-buffer: not made empty
		if w == "" {
			continue
		}
		d.WriteByte('x') // refuse presize-buffer: had been grown
	}
	return d.Bytes()[:c.Cap()]
}

func forked(xs []int) (out []int) {
	for _, x := range xs {
		out = append(out, x) // refuse presize-slice: another capacity
	}
	return
}

func forks() (a, b []int) {
	base := forked(nil)
	return append(base, 1), append(base, 2)
}

func awaited(words []string, ready chan bool) string {
	var b strings.Builder
	for _, w := range words {
		b.WriteString(w) // refuse presize-buffer: cannot be read ahead
		<-ready
	}
	return b.String()
}

type logger struct{ fields []string }

func newLogger(names []string) logger {
	var fields []string
	for _, name := range names {
		fields = append(fields, name) // refuse presize-slice: another capacity
	}
	return logger{fields}
}

func (l logger) with(field string) logger {
	l.fields = append(l.fields, field)
	return l
}
