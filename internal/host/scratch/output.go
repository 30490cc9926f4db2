package scratch

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// CheckWritable returns the error that WriteFile would meet, as far as it can be known, and changes nothing.
func CheckWritable(path string) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return errors.New("it is a folder")
	case err == nil && !info.Mode().IsRegular():
		return nil // opening a pipe would block, or end it
	case err == nil:
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return cause(err)
		}
		f.Close()
	}
	f, err := os.CreateTemp(filepath.Dir(resolve(path)), ".gotoll-*")
	if err != nil {
		return cause(err)
	}
	defer os.Remove(f.Name())
	defer f.Close()
	_, err = f.Write(make([]byte, 4096))
	return cause(err)
}

// WriteFile replaces a file with what fill writes, or leaves it as it was. A
// device or pipe is written to in place.
func WriteFile(path string, fill func(io.Writer) error) error {
	mode := fs.FileMode(0o644) // less the umask
	info, err := os.Stat(path)
	exists := err == nil
	if exists && (!info.Mode().IsRegular() || isStandardStream(info)) {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return cause(err)
		}
		return fillAndClose(f, fill)
	} else if exists {
		mode = info.Mode().Perm()
	}
	path = resolve(path)
	f, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".gotoll-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return cause(err)
	}
	defer os.Remove(f.Name())
	if exists {
		f.Chmod(mode)
	}
	if err := fillAndClose(f, fill); err != nil {
		return err
	}
	return cause(os.Rename(f.Name(), path))
}

// isStandardStream reports whether a file is where output was redirected, as /dev/stdout may be.
func isStandardStream(info fs.FileInfo) bool {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if other, err := stream.Stat(); err == nil && os.SameFile(info, other) {
			return true
		}
	}
	return false
}

func fillAndClose(f *os.File, fill func(io.Writer) error) error {
	w := bufio.NewWriter(f)
	err := fill(w)
	if err == nil {
		err = w.Flush()
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	return cause(err)
}

// resolve follows links, so that a link is written through and not replaced.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	target, err := os.Readlink(path)
	if _, missing := os.Stat(path); err != nil || !errors.Is(missing, fs.ErrNotExist) {
		return path
	}
	// The link leads to a file that is still to be made.
	if !filepath.IsAbs(target) {
		dir, _ := filepath.Split(path)
		target = dir + target // Join would take a .. back over a link
	}
	dir, name := filepath.Split(target)
	dir, err = filepath.EvalSymlinks(dir + ".")
	if err != nil {
		return target
	}
	return resolve(filepath.Join(dir, name))
}

// cause drops the name of a temporary file from an error.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}
