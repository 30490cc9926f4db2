package main

import "fmt"

type extent struct{ from, to int }

//go:noinline
func extentOf(r row) *extent {
	return &extent{0, len(r.name)} // fix by-value
}

type scanner struct{ at int }

type decoder struct {
	in    *scanner
	depth int
}

func newDecoder() *decoder {
	return &decoder{in: &scanner{at: 1}} // fix by-value
}

type stepper interface{ step() int }

type ticker struct{ n int }

func (c *ticker) step() int { c.n++; return c.n }

type route struct {
	current stepper
}

func (w *route) start(n int) {
	w.current = &ticker{n} // fix by-value
}

type token struct {
	text string
	at   int
}

type tokenizer struct {
	at, line int
}

func (t *tokenizer) next(text string) *token {
	t.at += len(text)
	return &token{text: text, at: t.at} // fix slab
}

type entry struct{ size int }

func entries(rows []row) []*entry {
	out := make([]*entry, len(rows))
	for i, r := range rows {
		out[i] = &entry{r.size} // fix slab
	}
	return out
}

func init() {
	d, w, t := newDecoder(), &route{}, &tokenizer{}
	x := extentOf(row{"abc", 1})
	w.start(x.to)
	fmt.Println(x.to, d.in.at, w.current.step(), t.next("a").at, t.next("bc").at, entries([]row{{"a", 4}})[0].size)
}
