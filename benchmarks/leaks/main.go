// Leaks gives gotoll the code that maintainers had just before they fixed a memory leak. It runs a small program
// that uses the module as the leak's report did, and prints whether the first finding names the holder or the line that they changed.
//
//	go run ./benchmarks/leaks [-keep DIR] [CASE…]
package main

import (
	"cmp"
	"embed"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/core/report"
)

var keep = flag.String("keep", "", "keep the modules and gotoll's results in this absolute `folder`")

// drivers has a program for each leak, which is built as a command of the leaking module.
//
//go:embed testdata
var drivers embed.FS

func main() {
	flag.Parse()
	dir, gotoll := harness.Start()
	defer os.RemoveAll(dir)
	for _, l := range leaks {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), l.name) {
			continue
		}
		module := l.checkout(filepath.Join(cmp.Or(*keep, dir), l.name))
		out := filepath.Join(module, "report.json")
		harness.Run(module, gotoll, "run", "--heap", "--out", out, "./leak")
		var r report.Report
		harness.ReadJSON(out, &r)
		fmt.Printf("%-13s %s\n", l.name, l.judge(r.Subjects[0].Findings))
	}
}

// siblings matches the lines of a go.mod that lead to other folders of its repository.
var siblings = regexp.MustCompile(`(?m)^.*=> \..*$`)

// checkout makes a copy of the module, with the driver as its package ./leak.
func (l leak) checkout(dir string) string {
	harness.CopyModule(l.module, dir)
	goMod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil { // it is older than modules
		path, _, _ := strings.Cut(l.module, "@")
		goMod = []byte("module " + path + "\n")
	}
	harness.Check(os.WriteFile(filepath.Join(dir, "go.mod"), siblings.ReplaceAll(goMod, nil), 0o644))
	driver, err := drivers.ReadFile("testdata/" + l.name + ".go")
	harness.Check(err)
	harness.Check(os.Mkdir(filepath.Join(dir, "leak"), 0o755))
	harness.Check(os.WriteFile(filepath.Join(dir, "leak", "main.go"), driver, 0o644))
	harness.Run(dir, "go", "list", "-mod=mod", "-deps", "./leak") // completes go.sum
	return dir
}

func (l leak) judge(findings []report.Finding) string {
	if len(findings) == 0 {
		return "MISS: no finding"
	}
	f := findings[0]
	at := cmp.Or(f.ChangeAt, f.At, new(report.Location))
	verdict := "MISS"
	namesHolder := l.holder != "" && strings.Contains(f.Holder, l.holder)
	switch namesLine := at.File == l.file && l.first <= at.Line && at.Line <= l.last; {
	case namesHolder && namesLine:
		verdict = "holder and line"
	case namesHolder:
		verdict = "holder"
	case namesLine:
		verdict = "line"
	}
	return fmt.Sprintf("%s: %s at %s, %s, %s", verdict, f.Remedy, at.Position(), f.Holder, f.Cost)
}
