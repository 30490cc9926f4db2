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
	defer func() { use(captured) }()
	for _, w := range words {
		result += w      // refuse growing-container: not a variable of the function's body
		captured += w    // refuse growing-container: shares captured
		replaced += w    // refuse growing-container: a new value
		typed += name(w) // refuse growing-container: a type of its own
		one += two       // refuse growing-container: no declaration to itself
		replaced = w
	}
	return result
}

type level int

func (level) String() string { return "" }

func formats(l level, f float64, x any, n int, s string, raw []byte, fs []float64) {
	use(fmt.Sprint(l))                // refuse hot-allocation: the String method
	use(fmt.Sprint(f))                // refuse hot-allocation: no match for %v of a float64
	use(fmt.Sprint(x))                // refuse hot-allocation: is not a number
	use(fmt.Sprintf("%05d", n))       // refuse hot-allocation: no match for the format
	use(fmt.Sprint( /* why */ n))     // refuse hot-allocation: lose a comment
	use([]byte(fmt.Sprint(s, s)))     // refuse hot-allocation: nil slice
	for range bytes.Split(raw, raw) { // refuse hot-allocation: while they are being split
		raw[1] = 0
	}
	sort.Slice(fs, func(i, j int) bool { return fs[i] < fs[j] }) // refuse hot-allocation: NaN
	strconv := 1
	use(fmt.Sprint(strconv)) // refuse hot-allocation: strconv is shadowed
	use(n)                   // refuse hot-allocation: no edit fits
	use(n)                   // refuse gc-forced: no edit fits
}
