package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

func attributes(rows []row) string {
	var b strings.Builder
	for i := range rows {
		b.WriteString(" " + rows[i].name + "=")                 // fix append-form
		fmt.Fprintf(&b, "%d%c", rows[i].size, ';')              // fix append-form
		b.WriteString(fmt.Sprintf("%5d", i))                    // fix append-form
		b.WriteString(time.Time{}.AddDate(i, 0, 0).Format("6")) // fix append-form
	}
	return b.String()
}

func tag(w *bufio.Writer, r row) {
	_, _ = fmt.Fprintf(w, `<a id="%d">%s`, r.size, r.name) // fix append-form
	w.WriteString(string(rune(r.size)))                    // fix append-form
}

func report(w io.Writer, r row) (int, error) {
	return w.Write([]byte(fmt.Sprintln(r))) // fix append-form
}

func encode(out []byte, r row) []byte {
	out = append(out, strconv.Itoa(r.size)...)         // fix append-form
	out = append(out, ":"+strconv.Quote(r.name)...)    // fix append-form
	return append(out, fmt.Sprintf("%04x", r.size)...) // fix append-form
}

func label(r row, raw []byte) string {
	return fmt.Sprintf(`<%s id="%d">%s%%`, r.name, r.size, raw) // fix strconv
}

func unescape(text string) (out string, ok bool) {
	for i, r := range text {
		switch {
		case r == ',':
			out += fmt.Sprintf("\\%d", i)
		case r == ' ' && len(out) > 1:
			return
		default:
			out += string(r) // fix string-builder
		}
	}
	return out, true
}

func describe(r row) string {
	var unit, text string
	visit := func(part string) {
		text += part + unit // fix string-builder
	}
	visit(r.name)
	if r.size < 0 {
		text = "negative"
	}
	visit("!")
	return text
}

func tryAppendForms(rows []row) {
	try(func() any { return attributes(rows) })
	for _, r := range rows {
		var b bytes.Buffer
		w := bufio.NewWriter(&b)
		tag(w, r)
		report(w, r)
		w.Flush()
		try(func() any { return []any{b.String(), string(encode(nil, r)), label(r, b.Bytes()), describe(r)} })
		try(func() any { return fmt.Sprint(unescape(r.name)) })
	}
}
