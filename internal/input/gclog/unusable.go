package gclog

import (
	"bytes"
	"fmt"
	"regexp"
	"unicode/utf8"

	"gotoll/internal/core/unit"
)

const howToTrace = "start the program with GODEBUG=gctrace=1 in its environment and keep its standard error: GODEBUG=gctrace=1 ./app 2> gc.log"

// Texts that people mistake for a Go program's GC log.
var lookalikes = []struct {
	sign *regexp.Regexp
	says string
}{
	{regexp.MustCompile(`\[gc[ ,\]]|\[(?:Full )?GC[ (]|GC\(\d+\) `), "seems to be a Java GC log, and gotoll reads Go's; for a Go program, " + howToTrace},
	{regexp.MustCompile(`ms: (?:Scavenge|Mark-[Cc]ompact|Mark-sweep)`), "seems to be a Node.js GC log, and gotoll reads Go's; for a Go program, " + howToTrace},
	{regexp.MustCompile(`(?m)^package \w+\r?$`), "seems to be Go source; to measure it, use `gotoll run` or `gotoll test`"},
	{regexp.MustCompile(`\.go:\d+:\d+: (?:can inline|inlining call|moved to heap|leaking param|.* escapes? to heap)`),
		"seems to be the compiler's -m output, which does not say what is hot; `gotoll run` does, and says why those lines allocate"},
	{regexp.MustCompile(`(?m)^(?:# (?:HELP|TYPE) |go_(?:gc|memstats)_)`), "seems to be Prometheus metrics, which give no cycles; " + howToTrace},
	{regexp.MustCompile(`(?m)^ +flat +flat%|^File: .*\nType: `), "seems to be what `go tool pprof` prints; give the profile itself"},
	{regexp.MustCompile(`(?m)^(?:ok  \t|PASS\r?$|--- (?:PASS|FAIL))`), "seems to be `go test` output without benchmark results; add -bench . -benchmem, or use `gotoll test`"},
	{regexp.MustCompile(`(?i)^\s*<(?:!doctype html|html)`), "is a web page without GC lines; if it came from /debug/pprof, use `gotoll attach` on that address"},
}

// whyUnusable says what a file without records seems to be, and how to get a better one.
func whyUnusable(f fileSummary, ancient bool, opening []byte) error {
	switch {
	case ancient:
		return fmt.Errorf("%s is the gctrace of Go 1.4 or earlier, whose collector stopped the world; gotoll reads Go 1.5 on, so build the program with a newer Go", f.name)
	case f.cutOff:
		return fmt.Errorf("%s is cut off before its first GC line; copy it again", f.name)
	case f.damaged > 0:
		return fmt.Errorf("%s has %s of gctrace, none of them whole as the runtime prints it; copy the lines from `gc N @` to the final `P`, "+
			"without a pager or a spreadsheet between", f.name, unit.Counted(float64(f.damaged), "line"))
	case len(bytes.Trim(opening, " \t\r\n\ufeff")) == 0:
		return fmt.Errorf("%s is empty. A profile stays so until the program stops it; a log goes to standard error, so %s", f.name, howToTrace)
	case isBinary(opening):
		return fmt.Errorf("%s is not text, nor a recording, profile or trace that gotoll knows; for a GC log, %s", f.name, howToTrace)
	}
	for _, l := range lookalikes {
		if l.sign.Match(opening) {
			return fmt.Errorf("%s %s", f.name, l.says)
		}
	}
	return fmt.Errorf("%s is text with no GC lines; %s", f.name, howToTrace)
}

// isBinary reports whether a tenth of some bytes could not be in text.
func isBinary(data []byte) bool {
	odd := 0
	for _, r := range string(data) {
		if r == utf8.RuneError || r < '\t' {
			odd++
		}
	}
	return odd > len(data)/10
}
