package main

import (
	"bytes"
	"fmt"
	"io"
	"strings"
)

// peek returns the start of a stream.
func peek(r io.Reader) string {
	buf := make([]byte, 4096) // fix scratch-buffer
	n, _ := r.Read(buf)
	return string(buf[:n])
}

func summary(rows []row) string {
	var b bytes.Buffer
	for _, r := range rows {
		fmt.Fprintf(&b, "%3d", r.size) // fix scratch-buffer
	}
	return b.String()
}

func distinctSizes(rows []row) int {
	seen := map[int]bool{} // fix scratch-buffer
	for _, r := range rows {
		seen[r.size] = true
	}
	return len(seen)
}

func init() {
	for _, rows := range [][]row{{{"a", 1}, {"b", 2}}, {{"c", 3}}} {
		fmt.Println(peek(strings.NewReader(rows[0].name)), summary(rows), distinctSizes(rows))
	}
}
