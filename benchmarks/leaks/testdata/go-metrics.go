// Each connection registers a meter, and unregisters it when it closes.
package main

import (
	"fmt"

	metrics "github.com/rcrowley/go-metrics"
)

func main() {
	for i := 0; i < 150000; i++ {
		name := fmt.Sprint("connection.", i)
		metrics.GetOrRegisterMeter(name, nil).Mark(1)
		metrics.Unregister(name)
	}
}
