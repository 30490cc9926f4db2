package logtext

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"slices"
)

// A csvLayout is the layout of a CSV export, as its header gives it. The rows of
// an export without a header are plain lines with a margin.
type csvLayout struct {
	comma   rune
	columns int
	message int           // the column with the program's text
	sources []int         // those that name its process
	buffer  *bufio.Reader // spares encoding/csv a new one for each row
}

// findCSVHeader looks for a header in a file's first lines, and returns nil if there is none.
func findCSVHeader(opening []byte) *csvLayout {
	const titleRows, longestName = 5, 60
	lines := bytes.SplitN(opening, []byte("\n"), titleRows+2)
	for _, line := range lines[:min(len(lines), titleRows+1)] {
		for _, comma := range ",;\t" {
			t := &csvLayout{comma: comma, message: -1, buffer: bufio.NewReader(nil)}
			names := t.cells(line)
			for i, name := range names {
				switch role := roleOf(name); {
				case role == messageField && t.message < 0:
					t.message = i
				case role == sourceField:
					t.sources = append(t.sources, i)
				}
			}
			isData := func(name string) bool { return len(name) > longestName || bytes.ContainsAny([]byte(name), "{=:") }
			t.columns = len(names)
			if t.columns > 1 && t.message >= 0 && !slices.ContainsFunc(names, isData) {
				return t
			}
		}
	}
	return nil
}

func (t *csvLayout) cells(line []byte) []string {
	const maxCells = 1 << 16
	if bytes.Count(line, []byte{byte(t.comma)}) > maxCells {
		return nil
	}
	t.buffer.Reset(bytes.NewReader(line))
	r := csv.NewReader(t.buffer)
	r.Comma, r.LazyQuotes = t.comma, true
	cells, _ := r.Read() // a line that is no row has no cells
	return cells
}

// row returns the message of a line that is a whole row.
func (t *csvLayout) row(line []byte) (message, bool) {
	if t == nil {
		return message{}, false
	}
	cells := t.cells(line)
	if len(cells) != t.columns {
		return message{}, false
	}
	var sources []string
	for _, i := range t.sources {
		sources = append(sources, cells[i])
	}
	return message{Line: Line{Text: []byte(cells[t.message]), Source: joinSources(sources)}}, true
}
