package fleet

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/workflow/fleet/promtest"
)

// An instrument is one of OpenTelemetry's metrics, as its Go instrumentation declares it.
type instrument struct {
	name, unit string
	counter    bool
	value      float64 // for a counter, for each second
	attribute  [2]string
}

// Each set is of a process that keeps 100 MiB live in objects of 128 B, and allocates 500 MiB a second.
var (
	currentMetrics = []instrument{
		{name: "go.memory.allocated", unit: "By", counter: true, value: 500 * mib},
		{name: "go.memory.allocations", unit: "{allocation}", counter: true, value: 500 * mib / 128},
		{name: "go.memory.gc.goal", unit: "By", value: 200 * mib},
		{name: "go.memory.used", unit: "By", value: 50 * 8192, attribute: [2]string{"go.memory.type", "stack"}},
		{name: "go.memory.used", unit: "By", value: 220 * mib, attribute: [2]string{"go.memory.type", "other"}},
		{name: "go.goroutine.count", unit: "{goroutine}", value: 50},
		{name: "go.config.gogc", unit: "%", value: 100},
	}
	optInMetrics = []instrument{
		{name: "go.memory.gc.cycles", unit: "{gc_cycle}", counter: true, value: 5},
		{name: "go.cpu.time", unit: "s", counter: true, value: 0.5, attribute: [2]string{"go.cpu.state", "gc"}},
		{name: "go.cpu.time", unit: "s", counter: true, value: 1.5, attribute: [2]string{"go.cpu.state", "user"}},
		{name: "process.cpu.time", unit: "s", counter: true, value: 2, attribute: [2]string{"cpu.mode", "user"}},
	}
	limitMetric = []instrument{{name: "go.memory.limit", unit: "By", value: 1024 * mib}}
	oldMetrics  = []instrument{
		{name: "process.runtime.go.mem.heap_alloc", unit: "By", value: 100 * mib},
		{name: "process.runtime.go.mem.heap_objects", value: 100 * mib / 128},
		{name: "process.runtime.go.gc.count", counter: true, value: 5},
		{name: "process.runtime.go.goroutines", value: 50},
	}
)

// push sends ten minutes of an instance's samples, up to end, as OTLP in JSON.
func push(t *testing.T, url, service, instance string, end time.Time, instruments ...[]instrument) {
	t.Helper()
	type object = map[string]any
	attribute := func(key, value string) object { return object{"key": key, "value": object{"stringValue": value}} }
	var metrics []object
	for _, in := range slices.Concat(instruments...) {
		var points []object
		for second := 0; second <= 600; second += 30 {
			point := object{"timeUnixNano": end.Add(time.Duration(second-600) * time.Second).UnixNano(), "asDouble": in.value}
			if in.counter {
				point["asDouble"] = in.value * float64(86400+second)
			}
			if in.attribute[0] != "" {
				point["attributes"] = []object{attribute(in.attribute[0], in.attribute[1])}
			}
			points = append(points, point)
		}
		const cumulative = 2
		sum := object{"aggregationTemporality": cumulative, "isMonotonic": in.counter, "dataPoints": points}
		metrics = append(metrics, object{"name": in.name, "unit": in.unit, "sum": sum})
	}
	resource := object{"attributes": []object{attribute("service.name", service), attribute("service.instance.id", instance)}}
	body, _ := json.Marshal(object{"resourceMetrics": []object{{"resource": resource, "scopeMetrics": []object{{"metrics": metrics}}}}})
	reply, err := http.Post(url+"/api/v1/otlp/v1/metrics", "application/json", bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if said, _ := io.ReadAll(reply.Body); reply.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s", reply.Status, said)
	}
}

// Prometheus itself translates the names here, by each of its strategies.
func TestPushedOpenTelemetry(t *testing.T) {
	eachPrometheus(t, func(t *testing.T, p promtest.Prometheus) {
		if !p.TakesOTLP {
			t.Skip("it takes Prometheus 3")
		}
		for strategy, label := range map[string]string{
			"UnderscoreEscapingWithSuffixes": "service_name", "NoUTF8EscapingWithSuffixes": `"service.name"`,
			"UnderscoreEscapingWithoutSuffixes": "service_name", "NoTranslation": `"service.name"`,
		} {
			t.Run(strategy, func(t *testing.T) {
				config := "otlp: {promote_resource_attributes: [service.name], translation_strategy: " + strategy + "}"
				url := startPrometheus(t, p, t.TempDir(), config, "--web.enable-otlp-receiver")
				checkPushed(t, url, label)
			})
		}
	})
}

// checkPushed groups by the label that holds the service's name, which is written as a user would.
func checkPushed(t *testing.T, url, label string) {
	end := time.Date(2026, 1, 1, 1, 30, 0, 0, time.UTC)
	for _, instance := range []string{"a", "b"} {
		push(t, url, "default", instance, end, currentMetrics)
		push(t, url, "opted-in", instance, end, currentMetrics, optInMetrics, limitMetric)
		push(t, url, "old", instance, end, oldMetrics)
		push(t, url, "both", instance, end, currentMetrics, oldMetrics)
	}
	push(t, url, "default", "replaced", end.Add(-2*time.Minute), currentMetrics)
	push(t, url, "canary", "a", end, currentMetrics, optInMetrics, limitMetric)
	push(t, url, "canary", "b", end, currentMetrics)

	o := optionsFor(url + "/query?g0.expr=up&g0.tab=table")
	o.At, o.Window = end, 2*time.Minute
	o.By, _ = ParseLabels(label)
	o.Selector, _ = ParseSelector("{" + label + `!="none"}`)
	f, err := Rank(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"default", "old", "both"} {
		s := named(t, f, name)
		expect(t, s, metric.GCCores, 2*modelledCores, 0.01, metric.Modelled)
		expect(t, s, metric.GCLive, 100*mib, 0.01, metric.Modelled)
		expect(t, s, metric.GoroutineAlive, 50, 0, metric.Sampled)
		if s.Instances != 2 || (s.Recommended == nil) != (name == "old") || s.Metrics.Has(metric.AllocRate) == (name == "old") {
			t.Errorf("%+v", s)
		}
	}
	expect(t, named(t, f, "default"), metric.GCCycles, 2*5*120, 0.01, metric.Modelled)
	optedIn := named(t, f, "opted-in")
	expect(t, optedIn, metric.GCCores, 1, 0.01, metric.Counted)
	expect(t, optedIn, metric.GCCoresShare, 0.25, 0.01, metric.Counted)
	expect(t, optedIn, metric.AllocRate, 1000*mib, 0.01, metric.Counted)
	expect(t, optedIn, metric.StackBytes, 50*8192, 0, metric.Sampled)
	if got := optedIn.Current.Words(); got != "GOGC=100 GOMEMLIMIT=1GiB" {
		t.Errorf("the setting is read as %s", got)
	}
	expect(t, named(t, f, "canary"), metric.GCCores, 1, 0.01, metric.Modelled)
	expectNote(t, f, "canary", "differ in GOMEMLIMIT")
}
