package fix

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"gotoll/internal/code/rewrite"
	"gotoll/internal/host/scratch"
)

// Write makes all of the changes to the user's files, or none. Each file is replaced in one step.
func Write(changes []rewrite.Change) error {
	for _, c := range changes {
		if now, err := os.ReadFile(c.Path); err != nil || !bytes.Equal(now, c.Before) {
			return fmt.Errorf("%s has changed since it was measured, so nothing was written; apply the diff by hand, or run again", c.Path)
		}
		if err := scratch.CheckWritable(c.Path); err != nil {
			return fmt.Errorf("%s cannot be written (%w), so nothing was; apply the diff by hand", c.Path, err)
		}
	}
	for i, c := range changes {
		if err := replace(c.Path, c.After); err != nil {
			err = fmt.Errorf("%s cannot be written (%w), so the other files were put back", c.Path, err)
			for _, done := range changes[:i] {
				err = errors.Join(err, replace(done.Path, done.Before))
			}
			return err
		}
	}
	return nil
}

func replace(path string, content []byte) error {
	return scratch.WriteFile(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
