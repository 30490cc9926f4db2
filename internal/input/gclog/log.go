// Package gclog turns what the Go runtime prints into a capture for each
// process: gctrace, gcpacertrace, scavtrace, schedtrace, inittrace, stackDebug
// and stack overflows. Package detect feeds it the lines that logtext unwraps.
//
// It streams, in four steps:
//
//  1. A File matches each line against the runtime's formats, which gives a
//     record (file.go, formats.go, fields.go, match.go, record.go).
//  2. A line that was folded, or torn by the program's own output, is put together
//     from its fragments (fragment.go, tear.go, reassemble.go).
//  3. A grouper decides which process printed each record (grouper.go, process.go,
//     duplicates.go), and the process adds it to sums of bounded size
//     (cyclestats.go, otherstats.go, timeline.go).
//  4. Each process becomes a model.Capture (capture.go).
package gclog

import "gotoll/internal/input/logtext"

// A Log gathers files, in any order. A process may be spread over several, and a file may hold several.
type Log struct {
	options Options
	grouper grouper
	files   []FileSummary
}

// A FileSummary is what is left to know of a file once its records have gone to their processes.
type FileSummary struct {
	Records int64 // lines of the runtime's that were read
	Cycles  int64 // those of them that are gctrace's
	Damaged int64 // lines of gctrace that could not be read
	TooOld  bool  // it holds the gctrace of Go 1.4 or earlier

	name      string
	firstText []byte   // of the first record
	notes     []string // for the first process in it
}

// New returns a Log without files.
func New(o Options) *Log {
	l := &Log{options: o}
	l.grouper = grouper{options: &l.options, rows: maxKeptCycles, seen: newDuplicates()}
	return l
}

// Open starts a file. The caller passes each of the scanner's lines to the File, and closes it before it opens the next.
func (l *Log) Open(name string, scanner *logtext.Scanner) *File {
	l.grouper.startFile(name)
	return &File{log: l, scanner: scanner, offersLeft: freeOffers, summary: FileSummary{name: name}}
}

// Note adds a caveat about the file that was closed last.
func (l *Log) Note(sentence string) {
	last := &l.files[len(l.files)-1]
	last.notes = append(last.notes, sentence)
}
