// Package layout arranges each kind of result as a document of blocks, which
// packages html and markdown write out. Its strings are plain text, never markup.
package layout

import (
	"fmt"
	"regexp"
	"strings"

	"gotoll/internal/core/report"
)

// A Document is one result, the most important part first.
type Document struct {
	Kind    string // as in the JSON
	Title   string
	Facts   []string
	Command string
	Blocks  []Block
	Legend  Prose
}

// Of arranges a result of any kind. With all, no table is cut short.
func Of(result any, all bool) *Document {
	switch r := result.(type) {
	case *report.Report:
		return ofReport(r, all)
	case *report.Proof:
		return ofProof(r, all)
	case *report.Fixes:
		return ofFixes(r, all)
	case *report.Tuning:
		return ofTuning(r)
	case *report.Lab:
		return ofLab(r)
	case *report.Fleet:
		return ofFleet(r, all)
	}
	panic(fmt.Sprintf("no layout for %T", result))
}

// Waiting is the document of a live page that has nothing to show yet.
func Waiting(reason string) *Document {
	return &Document{Kind: "report", Title: "gotoll", Blocks: []Block{Verdict{Headline: "Nothing to show yet", Text: Prose(reason)}}}
}

const marks Prose = "≈ sampled, ~ modelled, ± at 95% confidence; the rest is counted."

// A Block is one of the types below, or a Table, Plots, Timelines or Flames.
type Block any

// A Section is a titled run of blocks.
type Section struct {
	ID, Title string
	Intro     Prose
	Blocks    []Block
	// Detail says that a short format may fold it away, and Folded that every format should.
	Detail, Folded bool
}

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

// Absent stands for data that is missing, and says how to get it.
type Absent struct{ Text Prose }

// Notes qualify a result.
type Notes []Prose

func notes(sentences []string) (all Notes) {
	for _, s := range sentences {
		all = append(all, Prose(s))
	}
	return all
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
	Text     Prose
}

// Stats are the main figures.
type Stats []Stat

// A Stat is a figure, with more about it in a note.
type Stat struct{ Label, Value, Note string }

// add appends a figure, unless it is not known.
func (s *Stats) add(label, value, note string) {
	if value != "" {
		*s = append(*s, Stat{label, value, note})
	}
}

// A Bill divides the CPU: the parts of the toll, dearest first, and then the rest.
type Bill []Segment

// A Segment is a part of a bar.
type Segment struct {
	Label, Value, Note string
	Colour             string  // the name of one of the page's
	Width              float64 // 0 to 1
}

// A Card is a finding, an edit or a budget.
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

// A Line is one of source, with its costs.
type Line struct {
	Number           int
	Text             string
	Toll, Own, Bytes string
	Hot              bool
}

// Code is text whose lines and spaces matter.
type Code struct {
	Language string // "diff", "go", "sh" or ""
	Text     string
}
