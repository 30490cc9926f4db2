package recording

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"strings"

	"gotoll/internal/core/model"
)

// ErrNotRecording is the error for a file that is something else.
var ErrNotRecording = errors.New("not a gotoll recording")

// members opens the files of a recording, by their paths in it.
type members map[string]func() (io.ReadCloser, error)

// Open reads a sealed recording, or the folder of one. It refuses one that would take
// more than defaultLimit bytes of memory.
func Open(name string) (*model.Recording, error) {
	b, err := userBudget()
	if err != nil {
		return nil, err
	}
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
		return readFolder(name, b)
	case info.Mode().IsRegular():
		return readZip(f, info.Size(), b)
	}
	return Read(f)
}

// Open reads back what gotoll has just recorded, however large that is.
func (d Dir) Open() (*model.Recording, error) { return readFolder(string(d), newBudget(math.MaxInt64)) }

// Read reads a sealed recording from a stream, within the limit of Open.
func Read(r io.Reader) (*model.Recording, error) {
	b, err := userBudget()
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r, b.maxMember()+1))
	if err != nil {
		return nil, err
	}
	size := int64(len(data))
	if size > b.maxMember() {
		return nil, fmt.Errorf("over %d MiB is too much for a pipe; save it as a file", b.maxMember()>>20)
	}
	b.memory -= size
	return readZip(bytes.NewReader(data), size, b)
}

func readFolder(dir string, b *budget) (*model.Recording, error) {
	folder := os.DirFS(dir)
	top, _ := fs.Glob(folder, "*.json")
	inCaptures, _ := fs.Glob(folder, capturesFolder+"/*/*")
	files := members{}
	for _, name := range append(top, inCaptures...) {
		files[name] = func() (io.ReadCloser, error) { return folder.Open(name) }
	}
	return read(files, b)
}

func readZip(r io.ReaderAt, size int64, b *budget) (*model.Recording, error) {
	// NewReader loads the list of members, which has a limit of its own.
	paid := &paidReaderAt{r, newBudget(b.maxDirectory())}
	archive, err := zip.NewReader(paid, size)
	switch {
	case errors.Is(err, errWork):
		return nil, b.explain("its list of members", err)
	case err != nil && startsAsZip(r):
		return nil, errors.New("the recording is cut off or damaged; copy it again, as a binary file")
	case err != nil:
		return nil, ErrNotRecording
	}
	const listCost = 8 // bytes of memory for each byte of that list
	b.memory -= listCost * (paid.budget.limit - paid.budget.work)
	paid.budget = b

	files := members{}
	for _, f := range archive.File {
		files[path.Clean(strings.ReplaceAll(f.Name, `\`, "/"))] = f.Open
	}
	return read(files, b)
}

func startsAsZip(r io.ReaderAt) bool {
	var magic [4]byte
	r.ReadAt(magic[:], 0)
	return string(magic[:]) == "PK\x03\x04"
}
