// Package recording keeps a model.Recording on disk: as a folder while a program is
// measured, and as a zip file once it is sealed. Every report of a run is made from a
// recording that was read back, so a live report and a later one cannot differ.
package recording

import (
	"archive/zip"
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"gotoll/internal/core/model"
)

// Format changes only when the meaning of something already stored does.
const Format = 1

// The members of a recording. A capture also has those of lineMembers, and a profile for each of model.EventKinds.
const (
	manifestMember = "manifest.json"
	sourcesMember  = "sources.json"
	capturesFolder = "captures"
	infoMember     = "capture.json"
	endMember      = "end.json"
	profileSuffix  = ".pb.gz"
)

// A manifest marks a zip file as a recording, and says what made it.
type manifest struct {
	Format  int      `json:"format"`
	Gotoll  string   `json:"gotoll"`
	Command []string `json:"command"`
}

// A Dir is a recording that is still being written. Several processes may add to it at once.
type Dir string

// Create starts a recording of a command in a new folder.
func Create(path string, command []string) (Dir, error) {
	if err := os.MkdirAll(filepath.Join(path, capturesFolder), 0o700); err != nil {
		return "", err
	}
	m := manifest{Format: Format, Gotoll: Version(), Command: Redact(command)}
	return Dir(path), writeJSON(filepath.Join(path, manifestMember), m)
}

// release is set by the linker, for a release's archives.
var release string

// Version returns the version of this gotoll.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(release, info.Main.Version, "(devel)")
	}
	return "(devel)"
}

// Add stores a capture. After an error, no part of it is left.
func (d Dir) Add(c *model.Capture) error {
	folder, err := d.newCaptureFolder()
	if err != nil {
		return err
	}
	if err := writeCapture(folder, c); err != nil {
		os.RemoveAll(folder)
		return fmt.Errorf("the recording lacks %s (%w); free some space or set TMPDIR", c.Name, err)
	}
	return nil
}

func (d Dir) newCaptureFolder() (string, error) {
	parent := filepath.Join(string(d), capturesFolder)
	existing, err := os.ReadDir(parent)
	if err != nil {
		return "", err
	}
	for n := len(existing) + 1; ; n++ {
		folder := filepath.Join(parent, fmt.Sprintf("%04d", n))
		if err := os.Mkdir(folder, 0o700); !errors.Is(err, fs.ErrExist) {
			return folder, err
		}
	}
}

// writeCapture writes the description after the data, since a reader skips a folder that has none.
func writeCapture(folder string, c *model.Capture) error {
	for _, kind := range model.EventKinds() {
		list := kind.List(c)
		if list.Len() == 0 {
			continue
		}
		write := func(w io.Writer) error { return writeProfile(w, list) }
		if err := writeFile(filepath.Join(folder, kind.Name+profileSuffix), write); err != nil {
			return err
		}
	}
	for _, m := range lineMembers(c) {
		if m.length == 0 {
			continue
		}
		if err := writeFile(filepath.Join(folder, m.name), m.write); err != nil {
			return err
		}
	}
	if err := writeJSON(filepath.Join(folder, infoMember), c.Info); err != nil || c.End == nil {
		return err
	}
	return writeJSON(filepath.Join(folder, endMember), c.End)
}

// SetSources stores what is known of the hot lines.
func (d Dir) SetSources(sources map[string]*model.Source) error {
	return writeJSON(filepath.Join(string(d), sourcesMember), sources)
}

// Seal writes the recording as a zip file.
func (d Dir) Seal(w io.Writer) error {
	zw := zip.NewWriter(w)
	folder := os.DirFS(string(d))
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		if strings.HasSuffix(name, ".gz") {
			header.Method = zip.Store
		}
		if info, err := entry.Info(); err == nil {
			header.Modified = info.ModTime()
		}
		member, err := zw.CreateHeader(header)
		if err != nil {
			return err
		}
		f, err := folder.Open(name)
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = io.Copy(member, f)
		return err
	})
	if err != nil {
		return err
	}
	return zw.Close()
}

// Write seals a recording that is in memory, by way of a new folder.
func Write(w io.Writer, rec *model.Recording, folder string) error {
	d, err := Create(folder, rec.Command)
	for i := 0; err == nil && i < len(rec.Captures); i++ {
		err = d.Add(rec.Captures[i])
	}
	if err == nil {
		err = d.SetSources(rec.Sources)
	}
	if err != nil {
		return err
	}
	return d.Seal(w)
}

func writeJSON(path string, value any) error {
	return writeFile(path, func(w io.Writer) error {
		e := json.NewEncoder(w)
		e.SetIndent("", "  ")
		return e.Encode(value)
	})
}

// writeFile leaves a whole file or none.
func writeFile(path string, fill func(io.Writer) error) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	err = fill(w)
	if err == nil {
		err = w.Flush()
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		os.Remove(path)
	}
	return err
}
