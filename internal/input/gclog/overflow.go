package gclog

import (
	"bytes"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/input/logtext"
)

// An overflowReader reads the traceback of the goroutine whose stack
// overflowed, which is the first that the crash prints.
type overflowReader struct {
	overflow *model.Overflow
	margin   logtext.Margin
	lines    int
	fatal    bool                // the line "fatal error" has passed
	inside   bool                // and the goroutine's header
	function string              // of the frame whose position comes next
	frames   int64               // so far
	seen     map[model.Frame]int // how often each has come
}

// newOverflowReader gives a record its overflow, and returns what goes on to
// fill that from the lines below: nil, if the traceback is above.
func newOverflowReader(r *record, margin logtext.Margin, above iter.Seq[logtext.Line]) *overflowReader {
	r.overflow = &model.Overflow{Limit: r.whole(stackLimit)}
	upwards := &overflowReader{overflow: r.overflow, margin: margin, seen: map[model.Frame]int{}}
	for line := range above {
		if !upwards.line(line) {
			break
		}
	}
	if upwards.inside {
		return nil
	}
	return &overflowReader{overflow: r.overflow, margin: margin, seen: map[model.Frame]int{}}
}

var (
	positionLine = regexp.MustCompile(`^(.+\.(?:go|s)):(\d{1,9})(?: \+0x\w+)?(?: fp=(0x\w+) sp=(0x\w+))?`)
	elidedLine   = regexp.MustCompile(`^\.\.\.(\d{1,12}|additional) frames elided`)
)

// line reports whether more lines are wanted.
func (o *overflowReader) line(line logtext.Line) bool {
	const linesToFatal, maxLines, repeats = 20, 2000, 3
	o.lines++
	if o.lines > maxLines || !o.fatal && o.lines > linesToFatal {
		return false
	}
	raw, ok := o.margin.Cut(line)
	if !ok {
		return true
	}
	text := string(bytes.TrimSpace(raw[:min(len(raw), longestLine)]))
	header := strings.HasPrefix(text, "goroutine ")
	switch {
	case !o.fatal:
		o.fatal = strings.HasPrefix(text, "fatal error: stack overflow")
	case !o.inside:
		o.inside = header
	case header:
		return false
	case strings.HasPrefix(text, "created by "):
		o.overflow.Depth = o.frames
		return false
	case elidedLine.MatchString(text):
		n, err := strconv.ParseInt(elidedLine.FindStringSubmatch(text)[1], 10, 64)
		o.frames += n
		if err != nil {
			return false
		}
	case positionLine.MatchString(text):
		p := positionLine.FindStringSubmatch(text)
		frame := model.Frame{Function: o.function, File: p[1]}
		frame.Line, _ = strconv.Atoi(p[2])
		o.frames++
		o.seen[frame]++
		if o.seen[frame] == repeats {
			o.overflow.Stack = append(o.overflow.Stack, frame)
			fp, _ := strconv.ParseUint(p[3], 0, 64)
			sp, _ := strconv.ParseUint(p[4], 0, 64)
			o.overflow.RoundBytes += int64(uint32(fp - sp))
		}
		if frame.Function == "runtime.goexit" {
			o.overflow.Depth = o.frames
			return false
		}
	case strings.HasSuffix(text, ")") && strings.Contains(text, "("):
		o.function = text[:strings.LastIndexByte(text, '(')]
	}
	return true
}
