package gclog

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"gotoll/internal/core/model"
)

// writes are the pieces of one line, as the runtime writes them.
type writes []string

// An era is a way of printing.
type era int

const (
	go15 era = iota
	go113
	go121
	go126
)

// printMillis prints a time as the runtime does, and returns the time that the text says.
func printMillis(nanos int64) (string, int64) {
	switch {
	case nanos < 1e3:
		return "0", 0
	case nanos < 1e5:
		return fmt.Sprintf("0.%03d", nanos/1e3), nanos / 1e3 * 1e3
	case nanos < 1e6:
		return fmt.Sprintf("0.%d", nanos/1e4), nanos / 1e4 * 1e4
	case nanos < 1e7:
		return fmt.Sprintf("%d.%d", nanos/1e6, nanos/1e5%10), nanos / 1e5 * 1e5
	}
	return fmt.Sprint(nanos / 1e6), nanos / 1e6 * 1e6
}

// generate returns a process's lines, and the cycles that a reader should get from them.
func generate(r *rand.Rand, count int) (lines []writes, cycles []model.Cycle) {
	e, procs, paced := era(r.IntN(4)), int64(1+r.IntN(16)), r.IntN(3) == 0
	upTo := func(most int64) int64 { return r.Int64N(most >> r.IntN(10)) }
	number, now, live, globals := int64(1), int64(0), int64(0), r.Int64N(3)
	if r.IntN(2) == 0 {
		number, now, live = 2+r.Int64N(5000), r.Int64N(1e13), r.Int64N(1<<32)
	}
	for ; len(cycles) < count; number++ {
		c := model.Cycle{Number: number, Procs: procs, Forced: r.IntN(6) == 0}
		trigger := live + 4<<20 + r.Int64N(live/2+1)
		end, goal := trigger+upTo(trigger/4), trigger+upTo(trigger/3)
		live, now = min(end/4+r.Int64N(end/2), 1<<33), now+1e6+upTo(5e9)
		c.Start, c.Trigger, c.End, c.Live, c.Goal = now/1e6*1e6, trigger>>20<<20, end>>20<<20, live>>20<<20, goal>>20<<20

		pause1, mark, pause2 := 1e3+upTo(3e7), 1e3+upTo(4e9), upTo(2e6)
		now += pause1 + mark + pause2
		ms := func(nanos int64, said ...*int64) string {
			text, value := printMillis(nanos)
			for _, s := range said {
				*s += value
			}
			return text
		}
		n := func(v int64) string { return strconv.FormatInt(v, 10) }
		w := writes{"gc ", n(number), " @", fmt.Sprintf("%d.%03d", c.Start/1e9, c.Start/1e6%1e3), "s ", n(5 + r.Int64N(3)), "%: ", ms(pause1, &c.Pause1), "+"}
		if e == go126 {
			w = slices.Replace(w, 6, 7, "%", ": ")
		}
		if e == go15 {
			w = append(w, ms(mark/4, &c.Mark), "+", "0", "+")
			mark -= mark / 4
		}
		w = append(w, ms(mark, &c.Mark), "+", ms(pause2, &c.Pause2), " ms clock, ", ms(pause1*procs), "+")
		if e == go15 {
			w = append(w, ms(mark/8, &c.Background), "+", "0", "+")
		}
		w = append(w, ms(upTo(mark*procs/4+512), &c.Assist), "/", ms(mark*procs/4, &c.Background), "/", ms(upTo(mark*procs/2+512), &c.Idle), "+", ms(pause2*procs),
			" ms cpu, ", n(trigger>>20), "->", n(end>>20), "->", n(live>>20), " MB, ", n(goal>>20), " MB goal, ")
		if e >= go121 {
			stacks := r.Int64N(12)
			w, c.Roots = append(w, n(stacks), " MB stacks, ", n(globals), " MB globals, "), new((stacks+globals)<<20)
		}
		if w = append(w, n(procs), " P"); c.Forced {
			w = append(w, " (forced)")
		}
		if paced {
			const f = "+2.500000e-001"
			if c.End, c.Goal = end, goal; !c.Forced {
				c.Trigger = trigger
			}
			pacer := writes{"pacer: H_m_prev=", n(live), " h_t=", f, " H_T=", n(trigger), " h_a=", f, " H_a=", n(end), " h_g=", f, " H_g=", n(goal),
				" u_a=", f, " u_g=", f, " W_a=", n(live / 2), " goalΔ=", f}
			if e >= go121 {
				c.Scan = &model.Scan{Heap: live / 2, Stacks: 4096, Globals: 70000}
				pacer = writes{"pacer: ", "26", "% CPU (", "25", " exp.) for ", n(live / 2), "+", "4096", "+", "70000", " B work (", n(live), " B exp.) ",
					"in ", n(trigger), " B -> ", n(end), " B (∆goal ", n(end - goal), ", cons/mark ", f, ")"}
			}
			lines = append(lines, pacer)
		}
		lines, cycles = append(lines, w), append(cycles, c)
	}
	return lines, cycles
}

func bare(lines []writes) (text []string) {
	for _, w := range lines {
		text = append(text, strings.Join(w, ""))
	}
	return text
}

// chatter are programs' own lines, each of which starts as a piece of the runtime's might.
var chatter = []string{
	`level=info msg="request done" status=200`,
	`2026/03/09 23:59:59 served /search in 12ms`,
	`2026-03-09T23:59:59.028Z	INFO	ready`,
	`12:00:01.5 starting worker`,
	`{"level":"info","msg":"5 MB written"}`,
	`[GIN] 2026/03/09 - 23:59:59 | 200 |`,
	`msg=retry P=3`,
	`Processing batch`,
	`starting gc now`,
}

// tear lets a program's lines land between the runtime's writes.
func tear(r *rand.Rand, lines []writes, noise string) (text []string) {
	for _, w := range lines {
		line, often := "", []int{4, 30, 1000}[r.IntN(3)]
		for _, piece := range w {
			for line != "" && r.IntN(often) == 0 {
				text, line = append(text, line+noise), ""
				for range r.IntN(3) {
					text = append(text, noise)
				}
			}
			line += piece
		}
		text = append(text, line)
		for range r.IntN(2) {
			text = append(text, noise)
		}
	}
	return text
}

// clock passes midnight at the end of a month.
func clock(i int) time.Time {
	return time.Date(2026, 3, 31, 23, 59, 55, 0, time.UTC).Add(time.Duration(i) * 370 * time.Millisecond)
}

func quoted(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

func row(comma rune, cells ...string) string {
	var b strings.Builder
	w := csv.NewWriter(&b)
	w.Comma = comma
	w.Write(cells)
	w.Flush()
	return strings.TrimSuffix(b.String(), "\n")
}

// A shipper wraps each line.
type shipper struct {
	name, header string
	wrap         func(i int, line string) string
}

func (s shipper) ship(lines []string) (wrapped []string) {
	if s.header != "" {
		wrapped = append(wrapped, s.header)
	}
	for i, line := range lines {
		wrapped = append(wrapped, s.wrap(i, line))
	}
	return wrapped
}

var shippers = []shipper{
	{"none", "", func(_ int, l string) string { return l }},
	{"syslog", "", func(i int, l string) string { return clock(i).Format(time.Stamp) + " host-1 app[4242]: " + l }},
	{"rfc5424", "", func(i int, l string) string {
		return "<14>1 " + clock(i).Format(time.RFC3339) + " host app 77 - - " + l
	}},
	{"kubectl", "", func(i int, l string) string {
		return "[pod/api-7d9f/app] " + clock(i).Format("2006-01-02T15:04:05.000000000Z") + " " + l
	}},
	{"compose", "", func(_ int, l string) string { return "\x1b[36mapi-1  |\x1b[0m " + l }},
	{"grep -n", "", func(i int, l string) string { return fmt.Sprintf("logs/app.log:%d:%s", 95+i, l) }},
	{"cat -n", "", func(i int, l string) string { return fmt.Sprintf("%6d\t%s", i+1, l) }},
	{"loki", "", func(i int, l string) string { return fmt.Sprintf("%d\t%s", clock(i).UnixNano(), l) }},
	{"mail", "", func(_ int, l string) string { return "> > " + l }},
	{"html", "", func(_ int, l string) string { return `<span class="l">` + html.EscapeString(l) + "</span><br>" }},
	{"logfmt", "", func(i int, l string) string {
		return fmt.Sprintf("ts=%s level=info pod=api-1 msg=%q", clock(i).Format(time.RFC3339), l)
	}},
	{"cri", "", func(i int, l string) string { return clock(i).Format(time.RFC3339Nano) + " stderr F " + l }},
	{"docker", "", func(i int, l string) string {
		return quoted(map[string]any{"log": l + "\n", "stream": "stderr", "time": clock(i)})
	}},
	{"cloud", "", func(i int, l string) string {
		return quoted(map[string]any{"insertId": fmt.Sprintf("a%x", i*7919), "textPayload": l, "resource": map[string]any{"labels": map[string]string{"pod_name": "api-1"}}})
	}},
	{"indented", "[", func(i int, l string) string {
		text, _ := json.MarshalIndent(map[string]any{"message": l, "timestamp": clock(i).UnixMilli()}, " ", " ")
		return string(text) + ","
	}},
	{"csv", "Date,Host,Message", func(i int, l string) string { return row(',', clock(i).Format(time.DateTime), "web-1", l) }},
	{"semicolons", "message;pod;at", func(i int, l string) string { return row(';', l, "web-1", clock(i).Format(time.DateTime)) }},
	{"csv without a header", "", func(i int, l string) string { return row(',', clock(i).Format(time.DateTime), l, "app/1") }},
}

// fold breaks lines at a width, as a console does, or at the last space before it, as mail does.
func fold(lines []string, width int, atSpaces bool) (folded []string) {
	for _, line := range lines {
		runes := []rune(line)
		for len(runes) > width {
			cut, rest := width, width
			for i := width; atSpaces && i > 0; i-- {
				if runes[i] == ' ' {
					cut, rest = i, i+1
					break
				}
			}
			folded, runes = append(folded, string(runes[:cut])), runes[rest:]
		}
		folded = append(folded, string(runes))
	}
	return folded
}

// inPieces writes lines as a container runtime does when it cuts them, with another stream's lines between.
func inPieces(r *rand.Rand, lines []string) (pieces []string) {
	for i, line := range lines {
		at := clock(i).Format(time.RFC3339Nano)
		for len(line) > 1 && r.IntN(2) == 0 {
			cut := 1 + r.IntN(len(line)-1)
			pieces, line = append(pieces, at+" stderr P "+line[:cut], at+" stdout F 7 requests"), line[cut:]
		}
		pieces = append(pieces, at+" stderr F "+line)
	}
	return pieces
}

// encode saves lines with some ending, in some encoding.
func encode(r *rand.Rand, lines []string) []byte {
	ending := []string{"\n", "\r\n"}[r.IntN(2)]
	text := strings.Join(lines, ending) + []string{"", ending}[r.IntN(2)]
	kind := r.IntN(8)
	if kind == 0 {
		return []byte("\ufeff" + text)
	}
	if kind > 2 || strings.ToValidUTF8(text, "") != text {
		return []byte(text)
	}
	var b bytes.Buffer
	for _, u := range utf16.Encode([]rune("\ufeff" + text)) {
		pair := []byte{byte(u), byte(u >> 8)}
		if kind == 1 {
			slices.Reverse(pair)
		}
		b.Write(pair)
	}
	return b.Bytes()
}
