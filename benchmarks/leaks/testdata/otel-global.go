// A handler makes its counter for each request, and no provider has been set.
package main

import (
	"context"

	"go.opentelemetry.io/otel"
)

func handle() {
	counter, _ := otel.Meter("shop").Int64Counter("requests")
	counter.Add(context.Background(), 1)
}

func main() {
	for i := 0; i < 400000; i++ {
		handle()
	}
}
