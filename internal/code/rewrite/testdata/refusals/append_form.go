package refusals

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
)

type page struct {
	title string
	w     *bufio.Writer
}

func (p *page) next() string { return p.title }

func halfWritten(b *bytes.Buffer, w io.Writer, p, q *page, words []string, raw []byte) {
	b.WriteString("<" + q.title)               // refuse append-form: half written
	b.WriteString("<" + words[0])              // refuse append-form: half written
	b.WriteString("<" + p.next())              // refuse append-form: half written
	b.WriteString("<" + string(raw))           // refuse append-form: could share memory
	p.w.WriteString(p.title + ">")             // refuse append-form: a flush could change
	use(b.WriteString(p.title + ">"))          // refuse append-form: are used
	io.WriteString(w, fmt.Sprint(words))       // refuse append-form: may not do what its WriteString does
	fmt.Fprint(w, p.title)                     // refuse append-form: no edit fits
	use(append(raw, strconv.Quote("")...))     // refuse append-form: does not go back
	use(fmt.Sprintf("%s!", p.title), p.next()) // refuse strconv: the order of
	use(fmt.Sprintf("%s%s", raw, p.next()))    // refuse strconv: could change the bytes
}

func reentered(words []string) string {
	s := ""
	more := func() string { s += "!"; return "" }
	for range words {
		s += more() // refuse string-builder: could change s
	}
	return s
}
