package main

// An optimisation is a commit in which a module's maintainers cut the allocations of a benchmark.
type optimisation struct {
	name         string
	module       string // path@version, from just before the commit
	pkg          string // that has the benchmark
	benchmark    string
	objectsAfter float64 // for each operation, with the commit
	changed      []lines
	obsolete     string // a test file that today's Go does not compile
	testFlags    string // that keep the module's tests short and off the network
}

// lines are those of a file from first to last.
type lines struct {
	file        string
	first, last int
}

var optimisations = []optimisation{{
	// Commit 005d8de006c6: copy the parameter inside the error branch, so that callers keep it on their stacks.
	name: "promclient-escape", module: "github.com/prometheus/client_golang@v1.17.0",
	pkg: "./prometheus", benchmark: "BenchmarkCounter/With_Label_Values$", objectsAfter: 0,
	testFlags: "-short",
	changed:   []lines{{"prometheus/labels.go", 168, 172}},
	obsolete:  "prometheus/go_collector_latest_test.go",
}, {
	// Commit a09a1d34cbc7: take a map that dies in its callers from a pool.
	name: "promclient-pool", module: "github.com/prometheus/client_golang@v1.15.1",
	pkg: "./prometheus", benchmark: "BenchmarkCounterWithPreparedMappedLabels", objectsAfter: 3,
	testFlags: "-short",
	changed:   []lines{{"prometheus/vec.go", 650, 656}},
	obsolete:  "prometheus/go_collector_latest_test.go",
}, {
	// Commit 5c94d8602907: build strings with strings.Builder.
	name: "gotoml-builder", module: "github.com/pelletier/go-toml@v1.8.0",
	pkg: ".", benchmark: "BenchmarkParseToml", objectsAfter: 1884,
	changed: []lines{{"lexer.go", 441, 537}, {"lexer.go", 309, 361}, {"lexer.go", 386, 407}},
}, {
	// Commit 9e5a51aed1e8: count the elements first, then grow the slice once.
	name: "pprof-presize", module: "github.com/google/pprof@v0.0.0-20250919162441-8b542baf5bcf",
	pkg: "./profile", benchmark: "BenchmarkParse$", objectsAfter: 175838,
	changed: []lines{{"profile/proto.go", 319, 328}, {"profile/proto.go", 289, 297}},
}, {
	// Commit efb8d7ab942d: convert the bytes to a string once, and slice that.
	name: "xnet-dns-conv", module: "golang.org/x/net@v0.14.0",
	pkg: "./dns/dnsmessage", benchmark: "BenchmarkPack$", objectsAfter: 13,
	changed: []lines{{"dns/dnsmessage/message.go", 1987, 1996}},
}, {
	// Commit 0ad5a398301d: keep the child iterators in their parent, by value.
	name: "roaring-iter", module: "github.com/RoaringBitmap/roaring@v0.9.4",
	pkg: ".", benchmark: "BenchmarkSparseIterateRoaring", objectsAfter: 1,
	testFlags: "-short",
	changed:   []lines{{"roaring.go", 230, 230}},
}, {
	// Commit e8266c1cb875: read into a small array field.
	name: "roaring-scratch", module: "github.com/RoaringBitmap/roaring@v1.3.0",
	pkg: ".", benchmark: "BenchmarkUnserializeReadFrom/ReadFrom-6500000$", objectsAfter: 207,
	testFlags: "-short",
	changed:   []lines{{"internal/byte_input.go", 141, 141}, {"internal/byte_input.go", 130, 130}},
}, {
	// Commit e6246c22eb04: capture one struct in place of two variables.
	name: "grpc-closure", module: "google.golang.org/grpc@v1.41.1",
	pkg: ".", benchmark: "BenchmarkChainUnaryInterceptor/3$", objectsAfter: 2,
	testFlags: "-run Test/(Chain|Interceptor)",
	changed:   []lines{{"server.go", 1109, 1111}},
}}
