package main

// A leak is one that a module's maintainers fixed.
type leak struct {
	name   string
	module string // path@version, from before the fix
	// What the fix changed: a variable or field, and the lines of a file from first to last.
	holder      string
	file        string
	first, last int
}

var leaks = []leak{
	// v0.23.0 clears the item that Get takes off the front of the queue.
	{"workqueue", "k8s.io/client-go@v0.22.4", ".queue", "util/workqueue/queue.go", 158, 158},
	// v1.32.0 clears the batch of spans once it is exported.
	{"otel-batch", "go.opentelemetry.io/otel/sdk@v1.31.0", ".batch", "trace/batch_span_processor.go", 283, 283},
	// Commit e47618fc3 keeps one of each instrument, in a map, where each call had added another.
	{"otel-global", "go.opentelemetry.io/otel@v1.29.0", ".instruments", "internal/global/meter.go", 95, 260},
	// Commit 9be18c14c gives a buffer to the channel on which ForceFlush's goroutine answers.
	{"otel-flush", "go.opentelemetry.io/otel/sdk@v1.34.0", "", "trace/batch_span_processor.go", 204, 208},
	// Commit 441a17351 removes the filter's cache of attribute sets.
	{"otel-filter", "go.opentelemetry.io/otel/sdk/metric@v0.36.0", ".seen", "internal/filter.go", 69, 75},
	// v0.0.2 removes the entries of frequencies that no item has.
	{"gcache", "github.com/bluele/gcache@v0.0.1", ".freqList", "lfu.go", 180, 200},
	// Commit c83b0ea lets a meter be taken off the list of those that tick.
	{"go-metrics", "github.com/rcrowley/go-metrics@v0.0.0-20161128210544-1f30fe9094a5", "arbiter.meters", "meter.go", 30, 45},
	// Commit e2f836b clears the item that Pop takes off the priority queue.
	{"ttlcache", "github.com/ReneKroon/ttlcache/v2@v2.9.0", "priorityQueue.items", "priority_queue.go", 79, 82},
	// Commit 7276af6dd removes a subchannel from its connection's set when its addresses change.
	{"grpc-conns", "google.golang.org/grpc@v1.37.0", ".conns", "balancer_conn_wrappers.go", 208, 223},
	// Commit 081c68843 cancels the health check's context when a connection fails.
	{"grpc-context", "google.golang.org/grpc@v1.46.0", "", "clientconn.go", 1234, 1275},
}
