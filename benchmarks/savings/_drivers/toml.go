// Driver turns each JSON document of a file into TOML, and reads that back.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/BurntSushi/toml"
)

func main() {
	file, err := os.Open(os.Args[1])
	check(err)
	for in := json.NewDecoder(file); in.More(); {
		var document, again interface{}
		check(in.Decode(&document))
		text, err := toml.Marshal(document)
		check(err)
		check(toml.Unmarshal(text, &again))
		os.Stdout.Write(text)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
