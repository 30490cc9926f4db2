// Package markdown writes a document as GitHub's Markdown, fit for a comment on a
// pull request or a CI summary. Pictures are left out, and details are folded.
package markdown

import (
	"bytes"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"gotoll/internal/core/unit"
	"gotoll/internal/render/layout"
	"gotoll/internal/render/text"
	"gotoll/internal/render/wording"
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
	m.paragraph(wording.Join(" · ", code(d.Command), escape(strings.Join(d.Facts, " · "))))
	m.blocks(d.Blocks, 3)
	if m.full {
		m.paragraph("The rest is left out, to fit a comment. `--all` or `--format html` gives it.")
	}
	if d.Legend != "" {
		m.paragraph("<sub>" + prose(d.Legend) + "</sub>")
	}
	_, err := io.WriteString(w, strings.TrimSuffix(m.String(), "\n"))
	return err
}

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
			if cards++; m.top(cards, maxCards) < cards {
				continue
			}
		}
		if m.full {
			return
		}
		start := m.Len()
		if m.block(b, level); !m.all && !m.full && m.Len() > maxBytes {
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
	case layout.Verdict:
		m.paragraph(map[layout.Tone]string{layout.Good: "✅ ", layout.Bad: "❌ "}[b.Tone] + "**" + escape(b.Headline) + ".** " + prose(b.Text))
	case layout.Bill:
		m.bill(b)
	case layout.Stats:
		var labels, values []string
		for _, s := range b {
			labels, values = append(labels, escape(s.Label)), append(values, wording.Join("<br>", "**"+escape(s.Value)+"**", escape(s.Note)))
		}
		m.paragraph(row(labels) + row(slices.Repeat([]string{"---"}, len(b))) + strings.TrimSuffix(row(values), "\n"))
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
	case layout.Notes:
		for _, note := range b {
			m.paragraph("> **Note:** " + prose(note))
		}
	}
}

func (m *writer) section(s layout.Section, level int) {
	folded := s.Detail || s.Folded
	if folded && !slices.ContainsFunc(s.Blocks, func(b layout.Block) bool {
		switch b.(type) {
		case layout.Table, layout.Code, layout.Card, layout.Verdict:
			return true
		}
		return false
	}) {
		return
	}
	if folded {
		m.paragraph("<details><summary>" + template.HTMLEscapeString(unmention(text.Clean(s.Title))) + "</summary>")
	} else {
		m.paragraph(strings.Repeat("#", level) + " " + escape(s.Title))
	}
	m.paragraph(prose(s.Intro))
	if m.blocks(s.Blocks, level+1); folded {
		m.paragraph("</details>")
	}
}

func (m *writer) bill(b layout.Bill) {
	m.WriteString("| Part | CPU | |\n| --- | --: | --- |\n")
	for _, s := range b {
		bar := strings.Repeat("█", int(min(max(s.Width, 0), 1)*30+0.5))
		m.WriteString(row([]string{escape(s.Label), escape(s.Value), wording.Join(" ", bar, escape(s.Note))}))
	}
	m.WriteString("\n")
}

func (m *writer) card(c layout.Card, level int) {
	m.paragraph(fmt.Sprintf("%s %s · %s", strings.Repeat("#", min(level, 6)), escape(c.Badge), wording.Join(": ", code(c.Title), escape(c.Cost))))
	for _, e := range c.Excerpts {
		m.paragraph(wording.Join(" in ", code(e.Place), code(e.Function)))
		for _, l := range e.Lines {
			if l.Hot {
				m.code(layout.Code{Language: "go", Text: strings.TrimSpace(l.Text)})
			}
		}
	}
	m.paragraph(prose(c.Text))
	if c.Action != "" {
		m.paragraph("**Do:** " + prose(c.Action))
	}
	if c.TryLead+c.Try != "" {
		m.paragraph(wording.Join(" ", "**Try it:**", escape(c.TryLead), code(c.Try)))
	}
	m.blocks(c.Blocks, level+1)
}

func (m *writer) code(c layout.Code) {
	lines := strings.Split(text.CleanLines(strings.TrimSuffix(c.Text, "\n")), "\n")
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
		rows[0], rows[1] = append(rows[0], escape(column.Title)), append(rows[1], map[bool]string{true: "--:", false: "---"}[column.Numeric])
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
	return wording.Join("<br>", main, write(c.Note, c.CodeNote))
}
