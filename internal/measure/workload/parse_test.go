package workload

import (
	"flag"
	"fmt"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		"run . -race --out x":                   `[] [.] [-race --out x] ""`,
		"run --out x -race -tags a ./cmd/app y": `[-race -tags=a] [./cmd/app] [y] "x"`,
		"run -out=x a.go b.go c":                `[] [a.go b.go] [c] "x"`,
		"run -- . -v":                           `[] [.] [-v] ""`,
		"test ./a ./b -run X --out x -v":        `[-run=X -v] [./a ./b] [] "x"`,
		"test -json -o t . -mine 3":             `[-json -o=t] [.] [-mine 3] ""`,
		"test . -args --out x":                  `[] [.] [-args --out x] ""`,
		"test . -v pos -short":                  `[-v] [.] [-args pos -short] ""`,
		"test . -mine 3 pos -short --out x":     `[] [.] [-mine 3 -args pos -short] "x"`,
		"test . -mine 3 -short":                 `[-short] [.] [-mine 3] ""`,
		"test -mine=3 pos -short":               `[] [] [-mine=3 -args pos -short] ""`,
		"test -v ./a --out x ./b":               `[-v] [./a ./b] [] "x"`,
		"build -o x ./a ./b":                    `[-o=x] [./a ./b] [] ""`,
		"run -tags":                             "-tags needs a value",
		"run -uot x .":                          "unknown flag -uot; did you mean --out?",
		"run -C nowhere .":                      "-C nowhere: there is no such folder",
	} {
		words := strings.Fields(line)
		own := flag.NewFlagSet(words[0], flag.ContinueOnError)
		out := own.String("out", "", "where to write")
		w, err := Parse(words[0], words[1:], own)
		got := fmt.Sprintf("%v %v %v %q", w.Flags, w.Target, w.Args, *out)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: %s, want %s", line, got, want)
		}
	}
}
