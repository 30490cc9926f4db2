package logtext

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
)

// scanAll returns each line as "text" or "source: text".
func scanAll(r io.Reader) (lines []string, err error) {
	s := NewScanner(r)
	for s.Scan() {
		if l := s.Line(); l.Source == "" {
			lines = append(lines, string(l.Text))
		} else {
			lines = append(lines, l.Source+": "+string(l.Text))
		}
	}
	return lines, s.Err()
}

var wrappings = []struct {
	name, in string
	want     []string
}{
	{"endings", "a\r\nb\rc\n\n\td", []string{"a", "b", "c", "", "\td"}},
	{"byte order mark", "\ufeffa\n", []string{"a"}},
	{"UTF-16", "\xff\xfea\x00\n\x00\x06\x22", []string{"a", "∆"}},
	{"truncated in place", "\x00\x00\x00a\n", []string{"a"}},
	{"terminal codes", "\x1b[01;31m\x1b[Ka\x1b[m \x1b]0;title\x07b ^[[0m", []string{"a b "}},
	{"web page", "<pre>3-&gt;4&nbsp;MB<br/>4-&amp;gt;5 chan<- x</pre>", []string{"3->4 MB", "4->5 chan<- x"}},
	{"editor", "3→4\u00a0MB\u200b", []string{"3->4 MB"}},
	{"escapes", `#011C:\new\a.go 3-\u003e4 1\/2 3-\>4`, []string{"\t" + `C:\new\a.go 3->4 1/2 3->4`}},
	{"container pieces", "2026-03-09T23:59:59Z stderr P a \n2026-03-09T23:59:59Z stdout F x\n2026-03-09T23:59:59Z stderr F b\n2026-03-09T23:59:59Z stderr P cut",
		[]string{"x", "a b", "cut"}},
	{"go test -json", `{"Package":"p","Output":"Benchmark \t"}` + "\n" + `{"Package":"p","Output":"1 ns/op\nok\n"}`, []string{"p: Benchmark \t1 ns/op", "p: ok"}},
	{"nested source", `{"log":"a","kubernetes":{"pod_name":"api-1"},"host":{"name":"n"}}`, []string{"api-1 n: a"}},
	{"a copy of the message", `{"message":"a b c d","event":{"original":"a b c d"}}`, []string{"a b c d"}},
	{"one document", `{"result":[{"stream":{"pod":"a"},"values":[["1","w x y z"],["2","w x y z"]]},{"stream":{"pod":"b"},"values":[["3","1 2 3 4"]]}]}`,
		[]string{"a: w x y z", "a: w x y z", "b: 1 2 3 4"}},
	{"indented", "{\n \"time\": \"1\",\n \"message\": \"a\\tb\",\n}", []string{"{", "a\tb", "}"}},
	{"JSON that is cut", `{"log":"3-\u003e4`, []string{`{"log":"3->4`}},
	{"CSV", "Export\nat;Pod;Message\n1;api;\"a;\"\"b\"\"\"\nno row", []string{"Export", "Pod: Message", `api: a;"b"`, "no row"}},
}

func TestWrappersComeOff(t *testing.T) {
	for _, w := range wrappings {
		got, err := scanAll(iotest.OneByteReader(strings.NewReader(w.in)))
		if diff := cmp.Diff(w.want, got); diff != "" || err != nil {
			t.Errorf("%s: %v, -want +got:\n%s", w.name, err, diff)
		}
	}
}

func TestMargin(t *testing.T) {
	for _, c := range []struct{ first, name, next, want string }{
		{"Mar 31 23:59:59 host app[42]: X", "host app[42]", "Apr  1 00:00:00 host app[42]: \ttext", "\ttext"},
		{"Mar 31 23:59:59 host app[42]: X", "host app[42]", "Mar 31 23:59:59 host app[43]: text", "other"},
		{"[pod/api-1/app] 2026-03-09T23:59:59.02Z X", "pod/api-1/app", "[pod/api-1/app] 2026-03-09T23:59:59.123456Z  text", " text"},
		{" 9 X", "", "10 text", "text"},
		{"> > X", "", "> >", ""},
		{`ts=1 level=info pod=a msg="X"`, "a", `ts=2 level=warn pod=a msg="te\"xt" n=1`, `te\"xt`},
		{"10.0.0.7 I0309 X", "10.0.0.7", "text", "other"},
	} {
		m := MarginOf(Line{Text: []byte(c.first)}, strings.Index(c.first, "X"))
		text, ok := m.Cut(Line{Text: []byte(c.next)})
		if !ok {
			text = []byte("other")
		}
		if m.Name() != c.name || string(text) != c.want {
			t.Errorf("%q is named %q and cuts %q to %q; want %q and %q", c.first, m.Name(), c.next, text, c.name, c.want)
		}
	}
}

// Lines of every length put words at every offset, and across the borders of blocks.
func TestSkipLosesNoLineWithAWord(t *testing.T) {
	words := []string{"gc ", "scav", "goroutine "}
	r := rand.New(rand.NewPCG(1, 0))
	var text bytes.Buffer
	var want []string
	for i := 0; text.Len() < 6*blockSize; i++ {
		line := fmt.Sprint(i, strings.Repeat("gcsca-", r.IntN(9)), strings.Repeat("x", r.IntN(3)))
		if i%50_000 == 49_999 {
			line += strings.Repeat("y", r.IntN(2*blockSize))
		}
		if left := (openingSize - text.Len() - len(line)) & (blockSize - 1); r.IntN(20) == 0 || left < 60 {
			if left < 60 {
				line += strings.Repeat("z", max(left-1, 0))
			}
			line += words[r.IntN(len(words))] + strings.Repeat("x", r.IntN(3))
			want = append(want, line)
		}
		text.WriteString(line + "\n")
	}
	lines := bytes.Count(text.Bytes(), []byte("\n"))
	s, scanned := NewScanner(&text, words...), 0
	var got []string
	for s.Skip(); s.Scan(); s.Skip() {
		line := string(s.Line().Text)
		if scanned++; !slices.ContainsFunc(words, func(w string) bool { return strings.Contains(line, w) }) {
			continue
		}
		got = append(got, line)
		var n, above int
		fmt.Sscanf(line, "%d", &n)
		for earlier := range s.Earlier() {
			if n--; !bytes.HasPrefix(earlier.Text, fmt.Append(nil, n)) {
				t.Fatalf("line %d is given as %.30q", n, earlier.Text)
			}
			above++
		}
		if len(got) > 1 && above == 0 && !strings.HasPrefix(got[len(got)-2], fmt.Sprint(n-1)) && n%50_000 != 0 {
			t.Fatalf("no line is given above line %d", n)
		}
		s.Mark()
	}
	if !slices.Equal(got, want) || scanned > lines/10 {
		t.Errorf("found %d of %d lines, and scanned %d of all %d", len(got), len(want), scanned, lines)
	}
}

type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return len(p), nil
}

func TestAnEndlessLineIsRefusedAtTheLimit(t *testing.T) {
	r := new(endless)
	if _, err := scanAll(r); !errors.Is(err, errLongLine) || r.read > maxLine+8*blockSize {
		t.Errorf("got %v after %d bytes", err, r.read)
	}
}

func TestLinesBeforeAnErrorAreKept(t *testing.T) {
	for _, n := range []int{2, 5000} {
		lines, err := scanAll(io.MultiReader(strings.NewReader(strings.Repeat("a\n", n)), iotest.ErrReader(io.ErrUnexpectedEOF)))
		if len(lines) != n || err != io.ErrUnexpectedEOF {
			t.Errorf("got %d of %d lines, and %v", len(lines), n, err)
		}
	}
}

func FuzzScanner(f *testing.F) {
	for _, w := range wrappings {
		f.Add([]byte(w.in))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s := NewScanner(bytes.NewReader(data))
		var margin Margin
		for s.Scan() {
			line := s.Line()
			if bytes.ContainsAny(line.Text, "\r\n") {
				t.Errorf("%q is more than a line", line.Text)
			}
			if text, ok := margin.Cut(line); ok && !bytes.Contains(line.Text, text) {
				t.Errorf("%q is no part of %q", text, line.Text)
			}
			margin = MarginOf(line, len(line.Text)/2)
			for range s.Earlier() {
			}
			if len(line.Text)%2 == 0 {
				s.Mark()
			}
		}
		if s.Err() != nil {
			t.Error(s.Err())
		}
	})
}

func TestLookingBackIsLinearInTheFile(t *testing.T) {
	const lines = 20_000
	s, reread := NewScanner(strings.NewReader(strings.Repeat("a line of text\n", lines))), 0
	for s.Scan() {
		for range s.Earlier() {
			reread++
		}
	}
	if reread == 0 || reread > 6*lines {
		t.Errorf("%d lines were read again, in a file of %d", reread, lines)
	}
}
