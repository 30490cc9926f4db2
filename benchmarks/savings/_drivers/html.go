// Driver parses a page of HTML and renders it again, many times.
package main

import (
	"bufio"
	"bytes"
	"log"
	"os"

	"golang.org/x/net/html"
)

func main() {
	source, err := os.ReadFile(os.Args[1])
	check(err)
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	for i := 0; i < 100; i++ {
		page, err := html.Parse(bytes.NewReader(source))
		check(err)
		check(html.Render(out, page))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
