package dump

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gotoll/internal/core/model"
)

// A lastWords is a line that says that a process is dying. Programs log such
// words too, so it counts as a crash only with the right stack after it.
type lastWords struct {
	model.Crash
	repanicked   bool // it follows another panic, so deferred calls were running
	needsNoStack bool // only the runtime prints them so
}

// A crashReader finds last words in the lines before a dump.
type crashReader struct {
	pending    *lastWords // not yet followed by a goroutine
	blockBytes int64      // what the runtime said, just before them, that it could not allocate
	linesSince int
}

const (
	panicPrefix = "panic: "
	fatalPrefix = "fatal error: "
	blockPrefix = "runtime: out of memory: cannot allocate "
)

var (
	// The signals on which the runtime throws, as its fatalsignal and winthrow print them.
	fatalSignal = regexp.MustCompile(`^(?:SIG(?:ILL|TRAP|ABRT|BUS|FPE|SEGV|STKFLT|SYS): [a-z -]*[a-z]|Exception 0x[0-9a-f]{8})`)
	// Fatal errors that are the runtime's even if no stack follows. A C compiler's start with "fatal error: " too.
	runtimeMessage = regexp.MustCompile(`^(?:runtime: |out of memory$|concurrent map |all goroutines are asleep)`)
)

// line reads a line, or the part of one before a goroutine's header. It reports whether that holds last words.
func (r *crashReader) line(text string) bool {
	const longestMargin = 1024
	r.linesSince++
	if r.pending != nil && r.linesSince > maxGap && !r.pending.needsNoStack {
		r.pending = nil
	}
	text = text[:min(len(text), longestMargin)]
	if !strings.Contains(text, ": ") && !strings.Contains(text, "Exception 0x") {
		return false
	}
	if _, after, ok := strings.Cut(text, blockPrefix); ok {
		digits, _, _ := strings.Cut(after, "-")
		r.blockBytes = number(digits)
	}
	if strings.Contains(text, "SIGQUIT: quit") {
		r.pending = nil // someone asked for the dump that follows
	}
	for at := range len(text) {
		if at > 0 && !strings.ContainsRune(" \t\"`|>=", rune(text[at-1])) {
			continue
		}
		if words := r.parse(text[:at], text[at:]); words != nil {
			r.pending, r.linesSince = words, 0
			return true
		}
	}
	return false
}

// parse returns the last words that a text starts with, or nil.
func (r *crashReader) parse(before, text string) *lastWords {
	words := func(kind model.CrashKind, message string) *lastWords {
		message, _, _ = strings.Cut(message, `\n`) // where the lines are quoted into one
		return &lastWords{Crash: model.Crash{Kind: kind, Message: strings.TrimSpace(fmt.Sprintf("%.200s", message))}}
	}
	if message, ok := strings.CutPrefix(text, panicPrefix); ok {
		followsPanic := r.pending != nil && r.pending.Kind == model.Panic && r.linesSince == 1
		// Where newlines were lost, the next panic and the signal are on this line too.
		if _, next, ok := strings.Cut(message, "\t"+panicPrefix); ok {
			message, followsPanic = next, true
		}
		message, _, _ = strings.Cut(message, " [signal ")
		w := words(model.Panic, message)
		w.repanicked = followsPanic || strings.Contains(message, " [recovered")
		w.Message, _, _ = strings.Cut(w.Message, " [recovered")
		w.needsNoStack = before == "" && strings.HasPrefix(message, "runtime error: ")
		return w
	}
	if message, ok := strings.CutPrefix(text, fatalPrefix); ok {
		w := words(model.FatalError, message)
		if strings.Contains(w.Message, "out of memory") || strings.Contains(w.Message, "cannot allocate memory") {
			w.Kind, w.Bytes = model.OutOfMemory, r.blockBytes
		}
		w.needsNoStack = runtimeMessage.MatchString(w.Message)
		r.blockBytes = 0
		return w
	}
	// A panic that a signal caused names it on its next line, after "[signal".
	if (strings.HasPrefix(text, "SIG") || strings.HasPrefix(text, "Exception")) && !strings.HasSuffix(before, "[signal ") {
		if name := fatalSignal.FindString(text); name != "" {
			return words(model.FatalSignal, name)
		}
	}
	return nil
}

// take returns the last words that a goroutine follows, if any, and forgets them.
func (r *crashReader) take() *lastWords {
	words := r.pending
	r.pending = nil
	if r.linesSince > maxGap {
		return nil
	}
	return words
}

// crash returns the crash, given the first goroutine after the words, or nil if the process lived on.
func (w *lastWords) crash(g *goroutine) *model.Crash {
	if w.Message == "stack overflow" {
		return nil // package gclog reads that one, with its recursion
	}
	if slices.ContainsFunc(g.stack, printsStacks) {
		return nil
	}
	if w.Kind == model.Panic && (g.state != "running" || isInDeferredCall(g.stack) && !w.repanicked) {
		return nil // the program recovered, and logged its own stack
	}
	crash := w.Crash
	crash.Stack = slices.Clone(g.stack)
	if crash.Kind == model.OutOfMemory && g.allocating > 0 {
		crash.Bytes = g.allocating // the block that the runtime names is rounded up
	}
	return &crash
}

func printsStacks(f model.Frame) bool {
	return f.Function == "runtime/debug.Stack" || f.Function == "runtime/pprof.writeGoroutineStacks"
}

// isInDeferredCall reports whether a stack is of a function that a panic has called.
func isInDeferredCall(stack model.Stack) bool {
	return slices.IndexFunc(stack, func(f model.Frame) bool { return f.Function == "runtime.gopanic" }) > 0
}

// allocationSize returns the size in a line such as runtime.mallocgc(0x180000000, 0x4e6d00, 0x1).
// It is zero for another call, and for an argument that is marked as doubtful.
func allocationSize(call string) int64 {
	arguments, ok := strings.CutPrefix(call, "runtime.mallocgc(")
	first, _, _ := strings.Cut(arguments, ",")
	size, err := strconv.ParseUint(first, 0, 62)
	if !ok || err != nil {
		return 0
	}
	return int64(size)
}
