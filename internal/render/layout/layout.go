// Package layout decides what is said about each kind of result, in which words and in which order. It
// arranges a result as a Document, which packages text, markdown and html write out, each in its own
// way. A document's strings are plain text, never markup.
//
// To add a section to a report, write a method of subject that returns its blocks, and give it a row
// in subject.sections.
package layout

import (
	"fmt"
	"math"

	"gotoll/internal/core/report"
)

// Of arranges a result of any kind for a page or a comment, where details can be folded away.
// With all, nothing is cut short or abridged, which suits every format.
func Of(result any, all bool) *Document {
	if all {
		return arrange(result, everything)
	}
	return arrange(result, full)
}

// Brief arranges the part of a result that matters most, to fit a screen or two.
func Brief(result any) *Document { return arrange(result, brief) }

// Summary arranges a result that report.Brief has cut: its verdicts, totals and findings, without the sections of detail.
func Summary(result any) *Document {
	doc := arrange(result, brief)
	doc.Blocks = withoutDetail(doc.Blocks)
	return doc
}

func withoutDetail(blocks []Block) (kept []Block) {
	for _, b := range blocks {
		switch b := b.(type) {
		case Topics, Extra:
		case Section:
			if b.Blocks = withoutDetail(b.Blocks); !b.Detail && !b.Extra {
				kept = addSection(kept, b)
			}
		default:
			kept = append(kept, b)
		}
	}
	return kept
}

func arrange(result any, d depth) *Document {
	switch r := result.(type) {
	case *report.Report:
		return ofReport(r, d)
	case *report.Proof:
		if len(r.Counts) > 0 {
			return ofCounts(r, d)
		}
		return ofProof(r, d)
	case *report.Fixes:
		return ofFixes(r, d)
	case *report.Tuning:
		return ofTuning(r)
	case *report.Lab:
		return ofLab(r, d)
	case *report.Fleet:
		return ofFleet(r, d)
	}
	panic(fmt.Sprintf("no layout for %T", result))
}

// Waiting is the document of a live page that has nothing to show yet.
func Waiting(reason string) *Document {
	verdict := Verdict{Headline: "Nothing to show yet", Text: Prose(reason)}
	return &Document{Kind: "report", Title: "gotoll", Blocks: []Block{verdict}}
}

// A depth is how much of a result a document holds.
type depth int

const (
	brief      depth = iota // the top few rows of each table, and no trifles
	full                    // up to maxRows of each table
	everything              // as --all asks
)

const (
	topRows = 3   // of most tables in a brief document
	maxRows = 200 // of any table, unless everything is asked for
	noLimit = math.MaxInt
)

// rows returns the length of a table that has n rows in a brief document.
func (d depth) rows(n int) int {
	switch d {
	case brief:
		return n
	case full:
		return maxRows
	}
	return noLimit
}

// top returns the items that a table shows, which are n in a brief document.
func top[T any](d depth, items []T, n int) []T { return items[:min(d.rows(n), len(items))] }

// few returns the items that a sentence lists: the first n, unless everything is asked for.
func few[T any](d depth, items []T, n int) []T {
	if d == everything {
		return items
	}
	return items[:min(n, len(items))]
}
