package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gotoll/benchmarks/internal/harness"
)

// A program is one that others wrote, with some work for it. In its commands,
// $NAME is a variable that prepare has set.
type program struct {
	name    string
	module  string // path@version, or "" for the commands of the Go distribution
	prepare func()
	run     []string // what follows `gotoll run`
	makes   string   // a file that it writes
	test    []string // what follows `go test`
	// fixTests are the flags that keep the tests of an edit within a few minutes, and off the network.
	fixTests string
}

const port = "8493"

var programs = []program{{
	name: "compile", makes: "$IN/types.o", prepare: listCompilerInput,
	run:  words("-pgo=off ./compile -p go/types -std -importcfg $IN/importcfg -o $IN/types.o @$IN/files"),
	test: words("-short ./compile/internal/syntax ./compile/internal/abt"), fixTests: "-short",
}, {
	name: "gofmt",
	run:  words("./gofmt -l $GOROOT/src/net"),
	test: words("-short ./gofmt"),
}, {
	name: "esbuild", makes: "$IN/js/swagger-ui-bundle.js.map", module: "github.com/evanw/esbuild@v0.28.2",
	prepare: func() {
		os.Setenv("SWAGGER", filepath.Join(harness.Download("github.com/swaggo/files/v2@v2.0.2"), "dist"))
	},
	run:  words("./cmd/esbuild --minify --sourcemap --log-level=error --outdir=$IN/js $SWAGGER/swagger-ui-bundle.js $SWAGGER/swagger-ui-es-bundle.js"),
	test: words("./internal/js_parser ./internal/css_parser"),
}, {
	name: "gojq", module: "github.com/itchyny/gojq@v0.12.20",
	prepare: func() { writeInput("packages.json", harness.Output(".", "go", "list", "-json", "std", "cmd")) },
	run:     []string{"./cmd/gojq", "-s", `[.. | strings | split("/")[]] | group_by(.) | map({key: .[0], value: length}) | from_entries`, "$IN/packages.json"},
	test:    words(". ./cli"),
}, {
	name: "bbolt", makes: "$IN/output.db", module: "go.etcd.io/bbolt@v1.5.0", prepare: fillDatabase,
	run:  words("-exec $IN/afresh ./cmd/bbolt compact --no-sync -o $IN/output.db $IN/bolt.db"),
	test: words("-short ./internal/freelist ./internal/common"), fixTests: "-short -run Cursor|Node|Compact",
}, {
	name: "migrate", makes: "$IN/output.db", module: "github.com/golang-migrate/migrate/v4@v4.20.1", prepare: writeMigrations,
	run:  words("-exec $IN/afresh -tags=sqlite3 ./cmd/migrate -path $IN/migrations -database sqlite3://$IN/output.db?_sync=off&_journal=memory up"),
	test: words("./database/sqlite3"), fixTests: "-short",
}, {
	name: "grpc", module: "google.golang.org/grpc@v1.85.0",
	run:  append([]string{"--load", ":" + port, "--load-cmd", "$FIELD -grpc 127.0.0.1:" + port}, words(fmt.Sprint("--requests ", grpcCalls, " ./interop/server -port ", port))...),
	test: words("./mem ./metadata ./encoding/proto"), fixTests: "-run Test/(Server|Unary|Stop|Graceful)",
}, {
	name: "caddy", module: "github.com/caddyserver/caddy/v2@v2.11.9", prepare: writeSite,
	run:  words("--load http://127.0.0.1:" + port + "/ --requests 2000 ./cmd/caddy run --config $IN/Caddyfile"),
	test: words("./caddyconfig/caddyfile"),
}}

// servers are measured only for their tails, and only if they are named.
var servers = []program{{
	name: "pushgateway", module: "github.com/prometheus/pushgateway@v1.11.5", prepare: writePushes,
	run: words("--load :" + port + " --targets $IN/pushes --requests 2000 . --log.level=error --web.listen-address=127.0.0.1:" + port),
}}

// writePushes has forty jobs push fifty series each, and a scrape after every tenth.
func writePushes() {
	var series, targets strings.Builder
	for i := range 50 {
		fmt.Fprintf(&series, "rows_total{table=\"t%d\"} %d\n", i, i)
	}
	writeInput("series", strings.TrimSpace(series.String()))
	for i := range 40 {
		fmt.Fprintf(&targets, "PUT http://localhost:%s/metrics/job/batch%d\n@%s\n\n", port, i, os.ExpandEnv("$IN/series"))
		if i%10 == 0 {
			fmt.Fprintf(&targets, "GET http://localhost:%s/metrics\n\n", port)
		}
	}
	writeInput("pushes", targets.String())
}

func words(command string) []string { return strings.Fields(command) }

// folder returns the program's module. One from the proxy is copied, to be the main module as it is for its authors.
func (p program) folder() string {
	if p.module == "" {
		return os.ExpandEnv("$GOROOT/src/cmd")
	}
	dir := filepath.Join(*keep, p.name)
	if !exists(dir) {
		harness.CopyModule(p.module, dir)
	}
	return dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func writeInput(name, text string) {
	path := filepath.Join(os.Getenv("IN"), name)
	harness.Check(os.MkdirAll(filepath.Dir(path), 0o777))
	harness.Check(os.WriteFile(path, []byte(text+"\n"), 0o777))
}

func listCompilerInput() {
	writeInput("importcfg", harness.Output(".", "go", "list", "-export", "-deps", "-f", "{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}", "go/types"))
	writeInput("files", harness.Output(".", "go", "list", "-f", "{{range .GoFiles}}{{$.Dir}}/{{.}}\n{{end}}", "go/types"))
}

func fillDatabase() {
	if db := os.ExpandEnv("$IN/bolt.db"); !exists(db) {
		harness.Run(filepath.Join(*keep, "bbolt"), words("go run ./cmd/bbolt bench --work --no-sync --count 1000000 --batch-size 10000 --path "+db)...)
	}
}

func writeMigrations() {
	for i := range 1500 {
		statement := fmt.Sprintf("INSERT INTO items (name) VALUES ('item %d'); UPDATE items SET seen = seen + 1 WHERE id %% 50 = %d;", i, i%50)
		if i == 0 {
			statement = "CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT, seen INTEGER DEFAULT 0);"
		}
		writeInput(fmt.Sprintf("migrations/%04d_step.up.sql", i+1), statement)
	}
}

// writeSite makes a proxy with an access log, in front of a page that is made from a template. Caddy serves both.
func writeSite() {
	os.Setenv("XDG_DATA_HOME", os.ExpandEnv("$IN/caddy")) // where it keeps its state
	writeInput("site/index.html", `<h1>{{.Req.URL.Path}}</h1>{{markdown "A *small* page, with [a link](/other) and some `+"`code`"+`."}}`)
	writeInput("Caddyfile", os.ExpandEnv(`{
	admin off
	persist_config off
	grace_period 50ms
	default_bind 127.0.0.1
}
http://:`+port+` {
	log {
		output file $IN/access.log
	}
	reverse_proxy 127.0.0.1:8494
}
http://:8494 {
	root $IN/site
	templates
	file_server
}`))
}
