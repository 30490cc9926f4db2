package layout

import (
	"regexp"
	"slices"
	"strings"
)

// A Document is one result, the most important part first.
type Document struct {
	Kind string // as in the JSON
	// Title, Facts and Command identify a document that is passed on. A terminal leaves them out.
	Title   string
	Facts   []string
	Command string

	Blocks []Block
	Legend Prose // how to read the figures; it may have several lines
}

// A Block is one of the types in this file, or a Table, Plots, Timelines or Flames.
type Block any

// A Section is a run of blocks that a reader can jump to or fold away. A terminal has neither links
// nor folds and leaves out Title and Intro, so the blocks must make sense without them.
type Section struct {
	ID, Title string
	Intro     Prose
	Blocks    []Block
	// Detail says that a short format may fold it away, and Folded that a page should too.
	Detail, Folded bool
	// Extra makes all of it an Extra.
	Extra bool
	// Last puts it at the very end in a terminal, where it stays in sight above the prompt.
	Last bool
}

// Titled returns the blocks for a format that shows the title: without a caption that only repeats it.
func (s Section) Titled() []Block {
	blocks := slices.Clone(s.Blocks)
	for i, block := range blocks {
		if table, ok := block.(Table); ok && strings.TrimSuffix(table.Caption, "s") == strings.TrimSuffix(s.Title, "s") {
			blocks[i] = table.titled("")
		}
	}
	return blocks
}

// addSection appends a section, unless it is empty.
func addSection(blocks []Block, s Section) []Block {
	if len(s.Blocks) == 0 {
		return blocks
	}
	return append(blocks, s)
}

// A Group is blocks that are read as one. They are set close together, and under Lead if there is one.
type Group struct {
	Lead   Block
	Blocks []Block
}

// All returns the lead, if there is one, and the other blocks.
func (g Group) All() []Block {
	if g.Lead == nil {
		return g.Blocks
	}
	return append([]Block{g.Lead}, g.Blocks...)
}

// Extra is blocks for a reader who browses: another view of what other blocks say, or a table for
// reference. A terminal is read from top to bottom, and leaves them out.
type Extra []Block

// extra makes each of some blocks an extra. Sections stay sections, so that they can still be linked to.
func extra(blocks []Block) (extras []Block) {
	for _, b := range blocks {
		if section, ok := b.(Section); ok {
			section.Extra = true
			extras = append(extras, section)
		} else {
			extras = append(extras, Extra{b})
		}
	}
	return extras
}

// Absent stands for data that is missing, and says how to get it. It is an extra.
type Absent struct{ Text Prose }

// Prose is a paragraph, with commands between backquotes.
type Prose string

// backquote stands in Prose for one that is text. It is a noncharacter, which Unicode sets aside for such use.
const backquote = "\uFDD0"

var rawString = regexp.MustCompile("`[^`]*`")

// quoting makes prose of a text that may quote a line of Go, whose raw strings are no commands.
func quoting(line, text string) Prose {
	for _, raw := range rawString.FindAllString(line, -1) {
		text = strings.ReplaceAll(text, raw, strings.ReplaceAll(raw, "`", backquote))
	}
	return Prose(text)
}

// Spans splits prose into text and commands by turns, starting with text.
func (p Prose) Spans() []string {
	spans := strings.Split(string(p), "`")
	if len(spans)%2 == 0 {
		spans = []string{string(p)}
	}
	for i, span := range spans {
		spans[i] = strings.ReplaceAll(span, backquote, "`")
	}
	return spans
}

// Plain returns prose for a format that has no other way than backquotes to mark a command.
func (p Prose) Plain() string { return strings.Join(p.Spans(), "`") }

// Remarks are paragraphs that qualify a result, each with the same label.
type Remarks struct {
	Label string
	Texts []Prose
	// Footnote lets a terminal put them after the other blocks of their section.
	Footnote bool
}

// remarks returns a block of some sentences, or none if there are none.
func remarks(label string, sentences ...string) []Block {
	if len(sentences) == 0 {
		return nil
	}
	return []Block{Remarks{Label: label, Texts: paragraphs(sentences)}}
}

// footnotes returns a block of some caveats, or none if there are none.
func footnotes(caveats []string) []Block {
	if len(caveats) == 0 {
		return nil
	}
	return []Block{Remarks{Label: "Note", Texts: paragraphs(caveats), Footnote: true}}
}

func paragraphs(sentences []string) (texts []Prose) {
	for _, s := range sentences {
		texts = append(texts, Prose(s))
	}
	return texts
}

// A Tone says whether something is good news. Words always say so too.
type Tone string

// The tones, beside the neutral one, which is empty.
const (
	Good Tone = "good"
	Bad  Tone = "bad"
)

// A Verdict is the one thing to know.
type Verdict struct {
	Tone     Tone
	Headline string
	// Joint is the punctuation that runs Headline into Text, such as ": ". If there is none, the
	// headline only sums up Text or later blocks, and is an extra.
	Joint string
	Text  Prose
	// Pointer is an extra that repeats, from further down, what the reader should do or look at first.
	Pointer Prose
}

// Heading returns the headline for a format that sets it apart from the text.
func (v Verdict) Heading() string { return Capital(v.Headline) }

// Sentence returns the text for such a format, with a capital and a full stop if it ran on from the headline.
func (v Verdict) Sentence() Prose {
	if v.Joint == "" || v.Text == "" {
		return v.Text
	}
	return Prose(Capital(strings.TrimSuffix(string(v.Text), ".")) + ".")
}

// Figures are the main figures of what was measured. In a terminal they head their section.
type Figures struct {
	Name         string // of what was measured, as in the title of the document or section
	Totals       Stats
	PerOperation Stats // of a benchmark
	Topics       Topics
}

// Stats are figures that stand side by side.
type Stats []Stat

// A Stat is one figure. As a tile it has a label, a value and a note. In a line of text it reads as
// Phrase, and is an extra if it has none.
type Stat struct{ Label, Value, Note, Phrase string }

// add appends those of some figures that are known.
func (s *Stats) add(stats ...Stat) {
	*s = append(*s, where(stats, func(stat Stat) bool { return stat.Value != "" })...)
}

// Topics are statements that a reader picks from by their labels.
type Topics struct {
	List []Topic
	// LabelWidth is the least room for labels, in characters, so that lists of one kind line up.
	LabelWidth int
}

// A Topic is a label with a sentence, or with some figures side by side. Blocks say more about it.
type Topic struct {
	Label   string
	Tone    Tone
	Text    string
	Figures []string
	Blocks  []Block
}

// add appends a topic whose text is some clauses, unless they are all empty.
func (t *Topics) add(label string, clauses ...string) {
	if text := Join("; ", clauses...); text != "" {
		t.List = append(t.List, Topic{Label: label, Text: text})
	}
}

// blocks returns the topics as a block, or none if there are none.
func (t Topics) blocks() []Block {
	if len(t.List) == 0 {
		return nil
	}
	return []Block{t}
}

// A Bill divides the CPU or the memory into its parts, the largest first. It belongs to the verdict before it.
type Bill struct {
	Of    string // "CPU" or "Memory"
	Parts []Segment
}

// A Segment is a part of a bar.
type Segment struct {
	Label, Value, Note string
	Colour             string  // the name of one of the page's
	Width              float64 // 0 to 1
	Extra              bool    // it only fills up the bar
}

// A Card is a finding, an edit or a broken budget.
type Card struct {
	Tone         Tone
	Badge, Title string
	Cost         string
	Excerpts     []Excerpt
	Text, Action Prose
	// Try is the command that tries the action, and TryLead what to do first.
	TryLead, Try string
	Blocks       []Block
}

// An Excerpt is a few lines of source, which may be none.
type Excerpt struct {
	Label           string // what the reader is to do there, if it is not where the cost is
	Place, Function string
	Lines           []Line
}

// HasCosts reports whether the margin has anything to show.
func (e Excerpt) HasCosts() bool {
	for _, l := range e.Lines {
		if l.Toll+l.Own+l.Bytes != "" {
			return true
		}
	}
	return false
}

// HotLine returns the line that the excerpt is about, or "" if its text is not known.
func (e Excerpt) HotLine() string {
	for _, l := range e.Lines {
		if l.Hot {
			return strings.TrimSpace(l.Text)
		}
	}
	return ""
}

// A Line is one of source, with its costs.
type Line struct {
	Number           int
	Text             string
	Toll, Own, Bytes string
	Hot              bool
}

// Code is text whose lines and spaces matter.
type Code struct {
	Language string // "diff", "go", "sh", "yaml", or "" for a program's output
	Text     string
}

// A Curve is a chart of one quantity against another, in two degrees of detail: Plots for a format
// that can draw, and the rest for a sketch in characters.
type Curve struct {
	Plots Plots

	XTitle, YTitle   string
	Left, Right, Top string  // the values at the ends of the sketch's axes; its bottom is zero
	Line             []Point // from left to right
	Marked           []Point // at most two, with their labels
}
