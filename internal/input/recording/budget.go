package recording

// A small file can unpack to any size, and a short profile can name one long stack a million times.
// So the reader pays for each thing out of a budget before it makes it.

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
)

// defaultLimit is the memory, in bytes, that the contents of a recording may take. It leaves
// room within 1 GiB for the garbage of making a report.
const defaultLimit = 640 << 20

// LimitVar names the environment variable that replaces defaultLimit.
const LimitVar = "GOTOLL_READ_BYTES"

// What things cost in bytes of memory, with what the analyses and renderers then make of them.
const (
	captureCost = 16 << 10
	elementCost = 96      // a value in a JSON document
	entryCost   = 192     // a string, function, location or line of a profile
	rowCost     = 256     // an event
	stackCost   = 384     // a distinct call stack, without its frames
	frameCost   = 64      // a frame of such a stack
	siteCost    = 4 << 10 // a place in the code that a report lists
	textCost    = 6       // a byte of text, which a report may quote more than once
)

// maxDepth bounds the frames of a stack. The probes keep 128 PCs, each with up to 32 inlined calls.
const maxDepth = 128 * 32

var (
	errMemory = errors.New("it would take too much memory")
	errWork   = errors.New("it unpacks to too much")
)

// A budget is what a reader may still spend.
type budget struct {
	limit  int64 // what it started with
	memory int64 // bytes
	work   int64 // bytes to unpack or to look at, which bounds the time to a refusal
}

func newBudget(limit int64) *budget { return &budget{limit: limit, memory: limit, work: limit} }

// userBudget returns the budget for a recording that may come from anywhere.
func userBudget() (*budget, error) {
	text := os.Getenv(LimitVar)
	if text == "" {
		return newBudget(defaultLimit), nil
	}
	limit, err := strconv.ParseInt(text, 10, 64)
	if err != nil || limit < 1<<20 {
		return nil, fmt.Errorf("%s=%s: give a number of bytes from 1048576 up", LimitVar, text)
	}
	return newBudget(limit), nil
}

// maxMember bounds the unpacked bytes of a member that is read whole, and of a recording from a pipe.
func (b *budget) maxMember() int64 { return b.limit / 5 }

// maxLines bounds the records of one member. A process keeps at most 200,000 GC cycles.
func (b *budget) maxLines() int64 { return b.limit / 2048 }

// maxDirectory bounds the bytes in which a zip file lists its members.
func (b *budget) maxDirectory() int64 { return b.limit / 20 }

// hold pays for some bytes of memory.
func (b *budget) hold(bytes int64) error {
	b.memory -= bytes
	if b.memory < 0 {
		return errMemory
	}
	return nil
}

// spend pays for handling some bytes.
func (b *budget) spend(bytes int64) error {
	b.work -= bytes
	if b.work < 0 {
		return errWork
	}
	return nil
}

// explain returns the error that the user gets for a failure at a member.
func (b *budget) explain(member string, err error) error {
	if errors.Is(err, errMemory) || errors.Is(err, errWork) {
		return fmt.Errorf("the recording is too large at %q (%w; the limit is %d MiB); if you trust it, raise %s from %d",
			member, err, b.limit>>20, LimitVar, b.limit)
	}
	return fmt.Errorf("the recording is damaged at %q (%w); copy or record it again", member, err)
}

// A paidReader spends a budget's work on the bytes that it passes on.
type paidReader struct {
	from   io.Reader
	budget *budget
}

func (r paidReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	if err := r.budget.spend(int64(n)); err != nil {
		return 0, err
	}
	return n, err
}

// A paidReaderAt is a paidReader for a zip file, whose members may overlap.
type paidReaderAt struct {
	from   io.ReaderAt
	budget *budget
}

func (r *paidReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.from.ReadAt(p, offset)
	if err := r.budget.spend(int64(n)); err != nil {
		return 0, err
	}
	return n, err
}
