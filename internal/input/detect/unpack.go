package detect

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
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

var errTooLarge = fmt.Errorf("it unpacks to over %d MiB and over %d times its size, the limit for a compressed file; "+
	"if it is real, unpack it into a pipe to `gotoll report -`", freeBytes>>20, maxRatio)

// A stream is the content of a file, unpacked.
type stream struct {
	*bufio.Reader
	head       []byte // its start; valid until it is read
	packed     int64  // bytes read from the file
	overflowed bool
	closers    []func()
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// unpack takes off gzip and zstd. The stream must be closed even after an error.
func unpack(file io.Reader) (*stream, error) {
	s := new(stream)
	var r io.Reader = readerFunc(func(p []byte) (int, error) {
		n, err := file.Read(p)
		s.packed += int64(n)
		return n, err
	})
	for layers := 0; ; layers++ {
		var err error
		s.Reader = bufio.NewReaderSize(sticky(r), headBytes)
		if s.head, err = s.Peek(headBytes); err != nil && err != io.EOF && (len(s.head) == 0 || layers == 0) {
			return s, unreadable(err, layers)
		}
		isGzip := hasPrefix(s.head, "\x1f\x8b")
		// A zstd file may begin with a frame to skip, as pzstd's do.
		isZstd := hasPrefix(s.head, "\x28\xb5\x2f\xfd") || len(s.head) > 4 && s.head[0]>>4 == 5 && hasPrefix(s.head[1:], "\x2a\x4d\x18")
		switch {
		case !isGzip && !isZstd:
			return s, nil
		case layers == maxLayers:
			return s, fmt.Errorf("it is compressed more than %d times over; unpack it first", maxLayers)
		case isGzip:
			r, err = gzip.NewReader(s.Reader)
		default:
			r, err = s.zstd()
		}
		if err != nil {
			return s, unreadable(err, layers+1)
		}
		r = s.guard(r)
	}
}

func (s *stream) zstd() (io.Reader, error) {
	z, err := zstd.NewReader(s.Reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err == nil {
		s.closers = append(s.closers, z.Close)
	}
	return z, err
}

func (s *stream) close() {
	for _, close := range s.closers {
		close()
	}
}

// guard holds a decompressor to the limit. Damage ends its output as a cut would, so that what came before is kept.
func (s *stream) guard(r io.Reader) io.Reader {
	var unpacked int64
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if unpacked += int64(n); unpacked > max(freeBytes, maxRatio*s.packed) {
			s.overflowed = true
			return 0, errTooLarge
		}
		if err != nil && err != io.EOF && err != io.ErrUnexpectedEOF && unpacked > 0 {
			err = io.ErrUnexpectedEOF
		}
		return n, err
	})
}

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

func unreadable(err error, layers int) error {
	switch {
	case layers == 0:
		return fmt.Errorf("it cannot be read: %w", err)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("its zstd window is over the limit of %d MiB; unpack it into a pipe to `gotoll report -`", maxWindow>>20)
	}
	return errors.New("it is compressed, as a pprof profile is, but is cut off or damaged; copy it again as a binary file, or let the program finish writing it")
}

func hasPrefix(head []byte, prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
