// Package text renders results for a terminal. It formats and never analyses,
// and writes no colour or other escape code.
package text

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

// The columns that text is fitted to, at the least and at the most.
const narrowest, widest = 40, 100

// Options choose how much is shown.
type Options struct {
	All      bool // every subject and every row, not the top few
	Terminal bool // the text goes to one, so a diff need not be exact and must be harmless
	// Columns is the screen's width. If it is zero, prose is wrapped all the same, and nothing else is.
	Columns int
}

// A page collects lines. All text passes through Clean, as names and source
// lines come from users' files.
type page struct {
	strings.Builder
	all     bool // show every row
	columns int  // as in Options
}

func (o Options) page() *page {
	if o.Columns > 0 {
		o.Columns = max(o.Columns, narrowest)
	}
	return &page{all: o.All, columns: o.Columns}
}

// width returns the columns that prose and source lines are fitted to.
func (p *page) width() int { return min(cmp.Or(p.columns, widest), widest) }

func (p *page) fits(columns int) bool { return p.columns == 0 || columns <= p.columns }

func (p *page) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, p.String())
	return err
}

// line writes a line. What the screen has no room for goes on the next, from a wide gap if there is one.
func (p *page) line(format string, args ...any) {
	text := strings.TrimRight(Clean(fmt.Sprintf(format, args...)), " ")
	indent := strings.Repeat(" ", min(len(text)-len(strings.TrimLeft(text, " "))+2, p.columns/4))
	for !p.fits(length(text)) {
		head := string([]rune(text)[:p.columns+1])
		at := strings.LastIndex(head, "  ")
		if at < p.columns/3 {
			at = strings.LastIndex(head, " ")
		}
		if at < p.columns/3 {
			at = len(string([]rune(text)[:p.columns]))
		}
		p.verbatim(strings.TrimRight(text[:at], " "))
		text = indent + strings.TrimLeft(text[at:], " ")
	}
	p.verbatim(text)
}

func (p *page) verbatim(clean string) {
	p.WriteString(clean)
	p.WriteByte('\n')
}

var shellWord = regexp.MustCompile(`(?:'[^']*'|\\.|[^ ])+`)

// command writes one that a shell still takes when the screen is too narrow for it.
func (p *page) command(lead, command string) {
	line := lead
	for i, word := range shellWord.FindAllString(Clean(command), -1) {
		if i > 0 && !p.fits(length(line+word)+2) {
			p.verbatim(line + `\`)
			line = "     "
		}
		line += word + " "
	}
	p.verbatim(strings.TrimRight(line, " "))
}

// gap ends a block with one empty line.
func (p *page) gap() {
	if p.Len() > 0 && !strings.HasSuffix(p.String(), "\n\n") {
		p.WriteByte('\n')
	}
}

// prose wraps text, with lead before its first line and spaces before the rest.
func (p *page) prose(lead, text string) {
	if length(lead) > p.width()*2/5 && !p.fits(widest) && strings.TrimSpace(lead) != "" {
		p.line("%s", lead)
		lead = "      "
	}
	line, indent := lead, strings.Repeat(" ", length(lead))
	for i, word := range strings.Fields(text) {
		switch {
		case i == 0:
			line += word
		case length(line)+1+length(word) > p.width():
			p.line("%s", line)
			line = indent + word
		default:
			line += " " + word
		}
	}
	p.line("%s", line)
}

// top returns the first n items, or all of them if every row is asked for.
func top[T any](p *page, items []T, n int) []T {
	if p.all {
		return items
	}
	return items[:min(n, len(items))]
}

func length(s string) int { return utf8.RuneCountInString(s) }

func cut(s string, n int) string {
	if length(s) <= n {
		return s
	}
	return string([]rune(s)[:max(n, 1)-1]) + "…"
}

// Wrap fits prose to the screen, with lead before its first line and spaces before the rest.
func (o Options) Wrap(lead, text string) string {
	p := o.page()
	p.prose(lead, text)
	return p.String()
}

// Fit breaks those of some lines that are too long for the screen.
func (o Options) Fit(lines string) string {
	p := o.page()
	for line := range strings.Lines(lines) {
		p.line("%s", strings.TrimSuffix(line, "\n"))
	}
	return p.String()
}
