package recording

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"gotoll/internal/core/model"
)

// An eventDecoder fills the lists of events of one capture from their profiles.
type eventDecoder struct {
	wire
	shorten, shortened bool          // it is to drop outer calls; it has dropped some
	sites              map[site]bool // those that have been paid for
}

// A site is a place that a report may list: a line of the user's, and perhaps the call that it led to.
type site struct{ at, yours model.Frame }

// A profileDecoder reads one profile.
type profileDecoder struct {
	*eventDecoder
	kind model.EventKind

	strings   []string
	columns   []string            // the names of the sample types
	frames    []model.Frame       // of all locations
	locations map[uint64][2]int32 // by ID: the range of its frames
	stacks    map[string]model.Stack

	// Of the current sample: the indexes of its frames, and those as a key of stacks.
	calls []int32
	key   []byte
}

// decode fills a list from an uncompressed profile. Sample types go by name, so a later version may add some.
func (e *eventDecoder) decode(data []byte, kind model.EventKind, list model.EventList) error {
	d := &profileDecoder{
		eventDecoder: e, kind: kind,
		locations: map[uint64][2]int32{}, stacks: map[string]model.Stack{},
	}
	var samples int
	var tables [profileString + 1][][]byte
	for field, content := range d.fields(data) {
		switch {
		case field == profileSample:
			samples++
			d.hold(rowCost)
		case int(field) < len(tables):
			tables[field] = append(tables[field], content)
			d.hold(entryCost + len(content))
		}
	}
	d.readTables(tables[:])
	if d.err != nil {
		return d.err
	}
	list.Reset(samples)
	next := 0
	for field, content := range d.fields(data) {
		if field == profileSample {
			d.readSample(content, list.Row(next))
			next++
		}
	}
	return d.err
}

// hold pays for memory, and reports whether decoding can go on.
func (d *profileDecoder) hold(bytes int) bool { return d.check(d.budget.hold(int64(bytes))) }

func (d *profileDecoder) text(index uint64) string {
	if index >= uint64(len(d.strings)) {
		d.check(errReference)
		return ""
	}
	return d.strings[index]
}

// readTables reads what samples refer to, given the content of the profile's other fields by their number.
func (d *profileDecoder) readTables(tables [][][]byte) {
	if d.err != nil {
		return
	}
	for _, text := range tables[profileString] {
		d.strings = append(d.strings, string(text))
	}
	for _, message := range tables[profileSampleType] {
		d.columns = append(d.columns, d.text(d.scalars(message)[valueTypeName]))
	}
	if len(d.columns) == 0 {
		d.check(errEncoding)
	}
	yours := map[uint64]bool{} // by the mapping's ID
	for _, message := range tables[profileMapping] {
		m := d.scalars(message)
		yours[m[mappingID]] = d.text(m[mappingFile]) == yourMapping
	}
	functions := map[uint64]model.Frame{}
	for _, message := range tables[profileFunction] {
		f := d.scalars(message)
		functions[f[functionID]] = model.Frame{Function: d.text(f[functionName]), File: d.text(f[functionFile])}
	}
	for _, message := range tables[profileLocation] {
		location, first := d.scalars(message), len(d.frames)
		for field, content := range d.fields(message) {
			if field != locationLine {
				continue
			}
			line := d.scalars(content)
			frame, known := functions[line[lineFunction]]
			if !known {
				d.check(errReference)
			}
			frame.Line, frame.Yours = int(line[lineNumber]), yours[location[locationMapping]]
			d.frames = append(d.frames, frame)
			d.hold(entryCost + textLength(frame))
		}
		d.locations[location[locationID]] = [2]int32{int32(first), int32(len(d.frames))}
	}
}

func textLength(f model.Frame) int { return len(f.Function) + len(f.File) }

func (d *profileDecoder) readSample(message []byte, row model.Row) {
	labels, values := labelsOf(row), 0
	d.calls = d.calls[:0]
	for field, content := range d.fields(message) {
		switch field {
		case sampleLocation:
			for id := range d.numbers(content) {
				d.addCalls(id)
			}
		case sampleValue:
			for value := range d.numbers(content) {
				if values < len(d.columns) {
					set(row.Values, d.columns[values], value)
				}
				values++
			}
		case sampleLabel:
			label := d.scalars(content)
			key := d.text(label[labelKey])
			if key == nameLabel && row.Name != nil {
				*row.Name = d.text(label[labelText])
				d.hold(textCost * len(*row.Name))
			}
			set(labels, key, label[labelNumber])
		}
	}
	if values != len(d.columns) {
		d.check(errors.New("a sample has the wrong number of values"))
	}
	*row.Stack = d.stack()
	if d.kind.HasIDs {
		d.holdSite(siteOf(*row.Stack))
	}
}

func set(columns []model.Column, name string, value uint64) {
	for _, c := range columns {
		if c.Name == name {
			*c.At = int64(value)
		}
	}
}

// addCalls adds a location's frames to the current sample.
func (d *profileDecoder) addCalls(location uint64) {
	span, known := d.locations[location]
	if !known {
		d.check(errReference)
	}
	if len(d.calls)+int(span[1]-span[0]) > maxDepth {
		d.check(fmt.Errorf("a call stack has over %d frames", maxDepth))
		return
	}
	for i := span[0]; i < span[1]; i++ {
		d.calls = append(d.calls, i)
		// The analyses compare and hash the names of each frame of each row.
		d.check(d.budget.spend(int64(fieldWork + textLength(d.frames[i])/64)))
	}
}

// stack returns the current sample's stack. Rows with the same calls share one.
func (d *profileDecoder) stack() model.Stack {
	if d.shorten {
		d.dropOuterCalls()
	}
	if len(d.calls) == 0 {
		return nil
	}
	d.key = d.key[:0]
	for _, i := range d.calls {
		d.key = binary.AppendUvarint(d.key, uint64(i))
	}
	if d.kind.UnderGo { // each row's stack is copied, to add the go statement
		d.hold(frameCost * len(d.calls))
	}
	if stack, seen := d.stacks[string(d.key)]; seen {
		return stack
	}
	if !d.hold(stackCost + frameCost*len(d.calls)) {
		return nil
	}
	stack := make(model.Stack, len(d.calls))
	for n, i := range d.calls {
		stack[n] = d.frames[i]
	}
	d.stacks[string(d.key)] = stack
	d.paySites(stack)
	return stack
}

// dropOuterCalls keeps the frames that the bill and the rules go by: the runtime's at the
// top, the few that called those, and the user's nearest with the function that it called.
func (d *profileDecoder) dropOuterCalls() {
	const callers = 6
	outside := slices.IndexFunc(d.calls, func(i int32) bool { return !d.frames[i].InRuntime() })
	keep := outside + callers
	if outside < 0 || keep >= len(d.calls) {
		return
	}
	var far []int32
	if yours := slices.IndexFunc(d.calls, func(i int32) bool { return d.frames[i].Yours }); yours >= keep {
		far = d.calls[max(yours-1, keep) : yours+1]
	}
	d.calls = append(d.calls[:keep], far...)
	d.shortened = true
}

func siteOf(stack model.Stack) (s site) {
	s.at, _ = stack.Caller()
	s.yours, _ = stack.Yours()
	return s
}

// paySites pays for the sites that a stack is the first to lead to. CPU samples are listed by line alone.
func (d *profileDecoder) paySites(stack model.Stack) {
	s := siteOf(stack)
	line := site{yours: s.yours}
	if d.kind.Hook == model.HookCPU {
		s = line
	}
	for _, s := range []site{s, line} {
		if !d.sites[s] {
			d.sites[s] = true
			d.holdSite(s)
		}
	}
}

func (d *profileDecoder) holdSite(s site) {
	d.hold(siteCost + textCost*(textLength(s.at)+textLength(s.yours)))
}
