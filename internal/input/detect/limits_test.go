package detect

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/input/limit"
)

// benchmarks/limits measures the time and memory of larger inputs of these kinds.
func TestInputPastALimitIsRefused(t *testing.T) {
	numbered := func(format string, count int) (text []byte) {
		for i := range count {
			text = fmt.Appendf(text, format, i+1)
		}
		return text
	}
	// Frames of zstd may follow each other, so a large file is cheap to make.
	packed := func(start, piece string, megabytes int) []byte {
		frame := zstandard(bytes.Repeat([]byte(piece), 1<<20/len(piece)))
		return append(zstandard([]byte(start)), bytes.Repeat(frame, megabytes)...)
	}
	for want, data := range map[string][]byte{
		"a profile of over 64 MiB": packed("\x0a\x02\x08\x01", "\x12\x02\x08\x01", 240),
		"resemble the runtime's":   packed("", "goroutine 1 [\n", 100),
		"a million others":         slices.Concat([]byte("gc "), bytes.Repeat([]byte("\r"), 2<<20), []byte("x")),
		"250,000 call stacks":      slices.Concat([]byte("goroutine profile: total 1\n"), bytes.Repeat([]byte("1 @\n"), limit.MaxStacks+2)),
		"100,000 different lines":  numbered("goroutine %d [select]:\na.f()\na.go:%[1]d\na.g()\nb.go:%[1]d\n", limit.MaxLines/2+1),
		"20,000 benchmarks":        numbered("BenchmarkA%d 1 1 ns/op\n", limit.MaxCaptures+1),
		"part of a goroutine dump": bytes.Repeat([]byte("goroutine 1 ["), 1<<17),
	} {
		if _, err := piped(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestABombIsRefusedBeforeItIsParsed(t *testing.T) {
	bomb := bytes.Repeat(zstandard(make([]byte, 8<<20)), 70)
	err := unpack(bytes.NewReader(bomb), func(s *stream) error {
		t.Error("it was given to a reader")
		_, err := io.Copy(io.Discard, s)
		return err
	})
	if err != errTooLarge {
		t.Errorf("got %v", err)
	}
}

func TestFilesShareTheirLimits(t *testing.T) {
	var half []byte
	for i := range limit.MaxCaptures/2 + 1 {
		half = fmt.Appendf(half, "BenchmarkA%d 1 1 ns/op\n", i)
	}
	second := temporary(t, half)
	_, _, err := Load([]string{temporary(t, half), second}, Options{})
	if err == nil || !strings.HasPrefix(err.Error(), second+": it takes the input over 20,000") {
		t.Errorf("got %v", err)
	}
	if _, _, err := Load(make([]string, maxFiles+1), Options{}); err == nil || !strings.Contains(err.Error(), "at most 10000") {
		t.Errorf("got %v", err)
	}
}
