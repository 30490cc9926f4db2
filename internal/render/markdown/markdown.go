// Package markdown writes a document as GitHub's Markdown, fit for a comment on a
// pull request or a CI summary. Pictures are left out, and details are folded.
package markdown

import (
	"bytes"
	"html/template"
	"io"
	"slices"
	"strings"

	"gotoll/internal/core/unit"
	"gotoll/internal/render/layout"
)

const (
	// maxBytes keeps a comment under GitHub's limit of 65,536 characters.
	maxBytes = 60_000
	topRows  = 10
	maxRows  = 60 // of a table whose last rows matter too
	maxCards = 10
	maxLines = 200 // of code
)

// Write writes a document. With all it has every row and card, however long that makes it.
func Write(w io.Writer, d *layout.Document, all bool) error {
	m := &writer{all: all}
	m.paragraph("## gotoll: " + escape(d.Title))
	m.paragraph(layout.Join(" · ", code(d.Command), escape(strings.Join(d.Facts, " · "))))
	m.blocks(d.Blocks, 3)
	if m.full {
		m.paragraph("The rest is left out, to fit a comment. `--all` or `--format html` gives it.")
	}
	if d.Legend != "" {
		m.paragraph("<sub>" + prose(layout.Prose(strings.ReplaceAll(string(d.Legend), "\n", " "))) + "</sub>")
	}
	_, err := io.WriteString(w, strings.TrimSuffix(m.String(), "\n"))
	return err
}

// A writer collects Markdown, and stops when a comment is full.
type writer struct {
	bytes.Buffer
	all  bool
	full bool // a block did not fit
}

func (m *writer) paragraph(markup string) {
	if markup != "" {
		m.WriteString(markup + "\n\n")
	}
}

// top returns how many of n things to show.
func (m *writer) top(n, limit int) int {
	if m.all {
		return n
	}
	return min(n, limit)
}

func (m *writer) more(n int, noun string) {
	if n > 0 {
		m.paragraph("And " + unit.Counted(float64(n), "more "+noun) + ".")
	}
}

// blocks writes whole blocks for as long as they fit. Their headings have a level.
func (m *writer) blocks(blocks []layout.Block, level int) {
	cards := 0
	for _, b := range blocks {
		if _, isCard := b.(layout.Card); isCard {
			cards++
			if m.top(cards, maxCards) < cards {
				continue
			}
		}
		if m.full {
			return
		}
		start := m.Len()
		m.block(b, level)
		if !m.all && !m.full && m.Len() > maxBytes {
			m.Truncate(start)
			m.full = true
		}
	}
	m.more(cards-m.top(cards, maxCards), "item")
}

func (m *writer) block(block layout.Block, level int) {
	switch b := block.(type) {
	case layout.Section:
		m.section(b, level)
	case layout.Group:
		m.blocks(b.All(), level)
	case layout.Extra:
		m.blocks(b, level)
	case layout.Verdict:
		m.verdict(b)
	case layout.Bill:
		m.bill(b)
	case layout.Figures:
		m.figures(b, level)
	case layout.Topics:
		m.topics(b, level)
	case layout.Card:
		m.card(b, level)
	case layout.Table:
		m.table(b)
	case layout.Code:
		m.code(b)
	case layout.Prose:
		m.paragraph(prose(b))
	case layout.Absent:
		m.paragraph(prose(b.Text))
	case layout.Remarks:
		for _, remark := range b.Texts {
			m.paragraph("> **" + escape(b.Label) + ":** " + prose(remark))
		}
	}
}

// isWorthAFold reports whether a block is more than a picture, which is left out, or the lack of something.
func isWorthAFold(block layout.Block) bool {
	switch block.(type) {
	case layout.Absent, layout.Plots, layout.Curve, layout.Timelines, layout.Flames:
		return false
	}
	return true
}

func (m *writer) section(s layout.Section, level int) {
	folded := s.Detail || s.Folded
	switch {
	case !folded:
		m.paragraph(heading(level) + escape(s.Title))
	case slices.ContainsFunc(s.Blocks, isWorthAFold):
		m.paragraph("<details><summary>" + template.HTMLEscapeString(unmention(layout.Clean(s.Title))) + "</summary>")
		defer m.paragraph("</details>")
	default:
		return
	}
	m.paragraph(prose(s.Intro))
	m.blocks(s.Titled(), level+1)
}

func heading(level int) string { return strings.Repeat("#", min(level, 6)) + " " }

var toneSigns = map[layout.Tone]string{layout.Good: "✅ ", layout.Bad: "❌ "}

func (m *writer) verdict(v layout.Verdict) {
	headline := toneSigns[v.Tone] + "**" + escape(v.Heading()) + ".**"
	m.paragraph(layout.Join(" ", headline, prose(v.Pointer), prose(v.Sentence())))
}

func (m *writer) figures(f layout.Figures, level int) {
	if len(f.PerOperation) > 0 {
		m.paragraph("Per operation")
		m.stats(f.PerOperation)
		m.paragraph("For the whole benchmark")
	}
	m.stats(f.Totals)
	m.topics(f.Topics, level)
}

func (m *writer) stats(stats layout.Stats) {
	if len(stats) == 0 {
		return
	}
	var labels, values []string
	for _, s := range stats {
		labels = append(labels, escape(s.Label))
		values = append(values, layout.Join("<br>", "**"+escape(s.Value)+"**", escape(s.Note)))
	}
	m.WriteString(row(labels) + row(slices.Repeat([]string{"---"}, len(stats))) + row(values) + "\n")
}

func (m *writer) topics(t layout.Topics, level int) {
	for _, topic := range t.List {
		label := toneSigns[topic.Tone] + "**" + escape(strings.TrimSuffix(topic.Label, ":")) + ":** "
		m.paragraph(label + escape(topic.Text+strings.Join(topic.Figures, " · ")))
		m.blocks(topic.Blocks, level)
	}
}

func (m *writer) bill(b layout.Bill) {
	m.WriteString("| Part | " + b.Of + " | |\n| --- | --: | --- |\n")
	for _, s := range b.Parts {
		bar := strings.Repeat("█", int(min(max(s.Width, 0), 1)*30+0.5))
		m.WriteString(row([]string{escape(s.Label), escape(s.Value), layout.Join(" ", bar, escape(s.Note))}))
	}
	m.WriteString("\n")
}

func (m *writer) card(c layout.Card, level int) {
	m.paragraph(heading(level) + layout.Join(" · ", escape(c.Badge), layout.Join(": ", code(c.Title), escape(c.Cost))))
	for _, e := range c.Excerpts {
		m.paragraph(layout.Join(" ", escape(e.Label), layout.Join(" in ", code(e.Place), code(e.Function))))
		if line := e.HotLine(); line != "" {
			m.code(layout.Code{Language: "go", Text: line})
		}
	}
	m.paragraph(prose(c.Text))
	if c.Action != "" {
		m.paragraph("**Do:** " + prose(c.Action))
	}
	if c.TryLead+c.Try != "" {
		m.paragraph(layout.Join(" ", "**Try it:**", escape(c.TryLead), code(c.Try)))
	}
	m.blocks(c.Blocks, level+1)
}

func (m *writer) code(c layout.Code) {
	lines := strings.Split(layout.CleanLines(strings.TrimSuffix(c.Text, "\n")), "\n")
	shown := lines[:m.top(len(lines), maxLines)]
	fence := fenceFor(c.Text, 3)
	m.paragraph(fence + c.Language + "\n" + strings.Join(shown, "\n") + "\n" + fence)
	m.more(len(lines)-len(shown), "line")
}

func (m *writer) table(t layout.Table) {
	if len(t.Rows) == 0 {
		return
	}
	m.paragraph(escape(t.Caption))
	limit := topRows
	if t.Whole {
		limit = maxRows
	}
	shown := t.Rows[:m.top(len(t.Rows), limit)]
	rows := make([][]string, len(shown)+2)
	for i, column := range t.Columns {
		if column.Picture {
			continue
		}
		alignment := "---"
		if column.Numeric {
			alignment = "--:"
		}
		rows[0] = append(rows[0], escape(column.Heading()))
		rows[1] = append(rows[1], alignment)
		for j, cells := range shown {
			rows[j+2] = append(rows[j+2], cell(cells[i]))
		}
	}
	for _, cells := range rows {
		m.WriteString(row(cells))
	}
	m.WriteString("\n")
	m.more(len(t.Rows)-len(shown)+t.More, "row")
}

func row(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func cell(c layout.Cell) string {
	write := func(s string, isCode bool) string {
		if isCode {
			return strings.ReplaceAll(code(s), "|", `\|`) // a table is split before its code is read
		}
		return escape(s)
	}
	main := write(c.Text, c.Code)
	if c.Tone != "" && main != "" {
		main = "**" + main + "**"
	}
	lines := []string{main, write(c.Note, c.CodeNote)}
	for _, detail := range c.Details {
		lines = append(lines, escape(detail))
	}
	return layout.Join("<br>", lines...)
}
