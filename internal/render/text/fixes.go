package text

import (
	"fmt"
	"io"
	"strings"

	"gotoll/internal/core/report"
	"gotoll/internal/render/wording"
)

// Fixes writes what came of each edit, and then the diff. git apply skips the
// text before a diff, so the whole can be piped to it.
func Fixes(w io.Writer, fixes *report.Fixes, o Options) error {
	p := o.page()
	p.prose("", wording.Outcome(fixes))
	for _, kept := range []bool{true, false} {
		for _, f := range fixes.Fixes {
			if f.Kept == kept {
				p.gap()
				p.fix(f)
			}
		}
	}
	shown := top(p, fixes.Advice, topRows)
	for _, a := range shown {
		p.gap()
		p.finding("by hand  ", a.Finding)
		p.prose("         ", "("+a.NoEdit+")")
	}
	p.more(len(fixes.Advice) - len(shown))
	p.gap()
	for _, caveat := range fixes.Caveats {
		p.prose("Note: ", caveat)
	}
	if p.gap(); o.Terminal {
		p.WriteString(CleanLines(fixes.Diff))
	} else {
		p.WriteString(fixes.Diff)
	}
	return p.writeTo(w)
}

func (p *page) fix(f *report.Fix) {
	const indent = "         "
	p.prose(map[bool]string{true: "kept     ", false: "dropped  "}[f.Kept], fmt.Sprintf("%s at %s: %s", f.Rule, f.At.Position(), f.Description))
	first, rest, _ := strings.Cut(f.Reason, "\n")
	if f.Proof != nil && f.Proof.Failure == "" {
		p.prose(indent, f.Verdict+": "+first)
		first = wording.CPUChange(f.Proof)
	}
	p.prose(indent, first)
	for line := range strings.Lines(rest) {
		p.line("%s  %s", indent, strings.TrimSpace(line))
	}
}
