package gclog

import (
	"bytes"
	"math"
	"regexp"

	"gotoll/internal/core/model"
)

// A record is one whole line of the runtime's.
type record struct {
	kind kind
	values
	forced bool

	source   string          // what the line's wrappers call its process
	position int64           // rises with time, within a file
	glued    bool            // other text followed on the same line, where "(forced)" might have
	rest     side            // where the rest of it was found, if it was torn
	name     string          // an initLine's package
	overflow *model.Overflow // an overflowLine's
}

// A side is above or below a line in its file.
type side int8

const (
	above side = -1
	below side = +1
)

// set fills a record from a whole match, and returns where its text ends.
func (r *record) set(m *match, text []byte) (end int) {
	*r = record{kind: m.shape.kind, values: m.values}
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
		if r.forced = ok || after == len(text) && bytes.IndexByte(text[end:], '(') >= 0; r.forced {
			end = after
		}
		r.glued = skipSpace(text, end) < len(text)
	}
	return end
}

// Bounds that no process reaches, and that keep every sum within an int64.
const (
	mostMillis = 1e7
	mostMiB    = 1 << 30
	mostCount  = 1 << 50
)

// possible reports whether a match's numbers are within bounds.
func (m *match) possible() bool {
	for _, t := range m.shape.tokens {
		switch f, v := t.field, m.of[t.field]; {
		case t.text != "", f == start, f == goal, f == overGoal, f == exactGoal, f == exactTrigger, fields[f].form == address:
		case v > mostCount, v > mostMillis && fields[f].form == millis, v > mostMiB && f >= trigger && f <= procs:
			return false
		}
	}
	switch m.shape.kind {
	case cycleLine:
		return m.of[number] > 0 && m.of[procs] > 0
	case schedLine:
		return m.of[procs] > 0 && m.of[idleProcs] <= m.of[procs]
	case copyLine:
		return m.of[oldLow] <= m.of[oldPointer] && m.of[oldPointer] <= m.of[oldHigh] && m.of[oldHigh]-m.of[oldLow] < mostMiB*4 &&
			m.of[newLow] < m.of[newHigh] && m.of[newHigh]-m.of[newLow] < mostMiB*4
	}
	return true
}

var printedMillis = regexp.MustCompile(`^(?:0|0\.0\d\d|0\.[1-9]\d|[1-9]\.\d|[1-9]\d*)$`)

// coherent reports whether a match's numbers agree with each other as the
// runtime's must. It guards against digits that were fused in at a tear.
func (m *match) coherent(text []byte) bool {
	for i, t := range m.shape.tokens {
		if t.text == "" && fields[t.field].form == millis && !printedMillis.Match(m.textOf(text, i)) {
			return false
		}
	}
	v := &m.of
	switch m.shape.kind {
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
