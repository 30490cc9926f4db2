// Driver highlights Go files as HTML.
package main

import (
	"bufio"
	"log"
	"os"

	"github.com/alecthomas/chroma/v2/quick"
)

func main() {
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	for _, name := range os.Args[1:] {
		source, err := os.ReadFile(name)
		if err != nil {
			log.Fatal(err)
		}
		if err := quick.Highlight(out, string(source), "go", "html", "github"); err != nil {
			log.Fatal(err)
		}
	}
}
