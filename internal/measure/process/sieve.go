package process

import (
	"bytes"
	"io"
	"regexp"
)

// A sieve separates the GC's log from a program's own standard error.
//
// The runtime writes a line in dozens of pieces, and the program's output can
// land between any two. So a line is held from its first piece on, and a piece
// joins it only if it is made of the runtime's few words, numbers and signs.
type sieve struct {
	program           io.Writer
	runtime           func(line string)
	packets           bool // each read is one write
	showGC, showPacer bool // the user asked for these lines too
	held              []byte
}

var (
	logStart = regexp.MustCompile(`^(?:gc |pacer: |GC forced|(?:forced )?scvg)`)
	logPiece = regexp.MustCompile(`^(?:[-+\d.,:;=@%/()> ]|∆|Δ|NaN|Inf|e|s|ms|B|KB|MB|P|CPU|GC|gc|clock|cpu|goal|stacks|globals|forced|` +
		`checking|for|goroutine|leaks|pacer|assist|ratio|scan|in|workers|exp|work|cons|mark|sweep|done|at|heap|size|allocated|during|` +
		`swept|pages|byte|\[controller reset\]|[HhuW]_\w+|actual|scvg|inuse|idle|sys|released|consumed)*\n?$`)
	logLine = regexp.MustCompile(`^(?:gc \d+ @.* P\b|pacer: (?:assist ratio|sweep done|\d+% CPU|H_m_prev)|GC forced\n|(?:forced )?scvg.*[KM]B)`)
	// The runtime ends no line with a number and its newline in one piece.
	numberLine = regexp.MustCompile(`^[-+\d., ]+\n$`)
)

// drain sorts all that a pipe gives.
func (s *sieve) drain(r io.Reader) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := r.Read(buffer)
		if s.packets {
			s.piece(buffer[:n])
		} else {
			for line := range bytes.Lines(buffer[:n]) {
				s.piece(line)
			}
		}
		if err != nil {
			if s.showGC || s.showPacer { // what is held is a line that the program's exit cut off
				s.program.Write(s.held)
			}
			return
		}
	}
}

// piece sorts one write, or one line if writes cannot be told apart.
func (s *sieve) piece(p []byte) {
	const longest = 1000 // no line of the runtime's comes near
	starts := logStart.Match(p)
	if !starts && len(s.held) == 0 || !logPiece.Match(p) || s.packets && numberLine.Match(p) {
		s.program.Write(p)
		return
	}
	if starts {
		s.finishLine()
	}
	s.held = append(s.held, p...)
	if bytes.HasSuffix(p, []byte("\n")) || len(s.held) > longest {
		s.finishLine()
	}
}

// finishLine passes on what is held. If it is not the runtime's after all, it goes back to the program's output.
func (s *sieve) finishLine() {
	line := s.held
	s.held = nil
	if len(line) == 0 {
		return
	}
	isLog, isPacer := logLine.Match(line), bytes.HasPrefix(line, []byte("pacer"))
	if isLog {
		s.runtime(string(line))
	}
	if !isLog || isPacer && s.showPacer || !isPacer && s.showGC {
		s.program.Write(line)
	}
}
