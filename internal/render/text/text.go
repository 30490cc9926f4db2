// Package text writes a document for a terminal, without colour or any other escape code. It leaves out
// the document's extras, and fits the rest to the screen.
package text

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"gotoll/internal/render/layout"
)

// Write writes a document.
func Write(w io.Writer, d *layout.Document, o Options) error {
	p := o.page()
	p.blocks(append(slices.Clip(d.Blocks), legend(d.Legend)))
	_, err := io.WriteString(w, p.String())
	return err
}

// A legend is the document's, as one more block.
type legend layout.Prose

// isShown reports whether a block is more than an extra or a picture.
func isShown(block layout.Block) bool {
	switch b := block.(type) {
	case layout.Extra, layout.Absent, layout.Plots, layout.Timelines, layout.Flames:
		return false
	case layout.Section:
		return !b.Extra && slices.ContainsFunc(b.Blocks, isShown)
	}
	return true
}

// rank orders the blocks of a section. Most keep their place.
func rank(block layout.Block) int {
	switch b := block.(type) {
	case layout.Figures:
		return -1
	case layout.Remarks:
		if b.Footnote {
			return 1
		}
	case legend:
		return 2
	case layout.Section:
		if b.Last {
			return 3
		}
	}
	return 0
}

// blocks writes the blocks of a section, with empty lines between them.
func (p *page) blocks(blocks []layout.Block) {
	blocks = slices.DeleteFunc(slices.Clone(blocks), func(b layout.Block) bool { return !isShown(b) })
	slices.SortStableFunc(blocks, func(a, b layout.Block) int { return rank(a) - rank(b) })
	var previous layout.Block
	for _, block := range blocks {
		card, followsCard := previous.(layout.Card)
		_, followsRemarks := previous.(layout.Remarks)
		_, isRemarks := block.(layout.Remarks)
		_, isBill := block.(layout.Bill)
		if !isBill && !(isRemarks && followsRemarks) {
			p.gap()
		}
		indent := ""
		if isRemarks && followsCard { // they go on from the list of cards
			indent = blank(badge(card))
		}
		p.block(indent, block)
		previous = block
	}
}

// together writes blocks without empty lines between them.
func (p *page) together(indent string, blocks ...layout.Block) {
	for _, block := range blocks {
		p.block(indent, block)
	}
}

func (p *page) block(indent string, block layout.Block) {
	switch b := block.(type) {
	case layout.Section:
		p.lastTry = ""
		p.blocks(b.Blocks)
	case layout.Group:
		p.gap()
		if b.Lead != nil {
			p.block(indent, b.Lead)
			indent += "  "
		}
		p.together(indent, b.Blocks...)
	case layout.Verdict:
		p.verdict(indent, b)
	case layout.Figures:
		p.figures(b)
	case layout.Topics:
		p.topics(indent, b)
	case layout.Bill:
		p.bill(b)
	case layout.Card:
		p.card(b)
	case layout.Table:
		p.table(indent, b)
	case layout.Curve:
		p.curve(b)
	case layout.Code:
		p.code(indent, b)
	case layout.Prose:
		p.prose(indent, b.Plain())
	case layout.Remarks:
		for _, text := range b.Texts {
			p.prose(indent+b.Label+": ", text.Plain())
		}
	case legend:
		for line := range strings.Lines(layout.Prose(b).Plain()) {
			p.prose("", line)
		}
	}
}

func (p *page) verdict(indent string, v layout.Verdict) {
	switch {
	case v.Joint == ": ":
		p.prose(indent+v.Headline+v.Joint, v.Text.Plain())
	case v.Joint != "":
		p.prose(indent, v.Headline+v.Joint+v.Text.Plain())
	case v.Text != "":
		p.prose(indent, v.Text.Plain())
	}
}

// between separates figures that stand side by side.
const between = "   "

func (p *page) figures(f layout.Figures) {
	phrases := func(stats layout.Stats) (line string) {
		for _, s := range stats {
			line = layout.Join(between, line, s.Phrase)
		}
		return line
	}
	p.line(layout.Join(between, f.Name, phrases(f.Totals)))
	if len(f.PerOperation) > 0 {
		p.line("Per operation: " + phrases(f.PerOperation))
	}
	p.topics("", f.Topics)
}

// topics lines up the texts of topics. A label that ends in a colon needs less room after it.
func (p *page) topics(indent string, t layout.Topics) {
	width := t.LabelWidth + 2
	for _, topic := range t.List {
		width = max(width, length(strings.TrimSuffix(topic.Label, ":"))+2)
	}
	for _, topic := range t.List {
		lead := indent + padRight(topic.Label, width)
		if topic.Text == "" {
			p.line(lead + strings.Join(topic.Figures, between))
		} else {
			p.prose(lead, topic.Text)
		}
		p.together(blank(lead)+"  ", topic.Blocks...)
	}
}

// bill writes each part with its bar, and its note beside that or else under it.
func (p *page) bill(b layout.Bill) {
	const labelAndShare = 24 // columns
	g := grid{right: []bool{false, true, false}}
	for _, s := range b.Parts {
		if s.Extra {
			continue
		}
		if strings.HasSuffix(s.Value, "%") { // the verdict just above has the mark that says how shares were got
			s.Value = strings.TrimPrefix(s.Value, "≈")
		}
		r := row{cells: []string{"  " + s.Label, s.Value, p.bar(s.Width)}}
		if p.fits(labelAndShare + length(r.cells[2]+s.Note)) {
			r.cells[2] = layout.Join("  ", r.cells[2], s.Note)
		} else if s.Note != "" {
			r.details = []string{s.Note}
		}
		g.rows = append(g.rows, r)
	}
	p.grid(g)
}

// bar draws a share, with two fifths of the page to the whole.
func (p *page) bar(share float64) string {
	halves := int(min(max(share, 0), 1)*float64(p.width())*4/5 + 0.5)
	return strings.Repeat("█", halves/2) + strings.Repeat("▌", halves%2)
}

// badge returns what leads a card's first line. All numbers take the same room, and so do all words.
func badge(c layout.Card) string {
	const number, word = 2, 8
	switch {
	case c.Badge == "":
		return ""
	case length(c.Badge) <= number:
		return padRight(c.Badge, number) + " "
	}
	return padRight(c.Badge, word) + " "
}

func (p *page) card(c layout.Card) {
	indent := blank(badge(c))
	p.prose(badge(c), layout.Join(": ", c.Title, c.Cost))
	for _, e := range c.Excerpts {
		p.source(indent+layout.Join(" ", e.Label, p.located(e.Place))+"  ", cmp.Or(e.HotLine(), e.Function))
	}
	if c.Text != "" {
		p.prose(indent, c.Text.Plain())
	}
	if c.Action != "" {
		p.prose(indent+"→ ", c.Action.Plain())
	}
	try := layout.Join(" ", c.TryLead, c.Try)
	if try != "" && try != p.lastTry {
		p.command(indent+"Try it: ", try)
	}
	p.lastTry = try
	p.together(indent, c.Blocks...)
}

// source writes a line of source after a lead, cut to fit.
func (p *page) source(lead, text string) {
	const least = 30 // columns
	if !p.fits(length(lead) + least) {
		p.line(lead)
		lead = hanging
	}
	p.line(lead + layout.Cut(text, max(p.width()-length(lead), least)))
}

// code writes a diff exactly, unless that could harm a terminal. Other code is set off by an indent, but
// for a program's output that stands alone.
func (p *page) code(indent string, c layout.Code) {
	switch {
	case c.Language == "diff" && p.Terminal:
		p.write(layout.CleanLines(c.Text))
	case c.Language == "diff":
		p.write(c.Text)
	default:
		if c.Language != "" || indent != "" {
			indent += "  "
		}
		for line := range strings.Lines(c.Text) {
			p.line(indent + strings.TrimSuffix(line, "\n"))
		}
	}
}
