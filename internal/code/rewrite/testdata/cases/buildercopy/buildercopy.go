package buildercopy

import (
	"fmt"
	"strings"
)

func start(ws []string) strings.Builder {
	var b strings.Builder
	for _, w := range ws {
		b.WriteString(w) // refuse presize-buffer: could tell if b had been grown
	}
	return b
}

func Main() {
	b := start(nil)
	b.WriteString("empty")
	fmt.Println(b.String())
}
