package text

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"

	"gotoll/internal/render/layout"
)

// The columns that text is fitted to, at the least and at the most.
const narrowest, widest = 40, 100

// hanging is the indent of text that has no room beside its lead.
const hanging = "      "

// Options describe where the text goes.
type Options struct {
	Terminal bool // it is one, so a diff need not be exact and must be harmless
	// Columns is the screen's width. If it is zero, prose is wrapped all the same, and nothing else is.
	Columns int
	// Locate, unless it is nil, gives the path by which the reader can open a file of theirs.
	Locate func(file string) string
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
		p.line(strings.TrimSuffix(line, "\n"))
	}
	return p.String()
}

// A page collects lines that fit the screen. All text passes through layout.Clean, as names and source lines
// come from users' files.
type page struct {
	strings.Builder
	Options
	needsGap bool   // an empty line is to go before whatever is written next
	lastTry  string // of the card before, which the next need not repeat
}

func (o Options) page() *page {
	if o.Columns > 0 {
		o.Columns = max(o.Columns, narrowest)
	}
	return &page{Options: o}
}

// width returns the columns that prose and source lines are fitted to.
func (p *page) width() int { return min(cmp.Or(p.Columns, widest), widest) }

func (p *page) fits(columns int) bool { return p.Columns == 0 || columns <= p.Columns }

// gap asks for one empty line between what has been written and what follows, if there are both.
func (p *page) gap() { p.needsGap = p.Len() > 0 }

// write adds text as it is.
func (p *page) write(text string) {
	if p.needsGap {
		p.WriteByte('\n')
		p.needsGap = false
	}
	p.WriteString(text)
}

// line writes a line. What the screen has no room for goes on the next, from a wide space if there is one.
func (p *page) line(text string) {
	text = strings.TrimRight(layout.Clean(text), " ")
	indent := strings.Repeat(" ", min(len(text)-len(strings.TrimLeft(text, " "))+2, p.Columns/4))
	for !p.fits(length(text)) {
		head := string([]rune(text)[:p.Columns+1])
		at := strings.LastIndex(head, "  ")
		if at < p.Columns/3 {
			at = strings.LastIndex(head, " ")
		}
		if at < p.Columns/3 {
			at = len(string([]rune(text)[:p.Columns]))
		}
		p.write(strings.TrimRight(text[:at], " ") + "\n")
		text = indent + strings.TrimLeft(text[at:], " ")
	}
	p.write(text + "\n")
}

// prose wraps text, with lead before its first line and spaces before the rest.
func (p *page) prose(lead, text string) {
	if length(lead) > p.width()*2/5 && !p.fits(widest) && strings.TrimSpace(lead) != "" {
		p.line(lead)
		lead = hanging
	}
	line := lead
	for i, word := range strings.Fields(p.located(text)) {
		switch {
		case i == 0:
			line += word
		case length(line)+1+length(word) > p.width():
			p.line(line)
			line = blank(lead) + word
		default:
			line += " " + word
		}
	}
	p.line(line)
}

var position = regexp.MustCompile(`[^\s(),;:"'` + "`" + `]+\.go:\d`)

// located returns a text in which each file:line can be opened.
func (p *page) located(text string) string {
	if p.Locate == nil {
		return text
	}
	return position.ReplaceAllStringFunc(text, func(found string) string {
		file, digit, _ := strings.Cut(found, ":")
		return p.Locate(file) + ":" + digit
	})
}

var shellWord = regexp.MustCompile(`(?:'[^']*'|\\.|[^ ])+`)

// command writes one that a shell still takes when the screen is too narrow for it.
func (p *page) command(lead, command string) {
	line := lead
	for i, word := range shellWord.FindAllString(layout.Clean(command), -1) {
		if i > 0 && !p.fits(length(line+word)+2) {
			p.write(line + "\\\n")
			line = "     "
		}
		line += word + " "
	}
	p.write(strings.TrimRight(line, " ") + "\n")
}

func length(s string) int { return utf8.RuneCountInString(s) }

// blank returns as many spaces as s has characters.
func blank(s string) string { return strings.Repeat(" ", length(s)) }

func padLeft(s string, width int) string  { return strings.Repeat(" ", max(width-length(s), 0)) + s }
func padRight(s string, width int) string { return s + strings.Repeat(" ", max(width-length(s), 0)) }
