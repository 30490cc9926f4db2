package main

import (
	"os"
	"path/filepath"

	"gotoll/benchmarks/internal/harness"
)

// A program is a module that others wrote, with about a second of work for it.
type program struct {
	name   string
	module string // path@version
	main   string // its command, or driver for a library
	// input is a shell command, run in the module, that prints the file $IN. $DRIVERS is the folder _drivers.
	input     string
	args      []string // $IN and $GOROOT are expanded
	testFlags string   // that keep its tests short and off the network
	tests     string   // the packages to test with the race detector, if not all
}

// driver is where a library gets the small command that _drivers has for it.
const driver = "./cmd/driver"

// packages prints some megabytes of JSON documents.
const packages = "go list -json std cmd > all.json; cat all.json all.json all.json all.json; rm all.json"

var programs = []program{
	// The edits were written with these seven at hand.
	{
		name: "shfmt", module: "mvdan.cc/sh/v3@v3.15.0", main: "./cmd/shfmt", args: []string{"-ln=bash", "$IN"},
		input:     `for i in $(seq 500); do cat "$GOROOT"/src/*.bash "$GOROOT"/src/syscall/mk*.sh; done`,
		testFlags: "-short",
	}, {
		name: "chroma", module: "github.com/alecthomas/chroma/v2@v2.27.0", main: driver,
		args: []string{"$GOROOT/src/net/http/server.go", "$GOROOT/src/net/http/transport.go"}, testFlags: "-short",
	}, {
		name: "goldmark", module: "github.com/yuin/goldmark@v1.8.8", main: driver, args: []string{"$IN"},
		input: `cat README.md "$GOROOT"/src/cmd/compile/*.md "$GOROOT"/src/runtime/HACKING.md`, testFlags: "-short",
	}, {
		name: "gojq", module: "github.com/itchyny/gojq@v0.12.21", main: "./cmd/gojq", input: "go list -json std cmd",
		args: []string{"-s", `[.. | strings | split("/")[]] | group_by(.) | map({key: .[0], value: length}) | from_entries`, "$IN"},
	}, {
		name: "yaml", module: "gopkg.in/yaml.v3@v3.0.1", main: driver, input: packages, args: []string{"$IN"},
	}, {
		name: "hcl", module: "github.com/hashicorp/hcl/v2@v2.25.0", main: "./cmd/hclfmt", args: []string{"-check", "$IN"},
		input: `for i in $(seq 8000); do printf 'service "s%d" {\n port = 80+%d\n tags = ["a", "b-${var.zone}"]\n` +
			` limits { cpu = max(1, var.n) }\n}\n' $i $i; done`,
	}, {
		name: "html", module: "golang.org/x/net@v0.64.0", main: driver, args: []string{"$GOROOT/doc/go_spec.html"},
		tests: "./html/...",
	},
	// These five were picked afterwards.
	{
		name: "starlark", module: "go.starlark.net@v0.0.0-20260908191801-89a6a09411d5", main: "./cmd/starlark",
		input: `cat "$DRIVERS/work.star"`, args: []string{"$IN"},
	}, {
		name: "lua", module: "github.com/yuin/gopher-lua@v1.1.2", main: "./cmd/glua",
		input: `cat "$DRIVERS/work.lua"`, args: []string{"$IN"},
	}, {
		name: "diff", module: "github.com/sergi/go-diff@v1.4.5", main: driver,
		args: []string{"$GOROOT/src/go/types/expr.go", "$GOROOT/src/cmd/compile/internal/types2/expr.go"},
	}, {
		name: "jsonnet", module: "github.com/google/go-jsonnet@v0.22.0", main: "./cmd/jsonnet",
		input: `cat "$DRIVERS/work.jsonnet"`, args: []string{"$IN"},
	}, {
		name: "toml", module: "github.com/BurntSushi/toml@v1.6.0", main: driver, input: packages, args: []string{"$IN"},
	},
}

// path names a file or folder of the program's.
func (p program) path(name string) string { return filepath.Join(*keep, p.name, name) }

func (p program) arguments() (args []string) {
	os.Setenv("IN", p.path("input"))
	for _, arg := range p.args {
		args = append(args, os.ExpandEnv(arg))
	}
	return args
}

// prepare makes the original copy of the module, and its input.
func (p program) prepare() {
	dir := p.path(original)
	harness.CopyModule(p.module, dir)
	if p.main == driver {
		source, err := os.ReadFile(filepath.Join(os.Getenv("DRIVERS"), p.name+".go"))
		harness.Check(err)
		harness.Check(os.MkdirAll(filepath.Join(dir, driver), 0o777))
		harness.Check(os.WriteFile(filepath.Join(dir, driver, "main.go"), source, 0o666))
	}
	harness.Run(dir, "go", "list", "-mod=mod", "-deps", "-test", "./...") // completes go.sum
	harness.Run(dir, "sh", "-c", `sh -ec "$0" > "$1"`, p.input, p.path("input"))
}
