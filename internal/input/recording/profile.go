package recording

import (
	"compress/gzip"
	"io"

	"github.com/google/pprof/profile"

	"gotoll/internal/core/model"
)

// A frame is the user's if its location has the mapping of this name.
const yourMapping = "main module"

// A field ties a number of the model to a sample type or a label.
type field struct {
	name, unit string
	at         *int64
}

// A row ties an item of the model to a sample.
type row struct {
	stack          *model.Stack
	name           *string // may be nil
	values, labels []field
}

// A table is a list of the model, seen as a pprof profile.
type table struct {
	member string
	length int
	row    func(i int) row
	resize func(n int)
}

func bind[T any](name string, items *[]T, rowOf func(*T) row) table {
	return table{
		member: name + ".pb.gz",
		length: len(*items),
		row:    func(i int) row { return rowOf(&(*items)[i]) },
		resize: func(n int) { *items = make([]T, n) },
	}
}

// write encodes a table that has at least one row.
func (t table) write(w io.Writer) error {
	b := newProfileBuilder()
	for _, v := range t.row(0).values {
		b.SampleType = append(b.SampleType, &profile.ValueType{Type: v.name, Unit: v.unit})
	}
	for i := range t.length {
		b.add(t.row(i))
	}
	zw, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err := b.WriteUncompressed(zw); err != nil {
		return err
	}
	return zw.Close()
}

type profileBuilder struct {
	profile.Profile
	locations map[model.Frame]*profile.Location
	functions map[[2]string]*profile.Function
}

func newProfileBuilder() *profileBuilder {
	b := &profileBuilder{locations: map[model.Frame]*profile.Location{}, functions: map[[2]string]*profile.Function{}}
	for i, name := range []string{yourMapping, "other modules"} {
		b.Mapping = append(b.Mapping, &profile.Mapping{
			ID: uint64(i + 1), File: name,
			HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true,
		})
	}
	return b
}

func (b *profileBuilder) add(r row) {
	s := &profile.Sample{NumLabel: map[string][]int64{}, NumUnit: map[string][]string{}}
	for _, f := range *r.stack {
		s.Location = append(s.Location, b.location(f))
	}
	for _, v := range r.values {
		s.Value = append(s.Value, *v.at)
	}
	for _, l := range r.labels {
		if *l.at != 0 {
			s.NumLabel[l.name], s.NumUnit[l.name] = []int64{*l.at}, []string{l.unit}
		}
	}
	if r.name != nil && *r.name != "" {
		s.Label = map[string][]string{"name": {*r.name}}
	}
	b.Sample = append(b.Sample, s)
}

func (b *profileBuilder) location(f model.Frame) *profile.Location {
	if l, ok := b.locations[f]; ok {
		return l
	}
	key := [2]string{f.Function, f.File}
	fn, ok := b.functions[key]
	if !ok {
		fn = &profile.Function{ID: uint64(len(b.Function) + 1), Name: f.Function, SystemName: f.Function, Filename: f.File}
		b.functions[key], b.Function = fn, append(b.Function, fn)
	}
	l := &profile.Location{ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[1], Line: []profile.Line{{Function: fn, Line: int64(f.Line)}}}
	if f.Yours {
		l.Mapping = b.Mapping[0]
	}
	b.locations[f], b.Location = l, append(b.Location, l)
	return l
}

// read fills a table from an uncompressed profile. Sample types go by name, so
// a later version may add some.
func (t table) read(data []byte) error {
	p, err := profile.ParseUncompressed(data)
	if err != nil {
		return err
	}
	if err := p.CheckValid(); err != nil {
		return err
	}
	column := map[string]int{}
	for i, st := range p.SampleType {
		column[st.Type] = i
	}
	t.resize(len(p.Sample))
	for i, s := range p.Sample {
		r := t.row(i)
		*r.stack = stackOf(s)
		for _, v := range r.values {
			if c, ok := column[v.name]; ok {
				*v.at = s.Value[c]
			}
		}
		for _, l := range r.labels {
			if values := s.NumLabel[l.name]; len(values) > 0 {
				*l.at = values[0]
			}
		}
		if names := s.Label["name"]; r.name != nil && len(names) > 0 {
			*r.name = names[0]
		}
	}
	return nil
}

func stackOf(s *profile.Sample) model.Stack {
	if len(s.Location) == 0 {
		return nil
	}
	stack := make(model.Stack, 0, len(s.Location))
	for _, l := range s.Location {
		for _, line := range l.Line {
			stack = append(stack, model.Frame{
				Function: line.Function.Name, File: line.Function.Filename, Line: int(line.Line),
				Yours: l.Mapping != nil && l.Mapping.File == yourMapping,
			})
		}
	}
	return stack
}
