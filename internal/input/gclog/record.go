package gclog

import (
	"bytes"
	"math"
	"regexp"

	"gotoll/internal/core/model"
)

// A record is one whole line of the runtime's.
type record struct {
	kind lineKind
	values
	forced bool

	source      string          // what the line's wrappers call its process
	position    int64           // rises with time, within a file
	textFollows bool            // other text followed on the same line, where "(forced)" might have
	rest        direction       // where the rest of it was found, if it was torn
	name        string          // an initLine's package
	overflow    *model.Overflow // an overflowLine's
}

// A direction is above or below a line in its file.
type direction int8

const (
	above direction = -1
	below direction = +1
)

// set fills a record from a whole match, and returns where its text ends.
func (r *record) set(m *match, text []byte) (end int) {
	*r = record{kind: m.format.kind, values: m.values}
	text = text[:min(len(text), 2*longestLine)] // a whole log may have been pasted into one line
	end = m.end(m.tokens)
	if r.kind == initLine {
		r.name = string(m.textOf(text, 1))
	}
	if end < len(text) && (r.kind == cycleLine || r.kind == scavLine) {
		if quote := bytes.IndexByte(text[end:], '"'); quote >= 0 {
			text = text[:end+quote] // where a wrapper's field ends
		}
		// Folding may leave only the start of the word.
		after, ok := looseLiteral("(forced)", text, end)
		r.forced = ok || after == len(text) && bytes.IndexByte(text[end:], '(') >= 0
		if r.forced {
			end = after
		}
		r.textFollows = skipSpace(text, end) < len(text)
	}
	return end
}

// parseBare reads a line that is whole and has no prefix.
func parseBare(text []byte) (r record, m match, ok bool) {
	if len(text) == 0 {
		return r, m, false
	}
	if group := groupAt(text); group == nil || !group.match(&m, text) || !m.possible() {
		return r, m, false
	}
	r.set(&m, text)
	return r, m, true
}

// Bounds that no process reaches, and that keep every sum within an int64.
const (
	maxMillis = 1e7
	maxMiB    = 1 << 30
	maxCount  = 1 << 50
)

// possible reports whether a match's numbers are within bounds.
func (m *match) possible() bool {
	for _, t := range m.format.tokens {
		f, v := t.field, m.of[t.field]
		switch {
		case t.text != "", fields[f].form == address:
		case f == start, f == goal, f == overGoal, f == exactGoal, f == exactTrigger:
			// A start may wrap round, and with the GC off there is no real goal.
		case v > maxCount, v > maxMillis && fields[f].form == millis, v > maxMiB && f >= trigger && f <= procs:
			return false
		}
	}
	switch m.format.kind {
	case cycleLine:
		return m.of[number] > 0 && m.of[procs] > 0
	case schedLine:
		return m.of[procs] > 0 && m.of[idleProcs] <= m.of[procs]
	case copyLine:
		const maxStack = 4 << 30
		v := &m.of
		return v[oldLow] <= v[oldPointer] && v[oldPointer] <= v[oldHigh] && v[oldHigh]-v[oldLow] < maxStack &&
			v[newLow] < v[newHigh] && v[newHigh]-v[newLow] < maxStack
	}
	return true
}

// printedMillis matches a time as the runtime's fmtNSAsMS prints it.
var printedMillis = regexp.MustCompile(`^(?:0|0\.0\d\d|0\.[1-9]\d|[1-9]\.\d|[1-9]\d*)$`)

// consistent reports whether a match's numbers agree with each other as the
// runtime's must. It guards against digits that were fused in at a tear.
func (m *match) consistent(text []byte) bool {
	for i, t := range m.format.tokens {
		if t.text == "" && fields[t.field].form == millis && !printedMillis.Match(m.textOf(text, i)) {
			return false
		}
	}
	v := &m.of
	switch m.format.kind {
	case schedLine:
		return !m.has(localQueues) || v[queueCount] == v[procs]
	case cycleLine:
		// atMost gives more than any time that is printed as ms.
		atMost := func(ms float64) float64 { return ms*1.1 + 0.001 }
		// A pause's cpu is its clock on each P or, in old releases, on some count of helpers.
		stopped := func(clock, cpu field) bool {
			return v[cpu] <= atMost(v[clock])*v[procs] && (v[clock] <= atMost(v[cpu]) || v[cpu] == 0 && !m.has(stacks))
		}
		elapsed := atMost(v[pause1]) + atMost(v[scanPhase]) + atMost(v[barrierPhase]) + atMost(v[mark]) + atMost(v[pause2])
		return v[percent] <= 100 && v[trigger] <= v[heapEnd] && stopped(pause1, pause1CPU) && stopped(pause2, pause2CPU) &&
			(!m.has(stacks) || v[live] <= v[heapEnd]+1 && v[background]+v[idle] <= 2*elapsed*v[procs])
	}
	return true
}

func (v *values) whole(f field) int64 { return int64(v.of[f]) }
func (v *values) mib(f field) int64   { return int64(v.of[f]) << 20 }

// nanos converts a field that is printed in ms.
func (v *values) nanos(f field) int64 { return int64(math.Round(v.of[f] * 1e6)) }
