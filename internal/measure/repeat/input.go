package repeat

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"gotoll/internal/core/unit"
)

// An Input is a standard input that every run reads from the same start. Runs must not overlap.
type Input struct {
	file   *os.File
	start  int64
	copied bool // the file is gotoll's own
}

const (
	// maxPiped is the most bytes that are copied from a pipe, which may have no end. A file needs no copy.
	maxPiped = 512 << 20
	// inputWait is how long a pipe may stay silent before it is taken to be one that nobody writes to.
	inputWait = 2 * time.Second
)

// SaveInput makes what a file or pipe gives fit for many runs, with a copy in dir if it needs one.
// It returns nil if there is no input, as with a terminal or a device. The caller must close it.
func SaveInput(ctx context.Context, in io.Reader, dir string, notes io.Writer) (*Input, error) {
	if f, isFile := in.(*os.File); isFile {
		info, err := f.Stat()
		if err == nil && info.Mode().IsRegular() {
			start, err := f.Seek(0, io.SeekCurrent)
			return &Input{file: f, start: start}, err
		}
		if err != nil || info.Mode()&os.ModeNamedPipe == 0 {
			return nil, nil
		}
	}
	if in == nil {
		return nil, nil
	}
	return savePiped(ctx, in, maxPiped, dir, notes)
}

func savePiped(ctx context.Context, in io.Reader, limit int64, dir string, notes io.Writer) (*Input, error) {
	saved, err := os.CreateTemp(dir, "input")
	if err != nil {
		return nil, err
	}
	defer saved.Close() // which also stops the copying
	done := make(chan error, 1)
	go func() {
		n, err := io.Copy(saved, io.LimitReader(in, limit+1))
		if n > limit {
			err = fmt.Errorf("it is over %s", unit.Bytes(float64(limit)))
		}
		done <- err
	}()
	silence := time.After(inputWait)
	for {
		select {
		case err := <-done:
			if err != nil {
				return nil, fmt.Errorf("cannot keep standard input for each run (%w); "+
					"give it as a file, with < FILE, which may be of any size", err)
			}
			f, err := os.Open(saved.Name()) // so that no run can write to it
			return &Input{file: f, copied: true}, err
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-silence:
			if info, err := saved.Stat(); err == nil && info.Size() == 0 {
				fmt.Fprintln(notes, "gotoll: standard input is silent, so the runs get none")
				return nil, nil
			}
			fmt.Fprintln(notes, "gotoll: reading standard input to its end, to give to each run")
		}
	}
}

// rewind returns the input for one more run.
func (in *Input) rewind() (*os.File, error) {
	_, err := in.file.Seek(in.start, io.SeekStart)
	return in.file, err
}

// Close releases the copy, if there is one. A nil input has none.
func (in *Input) Close() {
	if in != nil && in.copied {
		in.file.Close()
	}
}
