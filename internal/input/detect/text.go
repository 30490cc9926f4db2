package detect

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"gotoll/internal/core/unit"
	"gotoll/internal/input/bench"
	"gotoll/internal/input/dump"
	"gotoll/internal/input/gclog"
	"gotoll/internal/input/limit"
	"gotoll/internal/input/logtext"
	"gotoll/internal/input/memstats"
)

// maxFruitless is how many bytes of a compressed file's lines may be parsed
// before anything is found in them. Lines that the scanner skips do not count.
// Without it, a file of a few kilobytes could take a minute to refuse.
const maxFruitless = 32 << 20

var errFruitless = limit.Errorf("it is compressed, and has over %d MiB of lines that resemble the runtime's before any that is one; "+
	"if there are some further on, unpack it into a pipe to `gotoll report -`", maxFruitless>>20)

// textReaders are the three readers that share one pass over a text, as a log may hold all of their kinds.
type textReaders struct {
	log     *gclog.File
	stacks  dump.Reader
	results bench.Reader
}

// readText reads a file that is no recording, trace or profile. That it holds
// nothing of use is no error yet, as the next file may.
func (l *loader) readText(name string, r io.Reader, compressed bool) error {
	scanner := logtext.NewScanner(limit.WatchMemory(r), slices.Concat(gclog.Keywords(), dump.Keywords(), bench.Keywords())...)
	defer scanner.Stop()
	if err := refuseForeign(scanner.Opening()); err != nil {
		return err
	}
	if compressed {
		scanner.SetLimit(maxFruitless, errFruitless)
	}
	readers := textReaders{log: l.log.Open(name, scanner)}
	err := readers.scan(scanner)
	summary := readers.log.Close()
	cutOff := errors.Is(err, io.ErrUnexpectedEOF)
	if cutOff {
		err = nil
	}
	if err := cmp.Or(readers.log.Err(), err); err != nil {
		return err
	}

	dumps, results := readers.stacks.Captures(), readers.results.Captures(name)
	if summary.Records == 0 && len(dumps)+len(results) == 0 {
		if c := memstats.Read(scanner.Head()); c != nil {
			return l.addParts(name, c)
		}
		l.unusable = append(l.unusable, fmt.Errorf("%s %s", name, whyUnusable(summary, cutOff, scanner.Opening())))
		return nil
	}
	if cutOff {
		const note = "%s is cut off, and was read up to there."
		l.log.Note(fmt.Sprintf(note, name))
		if len(dumps) > 0 {
			dumps[0].Limit(note, name)
		}
		if len(results) > 0 {
			results[0].Limit(note, name)
		}
	}
	if summary.Cycles > 0 && len(results) > 0 {
		l.log.Note(fmt.Sprintf("%s also has results of %s, which a log cannot tie to cycles. `gotoll test -bench` can.",
			name, unit.Counted(float64(len(results)), "benchmark")))
		results = nil
	}
	for _, c := range results {
		if err := l.budget.AddCapture(c); err != nil {
			return err
		}
	}
	l.results = append(l.results, results...)
	return l.addParts(name, dumps...)
}

// scan passes the readers each line that one of them may want.
func (t *textReaders) scan(scanner *logtext.Scanner) error {
	var stacksWantNext, resultsWantNext bool
	for {
		if !t.log.WantsNext() && !stacksWantNext && !resultsWantNext {
			scanner.Skip()
		}
		if !scanner.Scan() {
			return scanner.Err()
		}
		line := scanner.Line()
		if taken := t.log.Line(line); !taken {
			stacksWantNext = t.stacks.Line(line)
			resultsWantNext = t.results.Line(line)
		}
		if err := cmp.Or(t.log.Err(), t.stacks.Err(), t.results.Err()); err != nil {
			return err
		}
		if t.log.Found() || t.stacks.Found() || t.results.Found() {
			scanner.SetLimit(0, nil)
		}
	}
}
