package fix

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"gotoll/internal/code/rewrite"
)

// Write makes all of the changes to the user's files, or none.
func Write(changes []rewrite.Change) error {
	for _, c := range changes {
		if err := checkWritable(c); err != nil {
			return err
		}
	}
	for i, c := range changes {
		err := overwrite(c.Path, c.After)
		if err == nil {
			continue
		}
		err = fmt.Errorf("%w, so the files were put back; apply the diff by hand", err)
		for _, begun := range changes[:i+1] {
			err = errors.Join(err, overwrite(begun.Path, begun.Before))
		}
		return err
	}
	return nil
}

func checkWritable(c rewrite.Change) error {
	if now, err := os.ReadFile(c.Path); err != nil || !bytes.Equal(now, c.Before) {
		return fmt.Errorf("%s has changed since it was measured, so nothing was written; "+
			"apply the diff by hand, or run again", c.Path)
	}
	// The system lets root write to any file, so the mode has to be asked.
	if info, err := os.Stat(c.Path); err == nil && info.Mode()&0o222 == 0 {
		return fmt.Errorf("%s is read-only, so nothing was written; make it writable, and apply the diff", c.Path)
	}
	f, err := os.OpenFile(c.Path, os.O_WRONLY, 0)
	if err != nil {
		return fmt.Errorf("%w, so nothing was written; apply the diff by hand", err)
	}
	return f.Close()
}

// overwrite changes a file's content in place, so that it keeps its owner, mode, attributes and links. It
// is cut to length only afterwards, so that even on a full disk it still has the room for its old content.
func overwrite(path string, content []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err == nil {
		err = f.Truncate(int64(len(content)))
	}
	return errors.Join(err, f.Close())
}
