// Each call flushes its span with a timeout that the exporter does not keep.
package main

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/sdk/trace"
)

// A slowExporter takes until its caller has given up.
type slowExporter struct{ giveUp chan func() }

func (e slowExporter) Shutdown(context.Context) error { return nil }

func (e slowExporter) ExportSpans(context.Context, []trace.ReadOnlySpan) error {
	select {
	case cancel := <-e.giveUp:
		cancel()
		time.Sleep(20 * time.Microsecond)
	default:
	}
	return nil
}

func main() {
	exporter := slowExporter{make(chan func(), 1)}
	provider := trace.NewTracerProvider(trace.WithBatcher(exporter, trace.WithBatchTimeout(time.Hour)))
	for i := 0; i < 4000; i++ {
		_, span := provider.Tracer("shop").Start(context.Background(), "call")
		span.End()
		ctx, cancel := context.WithCancel(context.Background())
		exporter.giveUp <- cancel
		provider.ForceFlush(ctx)
	}
}
