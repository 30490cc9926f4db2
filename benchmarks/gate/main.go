// Gate holds `prove --counts` to its promise on real libraries: a commit passes against itself, on a busy machine
// too, and one more allocation in any one benchmark fails at its line.
//
//	go run ./benchmarks/gate [-gates 40] [MODULE@VERSION…]
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/core/report"
)

var gates = flag.Int("gates", 40, "of a commit against itself; every second one is on a busy machine")

// A library is a committed copy of a module.
type library struct{ gotoll, dir string }

func (l library) gate(pattern string) (p report.Proof) {
	out, _ := harness.Run(l.dir, l.gotoll, "prove", "--counts", "--format", "json", "--base", "HEAD", "test", "-bench", pattern, "./...")
	harness.Check(json.Unmarshal(out, &p))
	return p
}

func main() {
	flag.Parse()
	dir, gotoll := harness.Start()
	defer os.RemoveAll(dir)
	modules := flag.Args()
	if len(modules) == 0 {
		modules = []string{"github.com/go-chi/chi/v5@v5.5.0", "github.com/PuerkitoBio/goquery@v1.14.0"}
	}
	for _, module := range modules {
		l := library{gotoll, filepath.Join(dir, "library")}
		harness.CopyModule(module, l.dir)
		harness.Run(l.dir, "sh", "-c", "git init -q && git add . && git -c user.name=gate -c user.email=gate@example.com commit -qm base")
		fmt.Printf("%s, %d benchmarks\n", module, len(l.gate(".").Counts))
		l.againstItself()
		l.withOneMore()
	}
}

func (l library) againstItself() {
	verdicts, seconds := map[report.ProofVerdict]int{}, [2][]float64{}
	for i := range *gates {
		var done atomic.Bool
		for range i % 2 * 2 * runtime.NumCPU() {
			go func() {
				for runtime.LockOSThread(); !done.Load(); {
				}
			}()
		}
		began := time.Now()
		verdicts[l.gate(".").Verdict]++
		seconds[i%2] = append(seconds[i%2], time.Since(began).Seconds())
		done.Store(true)
	}
	fmt.Printf("  against itself: %v; seconds: %s, and when busy %s\n", verdicts, harness.Median(seconds[0]), harness.Median(seconds[1]))
}

// A loop is the one that a benchmark function times.
type loop struct {
	benchmark string
	body      token.Position // of its opening brace
}

var timedHeader = regexp.MustCompile(`\.N\b|\.Loop\(\)|\.Next\(\) *$`)

// timedLoops returns the first of each benchmark function that has one.
func timedLoops(path string, text []byte) (loops []loop) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, text, 0)
	harness.Check(err)
	for _, decl := range file.Decls {
		f, isFunc := decl.(*ast.FuncDecl)
		if !isFunc || !strings.HasPrefix(f.Name.Name, "Benchmark") {
			continue
		}
		for node := range ast.Preorder(f) {
			var body *ast.BlockStmt
			switch n := node.(type) {
			case *ast.ForStmt:
				body = n.Body
			case *ast.RangeStmt:
				body = n.Body
			}
			if body != nil && timedHeader.Match(text[files.Position(node.Pos()).Offset:files.Position(body.Lbrace).Offset]) {
				loops = append(loops, loop{f.Name.Name, files.Position(body.Lbrace)})
				break
			}
		}
	}
	return loops
}

func (l library) withOneMore() {
	var tried int
	var missed []string
	harness.Check(filepath.WalkDir(l.dir, func(path string, _ fs.DirEntry, err error) error {
		if !strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := os.ReadFile(path)
		for _, loop := range timedLoops(path, text) {
			at := loop.body.Offset + 1
			edited := slices.Concat(text[:at], []byte("\noneMore = new(int64)\n"), text[at:], []byte("\nvar oneMore *int64\n"))
			harness.Check(os.WriteFile(path, edited, 0o666))
			p := l.gate("^" + loop.benchmark + "$")
			isThere := func(c report.Counted) bool {
				return c.Verdict == report.Worse && c.Cause() != nil && c.Cause().At().Line == loop.body.Line+1
			}
			if tried++; p.Verdict != report.Worse || !slices.ContainsFunc(p.Counts, isThere) {
				missed = append(missed, loop.benchmark)
			}
			harness.Check(os.WriteFile(path, text, 0o666))
		}
		return err
	}))
	fmt.Printf("  one more allocation fails at its line in %d of %d benchmark functions %v\n", tried-len(missed), tried, missed)
}
