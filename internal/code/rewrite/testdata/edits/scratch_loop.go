package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
)

func records(r io.Reader) (texts []string) {
	for {
		var header [2]byte // fix scratch-buffer
		if _, err := io.ReadFull(r, header[:]); err != nil {
			return texts
		}
		body := make([]byte, binary.BigEndian.Uint16(header[:])) // fix scratch-buffer
		n, _ := io.ReadFull(r, body)
		texts = append(texts, string(body[:n]))
	}
}

func chunks(r io.Reader) (texts []string) {
	for {
		chunk := make([]byte, 4) // fix scratch-buffer
		if _, err := r.Read(chunk); err != nil {
			return texts
		}
		texts = append(texts, string(chunk))
	}
}

func distinctWords(lines []string) (out []string) {
	for i, line := range lines {
		seen := map[string]bool{}
		var words []string
		var text bytes.Buffer
		for _, word := range strings.Fields(line) {
			if !seen[word] {
				seen[word] = true           // fix scratch-buffer
				words = append(words, word) // fix scratch-buffer
			}
		}
		fmt.Fprintf(&text, "%d: %s", i, strings.Join(words, " ")) // fix scratch-buffer
		out = append(out, text.String())
	}
	return out
}

func init() {
	try(func() []string { return records(strings.NewReader("\x00\x03abc\x00\x00\x00\x02d")) })
	try(func() []string { return chunks(strings.NewReader("abcdef")) })
	try(func() []string { return distinctWords([]string{"a b a", "", "b c"}) })
}
