package detect

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"gotoll/internal/input/limit"
)

// A compressed file may unpack to freeBytes, and beyond that to maxRatio times
// its own size. Logs shrink by 5 to 50 times, and a bomb by 1,000 or more.
const (
	freeBytes = 512 << 20
	maxRatio  = 250
	maxWindow = 128 << 20 // of zstd, which is what its own tool allows
	maxLayers = 3         // a profile is gzip already, and people compress it again
	headBytes = 4 << 10
)

var errTooLarge = limit.Errorf("it unpacks to over %d MiB and over %d times its size, the limit for a compressed file; "+
	"if it is real, unpack it into a pipe to `gotoll report -`", freeBytes>>20, maxRatio)

// A stream is the content of a file, unpacked.
type stream struct {
	*bufio.Reader
	head       []byte // its start; valid until it is read
	compressed bool
	packed     int64 // bytes read from the file
	tooLarge   bool
}

// unpack takes gzip and zstd off a file, and calls read with the content.
func unpack(file io.Reader, read func(*stream) error) error {
	r := bufio.NewReader(sticky(file))
	if head, _ := r.Peek(8); !isGzip(head) && !isZstd(head) {
		return unpackOnce(r, read)
	}
	// Unpacking is far faster than parsing, so a trial on the file's start refuses a bomb at once.
	start, _ := io.ReadAll(io.LimitReader(r, freeBytes/maxRatio))
	discard := func(s *stream) error {
		_, err := io.Copy(io.Discard, s)
		return err
	}
	if err := unpackOnce(bytes.NewReader(start), discard); err == errTooLarge {
		return err
	}
	return unpackOnce(io.MultiReader(bytes.NewReader(start), r), read)
}

func unpackOnce(file io.Reader, read func(*stream) error) error {
	s := new(stream)
	var r io.Reader = readerFunc(func(p []byte) (int, error) {
		n, err := file.Read(p)
		s.packed += int64(n)
		return n, err
	})
	for layers := 0; ; layers++ {
		var err error
		s.Reader = bufio.NewReaderSize(sticky(r), 64<<10)
		s.head, err = s.Peek(headBytes)
		switch {
		case s.tooLarge:
			return errTooLarge
		case err != nil && err != io.EOF && (len(s.head) == 0 || layers == 0):
			return unreadable(err, s.compressed)
		case !isGzip(s.head) && !isZstd(s.head):
			err := read(s)
			if s.tooLarge {
				return errTooLarge // whatever the reader made of it
			}
			return err
		case layers == maxLayers:
			return fmt.Errorf("it is compressed more than %d times over; unpack it first", maxLayers)
		}
		s.compressed = true
		decompressor, err := newDecompressor(s.Reader, s.head)
		if err != nil {
			return unreadable(err, true)
		}
		defer decompressor.Close()
		r = s.guard(decompressor)
	}
}

func isGzip(head []byte) bool { return bytes.HasPrefix(head, []byte("\x1f\x8b")) }

func isZstd(head []byte) bool {
	skippableFrame := len(head) > 4 && head[0]>>4 == 5 && string(head[1:4]) == "\x2a\x4d\x18" // as pzstd's files begin
	return skippableFrame || bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd"))
}

func newDecompressor(r io.Reader, head []byte) (io.ReadCloser, error) {
	if isGzip(head) {
		return gzip.NewReader(r)
	}
	z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, err
	}
	return z.IOReadCloser(), nil
}

// guard holds a decompressor to the limit. Damage ends its output as a cut would, so that what came before is kept.
func (s *stream) guard(r io.Reader) io.Reader {
	var unpacked int64
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		unpacked += int64(n)
		if unpacked > max(freeBytes, maxRatio*s.packed) {
			s.tooLarge = true
			return 0, errTooLarge
		}
		if err != nil && err != io.EOF && unpacked > 0 {
			err = io.ErrUnexpectedEOF
		}
		return n, err
	})
}

// A readerFunc is a function that is an io.Reader.
type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// sticky repeats a reader's first error, which bufio's Peek would otherwise use up.
func sticky(r io.Reader) io.Reader {
	var err error
	return readerFunc(func(p []byte) (n int, _ error) {
		if err == nil {
			n, err = r.Read(p)
		}
		return n, err
	})
}

func unreadable(err error, compressed bool) error {
	switch {
	case !compressed:
		return fmt.Errorf("it cannot be read: %w", err)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("its zstd window is over the limit of %d MiB; unpack it into a pipe to `gotoll report -`", maxWindow>>20)
	}
	return errors.New("it is compressed, as a pprof profile is, but is cut off or damaged; " +
		"copy it again as a binary file, or let the program finish writing it")
}
