package repeat

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"
)

const (
	maxInput = 4 << 30
	// inputWait is how long a pipe may stay silent before it is taken to be one that nobody writes to.
	inputWait = 2 * time.Second
)

// holdsInput reports whether a standard input is worth reading: a terminal or a device is not.
func holdsInput(in io.Reader) bool {
	f, isFile := in.(*os.File)
	if !isFile {
		return in != nil
	}
	info, err := f.Stat()
	return err == nil && (info.Mode().IsRegular() || info.Mode()&os.ModeNamedPipe != 0)
}

// SaveInput keeps what a file or pipe gives, so that every run can read it. It
// returns the copy's path, or "" if there is no input.
func SaveInput(ctx context.Context, in io.Reader, dir string, notes io.Writer) (string, error) {
	if !holdsInput(in) {
		return "", nil
	}
	saved, err := os.CreateTemp(dir, "input")
	if err != nil {
		return "", err
	}
	defer saved.Close()
	done := make(chan error, 1)
	go func() {
		n, err := io.Copy(saved, io.LimitReader(in, maxInput))
		if n == maxInput {
			err = fmt.Errorf("it is over %d GiB", maxInput>>30)
		}
		done <- err
	}()
	for silence := time.After(inputWait); ; {
		select {
		case err := <-done:
			if err != nil {
				return "", fmt.Errorf("cannot keep standard input for each run (%w); have the program open a file", err)
			}
			return saved.Name(), nil
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-silence:
			if info, err := saved.Stat(); err == nil && info.Size() == 0 {
				fmt.Fprintln(notes, "gotoll: standard input is silent, so the runs get none")
				return "", nil
			}
			fmt.Fprintln(notes, "gotoll: reading standard input to its end, to give to each run")
		}
	}
}
