// Driver compares two files, and prints the patch, several times.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/sergi/go-diff/diffmatchpatch"
)

func main() {
	old, now := read(os.Args[1]), read(os.Args[2])
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // or the result would depend on the machine's speed
	for i := 0; i < 10; i++ {
		diffs := differ.DiffCleanupSemantic(differ.DiffMain(old, now, true))
		fmt.Print(differ.PatchToText(differ.PatchMake(old, diffs)))
	}
}

func read(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	return string(text)
}
