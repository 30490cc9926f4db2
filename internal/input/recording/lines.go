package recording

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"

	"gotoll/internal/core/model"
)

// A lineMember is one of a capture's lists of records, stored as a line of JSON for each.
type lineMember struct {
	name   string
	length int
	// A record takes rowCost bytes of memory, and textCost more for each byte of its line.
	rowCost, textCost int64

	write func(io.Writer) error
	read  func(r io.Reader, rows int) error
}

func lineMembers(c *model.Capture) []lineMember {
	return []lineMember{
		lines("gc.jsonl", &c.Cycles, 400, 0),
		lines("series.jsonl", &c.Series, 128, 0),
		lines("holders.jsonl", &c.Snapshots, 128, 100),
		lines("stack-log.jsonl", &c.StackLog, 2048, 4),
		lines("latency.jsonl", &c.Latency, 128, 0),
		lines("requests.jsonl", &c.Bands, 512, 4),
		lines("slowest.jsonl", &c.Slowest, 512, 16),
		lines("lanes.jsonl", &c.Lanes, 512, 16),
	}
}

// maxLine bounds one record. The longest are lanes, with some hundred bytes for each P.
const maxLine = 4 << 20

func lines[T any](name string, items *[]T, rowCost, textCost int64) lineMember {
	write := func(w io.Writer) error {
		e := json.NewEncoder(w)
		for i := range *items {
			if err := e.Encode(&(*items)[i]); err != nil {
				return err
			}
		}
		return nil
	}
	read := func(r io.Reader, rows int) error {
		*items = make([]T, 0, rows)
		scanner := bufio.NewScanner(r)
		scanner.Buffer(nil, maxLine)
		for scanner.Scan() {
			if len(bytes.TrimSpace(scanner.Bytes())) == 0 {
				continue
			}
			var item T
			if err := json.Unmarshal(scanner.Bytes(), &item); err != nil {
				return err
			}
			if checked, ok := any(&item).(interface{ Check() error }); ok && checked.Check() != nil {
				return checked.Check()
			}
			*items = append(*items, item)
		}
		return scanner.Err()
	}
	return lineMember{name, len(*items), rowCost, textCost, write, read}
}

// A lineCounter is a writer that pays for the records of a member as they pass, without decoding them.
type lineCounter struct {
	lineMember
	budget *budget
	rows   int
}

func (l *lineCounter) Write(text []byte) (int, error) {
	rows := bytes.Count(text, []byte("\n"))
	l.rows += rows
	if int64(l.rows) > l.budget.maxLines() {
		return 0, errWork
	}
	return len(text), l.budget.hold(int64(rows)*l.rowCost + int64(len(text))*l.textCost)
}
