// Driver renders a file of GitHub's Markdown many times.
package main

import (
	"bufio"
	"log"
	"os"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

func main() {
	source, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM))
	for i := 0; i < 100; i++ {
		if err := markdown.Convert(source, out); err != nil {
			log.Fatal(err)
		}
	}
}
