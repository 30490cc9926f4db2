package recording

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// Limits on decompressed bytes, well above what the probes' tables can fill.
const (
	maxMember    = 512 << 20
	maxRecording = 4 << 30
)

// ErrNotRecording is the error for a file that is something else.
var ErrNotRecording = errors.New("not a gotoll recording")

// Open reads a sealed recording, or the folder of one.
func Open(name string) (*model.Recording, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return read(os.DirFS(name))
	case info.Mode().IsRegular():
		return readZip(f, info.Size())
	}
	return Read(f)
}

// Read reads a sealed recording from a stream.
func Read(r io.Reader) (*model.Recording, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxMember+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxMember {
		return nil, fmt.Errorf("over %d MiB is too much for a pipe; save it as a file", maxMember>>20)
	}
	return readZip(bytes.NewReader(data), int64(len(data)))
}

func readZip(r io.ReaderAt, size int64) (*model.Recording, error) {
	archive, err := zip.NewReader(r, size)
	if err == nil {
		return read(archive)
	}
	var magic [4]byte
	if r.ReadAt(magic[:], 0); string(magic[:]) == "PK\x03\x04" {
		return nil, errors.New("the recording is cut off or damaged; copy it again, as a binary file")
	}
	return nil, ErrNotRecording
}

// A reader takes members from a recording, up to a total size.
type reader struct {
	files fs.FS
	left  int64
}

func read(files fs.FS) (*model.Recording, error) {
	r := &reader{files, maxRecording}
	var m manifest
	err := r.json(manifestMember, &m)
	_, otherShape := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case m.Format < 1 && (err == nil || otherShape):
		return nil, ErrNotRecording
	case m.Format > Format:
		return nil, fmt.Errorf("the recording has format %d and this gotoll reads up to %d; update gotoll", m.Format, Format)
	case err != nil:
		return nil, err
	}
	rec := &model.Recording{Command: m.Command}
	if err := r.json(sourcesMember, &rec.Sources); err != nil {
		return nil, err
	}
	folders, err := fs.ReadDir(files, capturesFolder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, folder := range folders {
		if !folder.IsDir() {
			continue
		}
		c, err := r.capture(path.Join(capturesFolder, folder.Name()))
		if err != nil {
			return nil, err
		}
		if c != nil {
			rec.Captures = append(rec.Captures, c)
		}
	}
	slices.SortStableFunc(rec.Captures, func(a, b *model.Capture) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Rank, b.Rank))
	})
	return rec, nil
}

// capture returns nil for a folder whose writer was killed before it said what it holds.
func (r *reader) capture(folder string) (*model.Capture, error) {
	c := new(model.Capture)
	if err := r.json(path.Join(folder, infoMember), &c.Info); err != nil || c.Kind == "" {
		return nil, err
	}
	if c.Totals == nil {
		c.Totals = metric.Set{}
	}
	errs := []error{
		r.json(path.Join(folder, endMember), &c.End),
		r.member(path.Join(folder, cyclesMember), lines(&c.Cycles)),
		r.member(path.Join(folder, seriesMember), lines(&c.Series)),
		r.member(path.Join(folder, stackLogMember), lines(&c.StackLog)),
		r.member(path.Join(folder, latencyMember), lines(&c.Latency)),
		r.member(path.Join(folder, lanesMember), lines(&c.Lanes)),
	}
	for _, t := range tables(c) {
		errs = append(errs, r.member(path.Join(folder, t.member), t.read))
	}
	return c, cmp.Or(errs...)
}

func (r *reader) json(name string, value any) error {
	return r.member(name, func(data []byte) error { return json.Unmarshal(data, value) })
}

func lines[T any](items *[]T) func([]byte) error {
	return func(data []byte) error {
		for d := json.NewDecoder(bytes.NewReader(data)); d.More(); {
			var item T
			if err := d.Decode(&item); err != nil {
				return err
			}
			*items = append(*items, item)
		}
		return nil
	}
}

// member passes a member's bytes to decode. One that is absent is no error.
func (r *reader) member(name string, decode func([]byte) error) error {
	data, err := r.bytes(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = decode(data)
	}
	if err != nil {
		return fmt.Errorf("the recording is damaged at %q (%w); copy or record it again", name, err)
	}
	return nil
}

func (r *reader) bytes(name string) ([]byte, error) {
	f, err := r.files.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var content io.Reader = f
	if strings.HasSuffix(name, ".gz") {
		if content, err = gzip.NewReader(f); err != nil {
			return nil, err
		}
	}
	limit := min(r.left, maxMember)
	data, err := io.ReadAll(io.LimitReader(content, limit+1))
	if r.left -= int64(len(data)); int64(len(data)) > limit {
		return nil, fmt.Errorf("it unpacks to over %d MiB, or the whole to over %d GiB", maxMember>>20, maxRecording>>30)
	}
	return data, err
}
