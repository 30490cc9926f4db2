// Package gclog reads what the Go runtime prints: gctrace, gcpacertrace,
// scavtrace, schedtrace, inittrace, stackDebug and stack overflows.
//
// It streams. Package logtext unwraps lines; a fileReader matches them to
// shapes and mends the torn ones; a sorter gives each record to its process,
// which keeps bounded sums; and each process becomes a model.Capture.
package gclog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"gotoll/internal/core/model"
	"gotoll/internal/input/bench"
	"gotoll/internal/input/logtext"
)

// A Log gathers files, in any order. A process may be spread over several, and a file may hold several.
type Log struct {
	options Options
	sorter  sorter
	files   []fileSummary
}

// A fileSummary is what is left to know of a file once its records are sorted.
type fileSummary struct {
	name       string
	records    int64
	firstText  []byte
	cycles     int64
	damaged    int64
	cutOff     bool
	benchmarks []*model.Capture
	unusable   error // why it gave nothing
}

// A Listener reads something else from a file's lines, in the same pass.
type Listener interface {
	// Words returns words of three bytes or more. Lines with none of them may be skipped.
	Words() []string
	// Line reads a line, and reports whether the next is wanted whatever its words.
	Line(logtext.Line) (wantsNext bool)
	// Found reports whether the file held anything for it.
	Found() bool
}

// New returns a Log without files.
func New(o Options) *Log {
	l := &Log{options: o}
	l.sorter = sorter{options: &l.options, rows: MaxKept}
	return l
}

// Read reads a file that is not compressed. An error names the file. That a
// file holds nothing of use is not one yet, as the next may: see Captures.
func (l *Log) Read(name string, r io.Reader, listeners ...Listener) error {
	l.sorter.startFile(name)
	results := new(bench.Reader)
	listeners = append([]Listener{results}, listeners...)
	words := skipWords()
	for _, listener := range listeners {
		words = append(words, listener.Words()...)
	}
	scanner := logtext.NewScanner(r, words...)
	defer scanner.Stop()
	f := &fileReader{scanner: scanner, deliver: l.sorter.add}
	for listening := false; l.sorter.err == nil; {
		if !listening && !f.wantsNext() {
			scanner.Skip()
		}
		if !scanner.Scan() {
			break
		}
		if taken := f.line(scanner.Line()); !taken {
			listening = false
			for _, listener := range listeners {
				listening = listener.Line(scanner.Line()) || listening
			}
		}
	}
	f.finish()

	summary := fileSummary{
		name: name, records: f.records, firstText: f.firstText, cycles: f.cycles, damaged: f.damaged(),
		cutOff: errors.Is(scanner.Err(), io.ErrUnexpectedEOF), benchmarks: results.Captures(name),
	}
	summary.noteCut(summary.benchmarks)
	if f.records == 0 && !slices.ContainsFunc(listeners, Listener.Found) {
		summary.unusable = whyUnusable(summary, f.ancient, scanner.Opening())
	}
	l.files = append(l.files, summary)
	if err := cmp.Or(l.sorter.err, scanner.Err()); err != nil && !summary.cutOff {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// NoteCut tells captures that a listener made of the last file if that file is cut off, and returns them.
func (l *Log) NoteCut(captures []*model.Capture) []*model.Capture {
	l.files[len(l.files)-1].noteCut(captures)
	return captures
}

const cutNote = "%s is cut off, and was read up to there."

func (f fileSummary) noteCut(captures []*model.Capture) {
	if f.cutOff && len(captures) > 0 {
		captures[0].Limit(cutNote, f.name)
	}
}

// Sniff reports whether the start of a file holds a line of the runtime's or a benchmark's result.
func Sniff(head []byte) bool {
	l := New(Options{})
	return l.Read("", bytes.NewReader(head)) == nil && l.files[0].unusable == nil
}
