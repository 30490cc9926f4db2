package detect

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"sync"
	"unicode/utf8"

	"gotoll/internal/core/unit"
	"gotoll/internal/input/gclog"
	"gotoll/internal/input/profile"
)

// A lookalike is a kind of file that people bring by mistake.
type lookalike struct {
	pattern string // a regular expression
	message string // what the file is, and what to bring in its place
}

// foreignFiles are known by their first bytes, each of which the pattern sees as one rune. They are not read any further.
var foreignFiles = []lookalike{
	{`\x7fELF|\xcf\xfa\xed\xfe|\xca\xfe\xba\xbe|MZ\x90\x00|\x00asm`,
		"it is an executable, which report never runs; measure it with `gotoll run`"},
	{`\x1f[\x80-\xff?]|go 1\.\d+ trace\x00`,
		"it is a profile or a trace that was saved as text, which spoils it; " +
			"fetch it again with `curl -o FILE`, not through PowerShell's > or a terminal"},
	{`(?:\x00{4}|\x00{8})\x03\x00{3}`, profile.ErrUnnamed.Error()}, // a CPU profile from before Go 1.8
	{`H4sI[\w+/]{16}`, "it is gzip data in base64; decode it with `base64 -d`"},
	{`\xfd7zXZ\x00`, "it is compressed with xz, and gotoll unpacks only gzip and zstd; use `xzcat FILE | gotoll report -`"},
	{`BZh[1-9]1AY`, "it is compressed with bzip2, and gotoll unpacks only gzip and zstd; use `bzcat FILE | gotoll report -`"},
	{`.{257}ustar(?:\x00|  \x00)`, "it is a tar archive; unpack it, and name the files in it"},
	{`\x89PNG|\xff\xd8\xff|GIF8[79]a|%PDF-|<\?xml.{0,400}<svg|<svg`,
		"it is a picture; give gotoll the profile or log that it was drawn from"},
	{`go1\.\d+ heap dump\n`, "it is a heap dump from debug.WriteHeapDump; give gotoll a heap profile, from /debug/pprof/heap"},
	{`PERFILE2`, "it is a recording of Linux perf; give gotoll a CPU profile, from /debug/pprof/profile or -cpuprofile"},
	{`<html>.{0,100}<title>/debug/pprof/</title>`,
		"it is the index page of /debug/pprof; use `gotoll attach URL`, or fetch one of the profiles that it lists"},
	{`(?:404 page not found|Unknown profile|Could not enable (?:CPU profiling|tracing): [^\n]*|` +
		`profile duration exceeds server's WriteTimeout)\s*$`,
		"it is a server's error message, saved in place of a profile; use `gotoll attach URL`, which says what went wrong"},
	{`threadcreate profile: total`, profile.Unusable("a threadcreate profile").Error()},
	{`\{\s*"schema": ?\d+,\s*"kind"`,
		"it is one of gotoll's JSON results, not a recording; keep a recording with `--record FILE.toll`"},
}

const (
	howToTrace = "start the program with GODEBUG=gctrace=1 in its environment and keep its standard error: " +
		"GODEBUG=gctrace=1 ./app 2> gc.log"
	howToProfile = "use `gotoll attach URL` on the process, or give gotoll its /debug/pprof/heap and /debug/pprof/goroutine"
)

// otherTexts are known by something in their first few kilobytes. They are tried only if a text held nothing of use.
var otherTexts = []lookalike{
	{`\[gc[ ,\]]|\[(?:Full )?GC[ (]|GC\(\d+\) `,
		"seems to be a Java GC log, and gotoll reads Go's; for a Go program, " + howToTrace},
	{`ms: (?:Scavenge|Mark-[Cc]ompact|Mark-sweep)`,
		"seems to be a Node.js GC log, and gotoll reads Go's; for a Go program, " + howToTrace},
	{`^package \w+\r?$`, "seems to be Go source; to measure it, use `gotoll run` or `gotoll test`"},
	{`\.go:\d+:\d+: (?:can inline|inlining call|moved to heap|leaking param|.* escapes? to heap)`,
		"seems to be the compiler's -m output, which does not say what is hot; `gotoll run` does, and says why those lines allocate"},
	{`\bname[\s,]+(?:old )?(?:time|alloc|allocs)/op|name \\ \w+/op|\bsec/op\b|/op[\s,]+(?:CI,)?vs base`,
		"seems to be a table from benchstat, whose figures are rounded; " +
			"give gotoll the `go test -bench` output that benchstat was given: `gotoll report --base old.txt new.txt`"},
	{`\d+: \d+ \[\d+: \d+\] @ 0x`,
		"seems to be part of a heap profile; its first line, `heap profile: …`, is needed too, as it gives the sampling rate"},
	{`^# (?:HELP|TYPE) |\bgo_(?:gc_|memstats_|goroutines)|\bprocess_resident_memory`,
		"seems to be Prometheus metrics, but its first 4 MiB lack go_memstats_heap_alloc_bytes and its like; " +
			"give a Go process's `go_` and `process_` lines. Or " + howToProfile},
	{`runtime\.MemStats|\b(?:Heap(?:Alloc|Inuse|Sys)|TotalAlloc)\\?"?\s*[:=]\s*\d`,
		"seems to be part of runtime.MemStats; give all of it, in bytes, as fmt's %+v or encoding/json prints it. Or " + howToProfile},
	{`\.(?:go|s):\d+ \+0x|\bgoroutine \d+ \[`,
		"seems to be part of a goroutine dump, but has no goroutine's first line, such as `goroutine 7 [select]:`; copy the dump whole"},
	{`^ +flat +flat%|^File: .*\nType: `, "seems to be what `go tool pprof` prints; give the profile itself"},
	{`^(?:ok  \t|PASS\r?$|--- (?:PASS|FAIL))`,
		"seems to be `go test` output without benchmark results; add -bench . -benchmem, or use `gotoll test`"},
	{`(?i)\A\s*<(?:!doctype html|html)`,
		"is a web page without GC lines; if it came from /debug/pprof, use `gotoll attach` on that address"},
}

// The patterns are compiled when first needed, which for most commands is never.
var (
	matchForeign = newMatcher(foreignFiles, `(?s)^`)
	matchOther   = newMatcher(otherTexts, `(?m)`)
)

// newMatcher returns a function that gives the message of the first lookalike that matches a text, or "".
func newMatcher(lookalikes []lookalike, prefix string) func(text string) string {
	compiled := sync.OnceValue(func() (all []*regexp.Regexp) {
		for _, l := range lookalikes {
			all = append(all, regexp.MustCompile(prefix+`(?:`+l.pattern+`)`))
		}
		return all
	})
	return func(text string) string {
		for i, pattern := range compiled() {
			if pattern.MatchString(text) {
				return lookalikes[i].message
			}
		}
		return ""
	}
}

// refuseForeign returns the error for a file that is plainly of a kind that gotoll does not read.
func refuseForeign(opening []byte) error {
	runes := make([]rune, len(opening))
	for i, b := range opening {
		runes[i] = rune(b)
	}
	if message := matchForeign(string(runes)); message != "" {
		return errors.New(message)
	}
	return nil
}

// whyUnusable says what a text that held nothing seems to be, and how to get a better one. It follows the file's name.
func whyUnusable(log gclog.FileSummary, cutOff bool, opening []byte) string {
	switch {
	case log.TooOld:
		return "is the gctrace of Go 1.4 or earlier, whose collector stopped the world; " +
			"gotoll reads Go 1.5 on, so build the program with a newer Go"
	case cutOff:
		return "is cut off before its first GC line; copy it again"
	case log.Damaged > 0:
		lines := unit.Counted(float64(log.Damaged), "line")
		if log.Damaged > 100 {
			lines = "many lines" // gclog stops counting in a file that gives nothing
		}
		return "has " + lines + " of gctrace, none of them whole as the runtime prints it; " +
			"copy the lines from `gc N @` to the final `P`, without a pager or a spreadsheet between"
	case len(bytes.TrimSpace(opening)) == 0:
		return "is empty. A profile stays so until the program stops it; a log goes to standard error, so " + howToTrace
	case isBinary(opening):
		return "is not text that gotoll can decode, nor a recording, profile or trace. " +
			"Text must be UTF-8, or UTF-16 with a byte order mark; convert any other, as with `iconv -f UTF-16LE -t UTF-8`"
	}
	return cmp.Or(matchOther(string(opening)), "is text with no GC lines; "+howToTrace)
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
