package detect

import (
	"errors"
	"regexp"
	"sync"

	"gotoll/internal/input/profile"
)

// A lookalike is a kind of file that people bring by mistake.
type lookalike struct {
	start string // a regular expression for the file's first bytes, each as one rune
	err   error
}

var lookalikes = []lookalike{
	{`\x7fELF|\xcf\xfa\xed\xfe|\xca\xfe\xba\xbe|MZ\x90\x00|\x00asm`, errors.New("it is an executable, which report never runs; measure it with `gotoll run`")},
	{`\x1f\xef\xbf\xbd|\x1f\?\x08|(?:\xff\xfe|\xef\xbb\xbf)\x1f|\xff\xfeg\x00o\x00 \x001\x00\.\x00.{4} \x00t\x00r\x00a\x00c\x00e`,
		errors.New("it is a profile or a trace that was saved as text, which spoils it; fetch it again with `curl -o FILE`, not through PowerShell's > or a terminal")},
	{`H4sI[\w+/]{16}`, errors.New("it is gzip data in base64; decode it with `base64 -d`")},
	{`\xfd7zXZ\x00`, errors.New("it is compressed with xz, and gotoll unpacks only gzip and zstd; use `xzcat FILE | gotoll report -`")},
	{`BZh[1-9]1AY`, errors.New("it is compressed with bzip2, and gotoll unpacks only gzip and zstd; use `bzcat FILE | gotoll report -`")},
	{`.{257}ustar(?:\x00|  \x00)`, errors.New("it is a tar archive; unpack it, and name the files in it")},
	{`\x89PNG|\xff\xd8\xff|GIF8[79]a|%PDF-|<\?xml.{0,400}<svg|<svg`, errors.New("it is a picture; give gotoll the profile or log that it was drawn from")},
	{`go1\.\d+ heap dump\n`, errors.New("it is a heap dump from debug.WriteHeapDump; give gotoll a heap profile, from /debug/pprof/heap")},
	{`PERFILE2`, errors.New("it is a recording of Linux perf; give gotoll a CPU profile, from /debug/pprof/profile or -cpuprofile")},
	{`<html>.{0,100}<title>/debug/pprof/</title>`, errors.New("it is the index page of /debug/pprof; use `gotoll attach URL`, or fetch one of the profiles that it lists")},
	{`(?:404 page not found|Unknown profile|Could not enable (?:CPU profiling|tracing): [^\n]*|profile duration exceeds server's WriteTimeout)\s*$`,
		errors.New("it is a server's error message, saved in place of a profile; use `gotoll attach URL`, which says what went wrong")},
	{`--- (?:contention|mutex):`, profile.Unusable("a block or mutex profile")},
	{`threadcreate profile: total`, profile.Unusable("a threadcreate profile")},
	{`\{\s*"schema": ?\d+,\s*"kind"`, errors.New("it is one of gotoll's JSON results, not a recording; keep a recording with `--record FILE.toll`")},
}

// starts compiles the patterns of the lookalikes, which most commands never need.
var starts = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, l := range lookalikes {
		all = append(all, regexp.MustCompile(`(?s)^(?:`+l.start+`)`))
	}
	return all
})

// foreign returns the error for a file that is plainly of a kind that gotoll does not read.
func foreign(head []byte) error {
	runes := make([]rune, len(head))
	for i, b := range head {
		runes[i] = rune(b)
	}
	text := string(runes)
	for i, start := range starts() {
		if start.MatchString(text) {
			return lookalikes[i].err
		}
	}
	return nil
}
