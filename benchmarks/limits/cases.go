package main

import (
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
	"github.com/klauspost/compress/zstd"

	"gotoll/benchmarks/internal/harness"
)

// A writer writes the content of a case's file, given the file's number.
type writer func(w io.Writer, file int)

const (
	mb       = 1 << 20
	cycle    = "gc %[1]d @%[1]d.000s 1%%: 0.10+20+0.10 ms clock, 0.20+4.0/16/0+0.20 ms cpu, 4->4->1 MB, 4 MB goal, 2 P"
	stack    = "goroutine %d [select]:\nmain.f()\n\t/app/main.go:%[1]d +0x1\ncreated by main.main\n\t/app/main.go:%[1]d +0x1\n\n"
	oldTrace = "go 1.21 trace\x00\x00\x00"
	newTrace = "go 1.26 trace\x00\x00\x00"
)

var cases = []struct {
	name  string
	files int
	write writer
}{
	{"profile: 240 MiB of samples", 1, gzipped(repeated("\x0a\x02\x08\x01", "\x12\x02\x08\x01", 240*mb))},
	{"profile: samples within 64 MiB", 1, gzipped(repeated("\x0a\x02\x08\x01", "\x12\x02\x08\x01", 60*mb))},
	{"profile: samples that just parse", 1, repeated("\x0a\x02\x08\x01", "\x12\x02\x08\x01", 5*mb)},
	{"profile: inlined calls", 1, built("cpu", 100_000, 1, 10_000, 1, 1)},
	{"profile: long names", 1, built("cpu", 15_000, 1, 1, 15_000, 1200)},
	{"profile: CPU, at the limits", 1, built("cpu", 240_000, 16, 1, 99_000, 1)},
	{"profile: heap, at the limits", 1, built("alloc_space", 240_000, 16, 1, 99_000, 1)},
	{"profile: goroutines, at the limits", 1, built("goroutine", 150_000, 25, 1, 99_000, 1)},
	{"profile: many files", 300, built("cpu", 5000, 30, 1, 1000, 1)},

	{"line: false headers", 1, repeated("", "goroutine 1 [", 31*mb)},
	{"line: a flattened dump", 1, numbered(strings.ReplaceAll(stack, "\n", " "), 45_000)},
	{"line: flattened, unclosed headers", 1, repeated("goroutine 1 [a]: a.go:1 ", "goroutine 1 [ a() ", 31*mb)},
	{"line: false cycles", 1, repeated("", "gc 1 ", 31*mb)},
	{"line: cycles", 1, numbered(cycle+" ", 280_000)},
	{"line: carriage returns", 1, wrapped("gc ", "\r", 31*mb, "x")},
	{"line: markup", 1, repeated("gc ", `<a \\^[[1&#`, 31*mb)},
	{"line: JSON messages", 1, wrapped(`{"log":["gc "`, `,""`, 31*mb, "]}")},
	{"line: JSON with a long key", 1, wrapped(`{"gc `+strings.Repeat("k", mb)+`":[""`, `,""`, 30*mb, "]}")},
	{"line: CSV cells", 1, repeated("at,message\ngc ", ",", 31*mb)},

	{"text: packed false headers", 1, gzipped(repeated("", "goroutine 1 [\n", 500*mb))},
	{"text: packed false cycles", 1, gzipped(repeated("", "x gc 1\n", 500*mb))},
	{"text: packed false benchmarks", 1, gzipped(repeated("", "BenchmarkA 1 1 x 1 1 x 1 1 x ns/op\n", 500*mb))},
	{"text: packed JSON", 1, gzipped(repeated("", `{"a":"gc "}`+"\n", 500*mb))},
	{"text: a bomb of cycles", 1, gzipped(repeated("", fmt.Sprintf(cycle+"\n", 2), 600*mb))},
	{"text: three zstd windows", 1, zstandard(zstandard(zstandard(repeated("", "y\n", 600*mb))))},
	{"text: cut cycles of many sources", 1, numbered("app%dx | gc %[1]d @1.000s 1%%: 0.10+20\n", 300_000)},

	{"log: cut cycles of many sources", 1, numbered("app%dx | gc %[1]d @1.000s 1%%: 0.10+20\n"+cycle+"\n", 100_000)},
	{"log: many processes", 1, numbered("app%[1]dx | "+strings.Replace(cycle, "%[1]d", "2", 1)+"\n", 20_000)},
	{"log: many files", 4900, func(w io.Writer, file int) { numbered(fmt.Sprint("app", file, "x | ", cycle, "\n"), 100)(w, 0) }},
	{"dump: different stacks", 1, numbered(stack, 2_000_000)},
	{"dump: different stacks, at the limits", 1, numbered(stack, 49_000)},
	{"dump: one stack", 1, numbered("goroutine %d [select]:\n", 5_000_000)},
	{"dump: many files", 10_000, numbered(stack, 5)},
	{"dump: a profile's records", 1, repeated("goroutine profile: total 1\n", "1 @ 0x1\n", 200*mb)},
	{"benchmarks: too many", 1, numbered("BenchmarkA%d 1 1 ns/op\n", 2_000_000)},
	{"benchmarks: at the limit", 1, numbered("BenchmarkA%d 1 1 ns/op 1 B/op 1 allocs/op\n", 20_000)},

	{"trace: tiny batches", 1, repeated(newTrace, "\x01\x01\x01\x01\x01\x11", 200*mb)},
	{"trace: an endless generation", 1, repeated(newTrace, fullBatch(), 1000*mb)},
	{"trace: old, of tiny events", 1, repeated(oldTrace+"\x41\x00\x01", "\x06\x01", 31*mb)},
	{"trace: old, too large", 1, repeated(oldTrace+"\x41\x00\x01", "\x06\x01", 200*mb)},
}

func fullBatch() string {
	const size = 60_000
	return string(binary.AppendUvarint([]byte("\x01\x01\x01\x01"), size)) + strings.Repeat("\x11", size)
}

// wrapped writes a piece again and again up to a size, between a start and an end.
func wrapped(start, piece string, size int, end string) writer {
	return func(w io.Writer, _ int) {
		io.WriteString(w, start)
		chunk := strings.Repeat(piece, 1+(64<<10)/len(piece))
		for range size / len(chunk) {
			io.WriteString(w, chunk)
		}
		io.WriteString(w, end)
	}
}

func repeated(start, piece string, size int) writer { return wrapped(start, piece, size, "") }

// numbered writes a format with each number up to a count.
func numbered(format string, count int) writer {
	return func(w io.Writer, _ int) {
		for i := range count {
			fmt.Fprintf(w, format, i+1)
		}
	}
}

// built writes a profile whose stacks are drawn from some locations, each with so many inlined calls.
func built(sampleType string, samples, depth, inlined, locations, nameBytes int) writer {
	return func(w io.Writer, _ int) {
		p := &profile.Profile{SampleType: []*profile.ValueType{{Type: sampleType}}}
		for i := range uint64(locations) {
			name := fmt.Sprint("main.", strings.Repeat("f", nameBytes), i)
			f := &profile.Function{ID: i + 1, Name: name, Filename: "/app/main.go"}
			lines := slices.Repeat([]profile.Line{{Function: f, Line: int64(i + 1)}}, inlined)
			p.Function = append(p.Function, f)
			p.Location = append(p.Location, &profile.Location{ID: i + 1, Line: lines})
		}
		for i := range samples {
			s := &profile.Sample{Value: []int64{10_000_000}}
			for j := range depth {
				s.Location = append(s.Location, p.Location[(i+j*(1+i/locations))%locations])
			}
			p.Sample = append(p.Sample, s)
		}
		harness.Check(p.Write(w))
	}
}

func gzipped(write writer) writer {
	return func(w io.Writer, file int) {
		z, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		write(z, file)
		harness.Check(z.Close())
	}
}

func zstandard(write writer) writer {
	return func(w io.Writer, file int) {
		z, err := zstd.NewWriter(w, zstd.WithWindowSize(128*mb), zstd.WithEncoderConcurrency(1))
		harness.Check(err)
		write(z, file)
		harness.Check(z.Close())
	}
}
