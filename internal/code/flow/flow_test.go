package flow_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// Each test gives the body of a function, in which /*here*/ stands directly before the node in question.
const prelude = `package p

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

type inner struct{ name string }

type query struct {
	term string
	rows []string
	*inner
}

type matcher struct{ *regexp.Regexp }

type level int

var global string

func use(...any) {}

var _, _, _ = bytes.Clone, fmt.Sprint, strings.Clone

func f(s string, n int, xs []string, m map[string]string, q, r *query, ch chan int) (result string) {
`

// imported is loaded once, as that takes longer than all the tests.
var imported = sync.OnceValues(func() ([]*packages.Package, error) {
	return packages.Load(&packages.Config{Mode: packages.NeedTypes}, "bytes", "fmt", "regexp", "strings")
})

type importer struct{}

func (importer) Import(path string) (*types.Package, error) {
	pkgs, err := imported()
	for _, pkg := range pkgs {
		if pkg.ID == path {
			return pkg.Types, nil
		}
	}
	return nil, fmt.Errorf("%s was not loaded: %v", path, err)
}

// check type-checks a function body, and returns the outermost N at its mark.
func check[N ast.Node](t *testing.T, goVersion, body string) (*flow.Code, flow.Cursor, N) {
	t.Helper()
	const mark = "/*here*/"
	source := prelude + body + "\nreturn\n}\n"
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	info := &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		FileVersions: map[*ast.File]string{},
	}
	config := types.Config{Importer: importer{}, GoVersion: goVersion}
	pkg, err := config.Check("p", fset, []*ast.File{file}, info)
	if err != nil {
		t.Fatalf("%s: %v", body, err)
	}
	root := inspector.New([]*ast.File{file}).Root()
	code := &flow.Code{Fset: fset, Types: pkg, Info: info, Sizes: types.SizesFor("gc", "amd64"), Root: root}
	for cur, n := range flow.All[N](root) {
		if n.Pos() == file.FileStart+token.Pos(strings.Index(source, mark)+len(mark)) {
			return code, cur, n
		}
	}
	t.Fatalf("%s: nothing is marked", body)
	panic("unreachable")
}

// expect holds each body's answer to the one that is wanted.
func expect[N ast.Node, A comparable](t *testing.T, wants map[string]A, answer func(*flow.Code, flow.Cursor, N) A) {
	t.Helper()
	for body, want := range wants {
		if got := answer(check[N](t, "go1.26", body)); got != want {
			t.Errorf("%s\n\tgot %+v, want %+v", body, got, want)
		}
	}
}

func TestInvariance(t *testing.T) {
	const same, unsure, varies = "same", "unsure", "varies"
	expect(t, map[string]string{
		`for range xs { use(/*here*/strings.ToLower(s)) }`:                                 same,
		`for range xs { result = /*here*/q.term }`:                                         same,
		`var b strings.Builder; for range xs { fmt.Fprint(&b, /*here*/q.term) }`:           same,
		`for i := range xs { xs[i] = ""; n = /*here*/len(xs) }`:                            same,
		`for _, x := range xs { use(/*here*/x) }`:                                          varies,
		`for range xs { use(/*here*/s); s += "x" }`:                                        varies,
		`for range xs { result = /*here*/q.term; q.term = "" }`:                            varies,
		`for range xs { result = /*here*/q.name; q.inner = nil }`:                          varies,
		`for range xs { result = /*here*/m[""]; delete(m, s) }`:                            varies,
		`for i := range xs { xs[i] = /*here*/strings.Join(xs, "") }`:                       varies,
		`for range xs { n = /*here*/len(ch) }`:                                             varies,
		`for range xs { use(/*here*/global) }`:                                             unsure,
		`for range xs { r.term = /*here*/q.term }`:                                         unsure,
		`for range xs { <-ch; result = /*here*/q.term }`:                                   unsure,
		`p := &s; for range xs { *p = /*here*/s + "x" }`:                                   unsure,
		`set := func() { s = "" }; for range xs { set(); result = /*here*/s }`:             unsure,
		`go func() { for range ch { use(/*here*/result) } }(); if n > 0 { return "x" }`:    unsure,
		`var b strings.Builder; for range xs { fmt.Fprint(&b, level(n), /*here*/global) }`: unsure,
	}, func(c *flow.Code, cur flow.Cursor, e ast.Expr) string {
		loop, _ := flow.Loop(cur)
		change := c.Invariance(e, loop)
		switch {
		case change.None():
			return same
		case change.Varies:
			return varies
		}
		return unsure
	})
}

func TestFixed(t *testing.T) {
	expect(t, map[string]bool{
		`s = "x"; use(/*here*/s)`:                                  true,
		`for _, x := range xs { use(/*here*/x) }`:                  true,
		`use(/*here*/result)`:                                      true,
		`use(/*here*/s); s = "x"`:                                  false,
		`use(&s, /*here*/s)`:                                       false,
		`use(/*here*/global)`:                                      false,
		`for range xs { s = "x"; use(/*here*/s) }`:                 false,
		`for i := 0; i < n; i++ { use(/*here*/i) }`:                false,
		`use(func() { s = "x" }); use(/*here*/s)`:                  false,
		`use(/*here*/result); if n > 0 { return "x" }`:             false,
		`again: s += "x"; use(/*here*/s); if n > 0 { goto again }`: false,
	}, func(c *flow.Code, cur flow.Cursor, id *ast.Ident) bool { return c.Fixed(c.Var(id), cur) })

	c, cur, id := check[*ast.Ident](t, "go1.21", `for _, x := range xs { use(/*here*/x) }`)
	if c.Fixed(c.Var(id), cur) {
		t.Error("before Go 1.22, a range variable counts as fixed")
	}
}

func TestBoundOf(t *testing.T) {
	expect(t, map[string]string{
		`/*here*/for range xs {}`:                      "len(xs)",
		`/*here*/for range n {}`:                       "n",
		`/*here*/for i := 1; i < len(xs)-1; i++ {}`:    "len(xs)-2",
		`/*here*/for i := 0; i <= n; i++ {}`:           "n+1",
		`/*here*/for i := len(xs) - 1; i >= 0; i-- {}`: "len(xs)",
		`/*here*/for range ch {}`:                      "",
		`/*here*/for i := 0; i < n; i += 2 {}`:         "",
		`/*here*/for i := 0; i < n; i++ { i-- }`:       "",
		`/*here*/for i := 0; i < n; i++ { n++ }`:       "",
		`/*here*/for i := n; i < len(xs); i++ {}`:      "",
	}, func(c *flow.Code, loop flow.Cursor, _ ast.Stmt) string {
		if bound, ok := c.BoundOf(loop); ok {
			return bound.Spell(c.Text(bound.Of))
		}
		return ""
	})
}

func TestTrips(t *testing.T) {
	type trips struct{ everyTrip, canLeave bool }
	expect(t, map[string]trips{
		`for range xs { /*here*/n++; continue }`:                     {everyTrip: true},
		`for range xs { switch { default: break }; /*here*/n++ }`:    {everyTrip: true},
		`for range xs { use(func() { return }); /*here*/n++ }`:       {everyTrip: true},
		`for range xs { /*here*/n++; panic(n) }`:                     {everyTrip: true, canLeave: true},
		`for range xs { if n > 0 { /*here*/n++ } }`:                  {},
		`for range xs { switch { default: continue }; /*here*/n++ }`: {},
		`out: for { for range xs { continue out; /*here*/n++ } }`:    {canLeave: true},
	}, func(c *flow.Code, cur flow.Cursor, _ ast.Stmt) trips {
		loop, _ := flow.Loop(cur)
		return trips{c.EveryTrip(loop, cur), c.CanLeave(loop)}
	})
}

func TestElementOf(t *testing.T) {
	expect(t, map[string]string{
		`for _, x := range q.rows { use(/*here*/x) }`:            "q.rows",
		`for i := range xs { x := xs[i]; use(/*here*/x) }`:       "xs",
		`for key := range m { use(/*here*/key) }`:                "m",
		`for i := range xs { use(/*here*/i) }`:                   "",
		`for _, x := range strings.Fields(s) { use(/*here*/x) }`: "",
	}, func(c *flow.Code, cur flow.Cursor, e ast.Expr) string {
		if data := c.ElementOf(e, cur); data != nil {
			return c.Text(data)
		}
		return ""
	})
}

func TestPurity(t *testing.T) {
	expect(t, map[string]flow.Purity{
		`use(/*here*/len(xs))`:                 {Pure: true},
		`use(/*here*/[]byte(s))`:               {Pure: true, Allocates: true},
		`use(/*here*/fmt.Sprint(n))`:           {Pure: true, Allocates: true},
		`use(/*here*/[2]string(xs))`:           {Pure: true, Panics: true},
		`use(/*here*/strings.Repeat(s, n))`:    {Pure: true, Allocates: true, Panics: true, Expands: true},
		`use(/*here*/fmt.Sprint(level(n)))`:    {},
		`use(/*here*/matcher{}.FindString(s))`: {},
		`use(/*here*/strings.Map(nil, s))`:     {},
	}, func(c *flow.Code, _ flow.Cursor, call *ast.CallExpr) flow.Purity { return c.PurityOf(call) })
}

func TestRisk(t *testing.T) {
	expect(t, map[string]flow.Risk{
		`use(/*here*/n/2 + len(xs[:0]))`:                   flow.NoRisk,
		`use(/*here*/regexp.MustCompile("a+"))`:            flow.NoRisk,
		`use(q.rows); use(/*here*/q.term)`:                 flow.NoRisk,
		`for range q.rows { use(/*here*/q.term) }`:         flow.NoRisk,
		`use(/*here*/q.term)`:                              flow.NilPointer,
		`use(q.rows); use(/*here*/q.name)`:                 flow.NilPointer,
		`use(q.rows); q = r; use(/*here*/q.term)`:          flow.NilPointer,
		`use(n > 0 && q.rows != nil); use(/*here*/q.term)`: flow.NilPointer,
		`use(/*here*/1 / n)`:                               flow.AnyRisk,
		`use(/*here*/xs[n])`:                               flow.AnyRisk,
		`use(/*here*/<-ch)`:                                flow.AnyRisk,
		`use(/*here*/any(xs) == any(xs))`:                  flow.AnyRisk,
		`use(/*here*/regexp.MustCompile("("))`:             flow.AnyRisk,
	}, func(c *flow.Code, cur flow.Cursor, e ast.Expr) flow.Risk { return c.RiskOf(e, flow.Statement(cur)) })
}

func TestGrowth(t *testing.T) {
	type growth struct {
		container string
		kind      model.ContainerKind
		presized  bool
	}
	expect(t, map[string]growth{
		`xs = /*here*/append(xs, s)`:                                 {"xs", model.ContainerSlice, false},
		`xs = xs[:0]; xs = /*here*/append(xs, s)`:                    {"xs", model.ContainerSlice, true},
		`m = make(map[string]string, n); /*here*/m[s] = s`:           {"m", model.ContainerMap, true},
		`/*here*/s = s + "x"`:                                        {"s", model.ContainerString, false},
		`var b bytes.Buffer; /*here*/fmt.Fprint(&b, n)`:              {"b", model.ContainerBuffer, false},
		`var b strings.Builder; b.Grow(n); /*here*/b.WriteString(s)`: {"b", model.ContainerBuilder, true},
		`/*here*/s = "x" + s`:                                        {},
		`use(/*here*/m[s])`:                                          {},
	}, func(c *flow.Code, at flow.Cursor, _ ast.Node) growth {
		for cur := range at.Preorder() {
			if g, ok := c.GrowthAt(cur); ok {
				return growth{c.Text(g.Container), g.Kind, c.Presized(g)}
			}
		}
		return growth{}
	})
}

func TestCalleeIsSpelledAsInStackTraces(t *testing.T) {
	expect(t, map[string]string{
		`/*here*/use()`:                      "p.use",
		`/*here*/new(bytes.Buffer).Reset()`:  "bytes.(*Buffer).Reset",
		`/*here*/fmt.Stringer(nil).String()`: "",
	}, func(c *flow.Code, _ flow.Cursor, call *ast.CallExpr) string { return c.Callee(call) })
}
