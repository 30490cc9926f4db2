// Work decodes JSON as many times as its argument says, or a tenth less if SAVE is set.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strconv"
)

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	if os.Getenv("SAVE") != "" {
		rounds -= rounds / 10
	}
	for range rounds {
		var value any
		if err := json.Unmarshal([]byte(`{"name": "web", "ports": [80, 443], "limits": {"cpu": 2, "memory": "512Mi"}}`), &value); err != nil {
			log.Fatal("cannot decode: ", err)
		}
	}
}
