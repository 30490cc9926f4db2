package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
)

func readSource(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	var buf bytes.Buffer
	if _, err := io.Copy(&buf, f); err != nil { // fix grow
		return "", err
	}
	return buf.String(), nil
}

func withoutSlashes(s string) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] != '\\' {
			b.WriteByte(s[i]) // fix grow
		}
	}
	return b.String()
}

type catalogue struct{ sizes []int }

func (c *catalogue) add(rows []row) {
	for _, r := range rows {
		c.sizes = append(c.sizes, r.size) // fix grow
	}
}

func init() {
	c := &catalogue{}
	c.add([]row{{"a", 1}, {"b", 2}})
	fmt.Println(len(c.sizes), withoutSlashes(`a\b`))
	fmt.Println(readSource("go.mod"))
}
