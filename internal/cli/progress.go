package cli

import (
	"cmp"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"gotoll/internal/render/layout"
)

// progress shows how a long job is going: in one line that is rewritten on a
// terminal, and elsewhere in a line now and then. Notes written to it clear that line first.
type progress struct {
	to       io.Writer
	terminal bool
	showing  int // columns
	last     time.Time
}

func newProgress(to io.Writer) *progress {
	return &progress{to: to, terminal: isTerminal(to), last: time.Now()}
}

func (p *progress) show(status string) {
	const every = 10 * time.Second
	status = layout.Clean(status)
	if p.terminal {
		line := fmt.Sprintf("%.*s", cmp.Or(screen(p.to).Columns, 80)-1, "gotoll: "+status)
		io.WriteString(p, line)
		p.showing = utf8.RuneCountInString(line)
	} else if time.Since(p.last) >= every {
		fmt.Fprintf(p, "gotoll: %s\n", status)
		p.last = time.Now()
	}
}

func (p *progress) clear() {
	if p.showing > 0 {
		fmt.Fprintf(p.to, "\r%*s\r", p.showing, "")
		p.showing = 0
	}
}

func (p *progress) Write(note []byte) (int, error) {
	p.clear()
	return p.to.Write(note)
}
