// Driver turns each JSON document of a file into YAML, and reads that back.
package main

import (
	"encoding/json"
	"log"
	"os"

	"gopkg.in/yaml.v3"
)

func main() {
	file, err := os.Open(os.Args[1])
	check(err)
	for in := json.NewDecoder(file); in.More(); {
		var document, again interface{}
		check(in.Decode(&document))
		text, err := yaml.Marshal(document)
		check(err)
		check(yaml.Unmarshal(text, &again))
		os.Stdout.Write(text)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
