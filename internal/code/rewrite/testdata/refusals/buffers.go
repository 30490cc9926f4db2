package refusals

import (
	"bytes"
	"io"
	"strings"
)

var keptBytes []byte

func keepBytes(b []byte) { keptBytes = b }

func OnTheStack(n int, w io.Writer) []int {
	stored := make([]byte, n) // refuse stack-buffer: would keep the whole array
	keepBytes(stored[1:])
	written := make([]byte, n) // refuse stack-buffer: would move the array to the heap
	w.Write(written)
	var compared, forked []int
	var tested []int
	var shared []int
	for i := range n {
		compared = append(compared, i) // refuse stack-buffer: no edit fits
		tested = append(tested, i)     // refuse stack-buffer: could tell
		shared = append(shared, i)     // refuse stack-buffer: could tell
	}
	if forked = append(shared, 1); tested == nil {
		use(len(forked), len(compared))
	}
	returned := make([]int, n) // refuse stack-buffer: would keep the whole array
	return returned
}

func acrossTrips(lines []string, w io.Writer, other []byte) (all [][]byte) {
	for _, line := range lines {
		collected := make([]byte, len(line)) // refuse scratch-buffer: may be kept
		all = append(all, collected)
		sent := make([]byte, 8) // refuse scratch-buffer: may be kept
		go w.Write(sent)
		captured := map[int]bool{} // refuse scratch-buffer: may be kept
		defer func() { use(len(captured)) }()
		var swapped []byte // refuse scratch-buffer: other memory
		swapped = other
		swapped = append(swapped, line...)
		extended := make([]byte, 0, 8) // refuse scratch-buffer: could tell
		use(string(extended[:4]))
		var text bytes.Buffer // refuse scratch-buffer: may be kept
		keepBytes(text.Bytes())
	}
	return all
}

func conversions(b []byte, s string, w io.Writer, buf *bytes.Buffer, m map[string]int, next func() string) {
	w.Write([]byte(s))                        // refuse conversion: no edit fits
	buf.WriteString(string(b))                // refuse conversion: those of buf itself
	use(strings.HasPrefix(string(b), next())) // refuse conversion: could change
	key := string(b)                          // refuse conversion: could change b
	b[0] = 'x'
	if m[key] == 0 {
		m[key] = 1
	}
}

func pieces(b []byte, n int, visit func()) (out []string) {
	for i, c := range b {
		if visit(); c == ',' {
			out = append(out, string(b[:i])) // refuse conversion: piece by piece
		}
	}
	for i, c := range b {
		if c == ',' {
			out = append(out, string(b[i:n])) // refuse conversion: beyond the length
		}
	}
	for i, c := range b {
		if c == ',' {
			out = append(out, string(b[:i])) // refuse conversion: may not read all
			break
		}
	}
	return out
}
