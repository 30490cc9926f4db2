// A view drops the attribute that differs for each request.
package main

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
)

var provider = metric.NewMeterProvider(metric.WithReader(metric.NewManualReader()), metric.WithView(metric.NewView(
	metric.Instrument{Name: "*"},
	metric.Stream{AttributeFilter: func(kv attribute.KeyValue) bool { return kv.Key != "request" }},
)))

func main() {
	counter, _ := provider.Meter("shop").Int64Counter("requests")
	for i := 0; i < 150000; i++ {
		counter.Add(context.Background(), 1, attribute.String("route", "/"), attribute.Int("request", i))
	}
}
