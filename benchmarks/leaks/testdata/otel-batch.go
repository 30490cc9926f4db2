// A service exports a batch of large spans, and then has no more to trace.
package main

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
)

var provider = trace.NewTracerProvider(trace.WithBatcher(tracetest.NewNoopExporter()))

func main() {
	for i := 0; i < 500; i++ {
		_, span := provider.Tracer("shop").Start(context.Background(), "query")
		span.SetAttributes(attribute.String("db.statement", strings.Repeat("x", 64<<10)))
		span.End()
	}
	provider.ForceFlush(context.Background())
}
