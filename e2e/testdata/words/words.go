// Package words is a small library for changes to be tried on.
package words

import (
	"bytes"
	"sync"
)

// Repeat returns a word n times.
func Repeat(word string, n int) string {
	text := ""
	for range n {
		text += word // @repeat
	}
	return text
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Width returns the length of some words with a space after each.
func Width(words []string) int {
	b := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(b)
	b.Reset()
	for _, word := range words {
		b.WriteString(word)
		b.WriteByte(' ')
	}
	return b.Len() // @width
}

var table = sync.OnceValue(func() []int { return make([]int, 1<<16) })

// Count counts the distinct words.
func Count(words []string) int {
	seen := map[string]int{}
	for _, word := range words {
		seen[word] += table()[0] + 1
	}
	return len(seen)
}

// Kept holds what a change makes escape.
var Kept any
