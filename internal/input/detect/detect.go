// Package detect is the way in for the files that users bring. It unpacks each,
// tells its kind by its content, calls that kind's reader, and joins the
// captures that are of one process. It runs nothing that a file names.
package detect

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/core/origin"
	"gotoll/internal/core/unit"
	"gotoll/internal/input/dump"
	"gotoll/internal/input/exectrace"
	"gotoll/internal/input/gclog"
	"gotoll/internal/input/limit"
	"gotoll/internal/input/profile"
	"gotoll/internal/input/recording"
)

// Options say where input comes from, and which part of a log to take.
type Options struct {
	Stdin     io.Reader        // the file named -
	Workspace origin.Workspace // where the user's source may be
	Log       gclog.Options
}

// maxFiles is the most files that one report reads.
const maxFiles = 10_000

// A loader gathers what some files hold.
type loader struct {
	rec      *model.Recording // the recordings among them, which are complete as they are
	parts    []*model.Capture // profiles, traces and dumps, with frames as the runtime has them
	log      *gclog.Log       // of all text, as a process may go on from one file to the next
	results  []*model.Capture // of benchmarks
	unusable []error          // for each text that held nothing

	budget    limit.Budget
	opened    []fs.FileInfo
	conflicts map[string]bool // positions at which the recordings have different text
}

func newLoader(o gclog.Options) *loader {
	return &loader{rec: &model.Recording{Sources: map[string]*model.Source{}}, log: gclog.New(o), conflicts: map[string]bool{}}
}

// Load reads files into one recording. Every error is about the input, and names it.
func Load(names []string, o Options) (*model.Recording, Files, error) {
	if err := o.Log.Check(); err != nil {
		return nil, nil, err
	}
	if len(names) > maxFiles {
		return nil, nil, fmt.Errorf("%d files are named, and one report reads at most %d; give fewer, or pipe logs through cat", len(names), maxFiles)
	}
	l := newLoader(o.Log)
	for i, name := range names {
		var err error
		switch {
		case isPasted(name):
			name = "pasted line"
			err = l.read(name, strings.NewReader(names[i]))
		case name != "-":
			err = l.open(name)
		case slices.Index(names, name) == i:
			name = "standard input"
			err = l.read(name, o.Stdin)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%.200s: %w", name, err)
		}
	}
	files, err := l.finish(o)
	if err != nil {
		return nil, nil, err
	}
	return l.rec, files, nil
}

// finish adds a capture for each process to the recording, with notes on what was left out.
func (l *loader) finish(o Options) (Files, error) {
	logs, err := l.log.Captures()
	if err != nil {
		return nil, err
	}
	parts := slices.Concat(l.parts, logs, l.results)
	needsLog := o.Log != gclog.Options{} && len(logs) == 0
	if needsLog || len(parts)+len(l.rec.Captures) == 0 {
		if len(l.unusable) > 0 {
			return nil, errors.Join(l.unusable...)
		}
		if needsLog {
			return nil, errors.New("--from, --to and --requests are for a runtime's log, and no file is one; leave them out")
		}
		return Files{}, nil // only recordings, and they are empty
	}

	files := Files{}
	for _, group := range groupByProcess(parts) {
		c, found := Join(group, o.Workspace)
		l.rec.Captures = append(l.rec.Captures, c)
		maps.Copy(files, found)
	}
	first := l.rec.Captures[0]
	for _, err := range l.unusable {
		first.Limit("Left out: %s", err)
	}
	if len(l.conflicts) > 0 {
		first.Limit("The recordings' sources differ at %s, for which no text is shown and rules that need it do not run. "+
			"Report on each alone, or compare two with --base.", unit.Counted(float64(len(l.conflicts)), "line"))
	}
	return files, nil
}

// isPasted reports whether an argument is no file's name, but itself a line of the runtime's or a benchmark's.
func isPasted(name string) bool {
	if _, err := os.Stat(name); err == nil {
		return false
	}
	l := newLoader(gclog.Options{})
	return l.readText(name, strings.NewReader(name), false) == nil && len(l.unusable) == 0
}

const zipMagic = "PK\x03\x04"

func (l *loader) open(name string) error {
	f, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("there is no such file; `gotoll help report` says what can be read")
	} else if err != nil {
		return fmt.Errorf("it cannot be opened: %w", errors.Unwrap(err))
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(l.opened, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil // as when two patterns match it
	}
	l.opened = append(l.opened, info)

	head := make([]byte, len(zipMagic))
	f.ReadAt(head, 0) // this fails for a pipe, which read can take
	if info.IsDir() || string(head) == zipMagic {
		return l.addRecording(recording.Open(name))
	}
	return l.read(name, f)
}

// read reads a file of any kind from its start to its end.
func (l *loader) read(name string, r io.Reader) error {
	return unpack(r, func(s *stream) error {
		if bytes.HasPrefix(s.head, []byte(zipMagic)) {
			return l.addRecording(recording.Read(s))
		}
		c, err := readBinary(s, l.budget)
		switch {
		case err != nil:
			return err
		case c != nil:
			return l.addParts(name, c)
		}
		return l.readText(name, s, s.compressed)
	})
}

// readBinary reads a trace or a profile, within what is left of a budget. It returns nil for any other content.
func readBinary(s *stream, budget limit.Budget) (*model.Capture, error) {
	switch {
	case exectrace.IsTrace(s.head):
		return exectrace.Read(s)
	case profile.IsProfile(s.head):
		return profile.Read(s, budget)
	}
	return nil, nil
}

func (l *loader) addParts(name string, parts ...*model.Capture) error {
	for _, c := range parts {
		c.Inputs[0].Name = name
		if err := l.budget.AddCapture(c); err != nil {
			return err
		}
	}
	l.parts = append(l.parts, parts...)
	return limit.CheckMemory()
}

func (l *loader) addRecording(rec *model.Recording, err error) error {
	if errors.Is(err, recording.ErrNotRecording) {
		return errors.New("it is a folder or a zip file, but not a gotoll recording; name the logs, profiles, traces or dumps in it")
	} else if err != nil {
		return err
	}
	if l.rec.Command == nil {
		l.rec.Command = rec.Command
	}
	isFirst := len(l.rec.Captures)+len(l.parts) == 0
	l.rec.Captures = append(l.rec.Captures, rec.Captures...)
	l.addSources(rec.Sources)
	if isFirst {
		return nil // it has kept to package recording's own limits
	}
	return limit.CheckMemory()
}

// addSources keeps the lines on which the recordings agree, as all subjects share them.
func (l *loader) addSources(sources map[string]*model.Source) {
	for position, s := range sources {
		known := l.rec.Sources[position]
		switch {
		case s == nil || l.conflicts[position]:
		case known != nil && known.Text != s.Text:
			l.conflicts[position] = true
			delete(l.rec.Sources, position)
		case known == nil || s.Facts != nil:
			l.rec.Sources[position] = s
		}
	}
}

// Read reads a profile, a trace or a dump, for Join. It finds nothing in other text.
func Read(name string, r io.Reader) (parts []*model.Capture, err error) {
	l := newLoader(gclog.Options{})
	err = unpack(r, func(s *stream) error {
		c, err := readBinary(s, l.budget)
		found := []*model.Capture{c}
		if c == nil && err == nil {
			found, err = dump.Read(limit.WatchMemory(s))
		}
		if err != nil {
			return err
		}
		return l.addParts(name, found...)
	})
	if err != nil {
		return nil, err
	}
	return l.parts, nil
}
