package refusals

import (
	"bytes"
	"fmt"
	"sort"
)

type name string

func concat(words []string) (result string) {
	captured := ""
	replaced := ""
	var typed name
	one, two := "", ""
	defer func() { use(&captured) }()
	for _, w := range words {
		result += w      // refuse string-builder: after a recovered panic
		captured += w    // refuse string-builder: shares captured
		replaced += w    // refuse string-builder: a new value
		typed += name(w) // refuse string-builder: a type of its own
		one += two       // refuse string-builder: no declaration to itself
		replaced = replaced[1:]
	}
	return result
}

type level int

func (level) String() string { return "" }

func formats(l level, f float64, x any, n int, s string, raw []byte, fs []float64) {
	use(fmt.Sprint(l))                // refuse strconv: the String method
	use(fmt.Sprint(f))                // refuse strconv: no match for %v of a float64
	use(fmt.Sprint(x))                // refuse strconv: is not a number
	use(fmt.Sprintf("%05d", n))       // refuse strconv: no match for the format
	use(fmt.Sprint( /* why */ n))     // refuse strconv: lose a comment
	use([]byte(fmt.Sprint(s, s)))     // refuse modernize: nil slice
	for range bytes.Split(raw, raw) { // refuse modernize: while they are being split
		raw[1] = 0
	}
	sort.Slice(fs, func(i, j int) bool { return fs[i] < fs[j] }) // refuse modernize: NaN
	strconv := 1
	use(fmt.Sprint(strconv)) // refuse strconv: strconv is shadowed
	use(n)                   // refuse strconv: no edit fits
}

func shadowedIndex(all [][]int, i int) {
	sort.Slice(all[i], func(i, j int) bool { return all[i][i] < all[i][j] }) // refuse modernize: does not mean the same
}

func lastPiece(raw, sep []byte) (last []byte) {
	for _, piece := range bytes.Split(raw, sep) { // refuse modernize: another capacity
		last = piece
	}
	return last
}
