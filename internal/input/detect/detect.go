// Package detect tells by its content what a file is, loads it, and makes one
// capture of the files that tell of one process. It runs nothing.
package detect

import (
	"bufio"
	"cmp"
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
	"gotoll/internal/input/profile"
	"gotoll/internal/input/recording"
)

// Options say where input comes from, and which part of a log to take.
type Options struct {
	Stdin     io.Reader        // the file named -
	Workspace origin.Workspace // where the user's source may be
	Log       gclog.Options
}

// A loader gathers what some files hold.
type loader struct {
	rec   *model.Recording // the recordings among them, which are complete as they are
	parts []*model.Capture // the rest, with frames as the runtime has them
	log   *gclog.Log       // all text, as a process may go on from one file to the next
	seen  []fs.FileInfo
	mixed map[string]bool // positions at which the recordings have different text
}

// Load reads files into one recording. Every error is about the input, and names it.
func Load(names []string, o Options) (*model.Recording, Files, error) {
	if err := o.Log.Check(); err != nil {
		return nil, nil, err
	}
	l := &loader{log: gclog.New(o.Log), mixed: map[string]bool{}, rec: &model.Recording{Sources: map[string]*model.Source{}}}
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
	logs, unusable := l.log.Captures()
	windowed := o.Log != gclog.Options{}
	switch {
	case unusable != nil && (windowed || len(l.parts)+len(l.rec.Captures) == 0):
		return nil, nil, unusable
	case windowed && !slices.ContainsFunc(logs, func(c *model.Capture) bool { return c.From(model.Log) }):
		return nil, nil, errors.New("--from, --to and --requests are for a runtime's log, and no file is one; leave them out")
	}
	files := Files{}
	for _, parts := range byProcess(append(l.parts, logs...)) {
		c, found := Join(parts, o.Workspace)
		l.rec.Captures = append(l.rec.Captures, c)
		maps.Copy(files, found)
	}
	if unusable != nil {
		l.rec.Captures[0].Limit("Left out: %s", unusable)
	}
	if len(l.mixed) > 0 && len(l.rec.Captures) > 0 {
		l.rec.Captures[0].Limit("The recordings' sources differ at %s, for which no text is shown and rules that need it do not run. Report on each alone, or compare two with --base.",
			unit.Counted(float64(len(l.mixed)), "line"))
	}
	return l.rec, files, nil
}

// isPasted reports whether an argument is no file's name, but itself a line of the runtime's.
func isPasted(name string) bool {
	_, err := os.Stat(name)
	return err != nil && gclog.Sniff([]byte(name))
}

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
	if slices.ContainsFunc(l.seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil // as when two patterns match it
	}
	l.seen = append(l.seen, info)
	head := make([]byte, len(zipMagic))
	if f.ReadAt(head, 0); info.IsDir() || string(head) == zipMagic {
		return l.addRecording(recording.Open(name))
	}
	return l.read(name, f)
}

const zipMagic = "PK\x03\x04"

func (l *loader) addRecording(rec *model.Recording, err error) error {
	if errors.Is(err, recording.ErrNotRecording) {
		return errors.New("it is a folder or a zip file, but not a gotoll recording; name the logs, profiles, traces or dumps in it")
	} else if err != nil {
		return err
	}
	if l.rec.Command == nil {
		l.rec.Command = rec.Command
	}
	l.rec.Captures = append(l.rec.Captures, rec.Captures...)
	l.addSources(rec.Sources)
	return nil
}

// addSources keeps the lines on which the recordings agree, as all subjects share them.
func (l *loader) addSources(sources map[string]*model.Source) {
	for position, s := range sources {
		switch known := l.rec.Sources[position]; {
		case s == nil || l.mixed[position]:
		case known != nil && known.Text != s.Text:
			l.mixed[position] = true
			delete(l.rec.Sources, position)
		case known == nil || s.Facts != nil:
			l.rec.Sources[position] = s
		}
	}
}

func (l *loader) read(name string, r io.Reader) error {
	parts, err := read(name, r, func(content *bufio.Reader, head []byte) ([]*model.Capture, error) {
		if hasPrefix(head, zipMagic) {
			return nil, l.addRecording(recording.Read(content))
		}
		if err := foreign(head); err != nil {
			return nil, err
		}
		var stacks dump.Reader
		if err := l.log.Read(name, content, &stacks); err != nil {
			return nil, cmp.Or(errors.Unwrap(err), err) // without the name
		}
		return l.log.NoteCut(stacks.Captures()), nil
	})
	l.parts = append(l.parts, parts...)
	return err
}

// Read reads a profile, a trace or a dump, for Join. It finds nothing in other text.
func Read(name string, r io.Reader) ([]*model.Capture, error) {
	return read(name, r, func(content *bufio.Reader, _ []byte) ([]*model.Capture, error) { return dump.Read(content) })
}

// read unpacks a stream, and reads it as a trace, as a profile or else with other.
func read(name string, r io.Reader, other func(content *bufio.Reader, head []byte) ([]*model.Capture, error)) ([]*model.Capture, error) {
	s, err := unpack(r)
	defer s.close()
	if err != nil {
		return nil, err
	}
	parts := make([]*model.Capture, 1)
	switch {
	case exectrace.IsTrace(s.head):
		parts[0], err = exectrace.Read(s.Reader)
	case profile.Sniff(s.head):
		parts[0], err = profile.Read(s.Reader)
	default:
		parts, err = other(s.Reader, s.head)
	}
	if s.overflowed {
		err = errTooLarge // whatever the reader made of it
	}
	if err != nil {
		return nil, err
	}
	for _, c := range parts {
		c.Inputs[0].Name = name
	}
	return parts, nil
}
