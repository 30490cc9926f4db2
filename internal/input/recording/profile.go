package recording

import (
	"compress/gzip"
	"io"

	"github.com/google/pprof/profile"

	"gotoll/internal/core/model"
)

// A frame is the user's if its location has the mapping of this name.
const yourMapping = "main module"

// nameLabel is the label that holds a row's name, and goLabel the one that holds its go statement's ID.
const nameLabel, goLabel = "name", "go"

// labelsOf returns the numbers of a row that are stored as labels.
func labelsOf(row model.Row) []model.Column {
	if row.Go == nil {
		return row.Labels
	}
	return append(row.Labels, model.Column{Name: goLabel, Unit: "count", At: row.Go})
}

// writeProfile writes a list that is not empty as a gzipped pprof profile, with a sample for each row.
func writeProfile(w io.Writer, list model.EventList) error {
	b := newProfileBuilder()
	for _, v := range list.Row(0).Values {
		b.SampleType = append(b.SampleType, &profile.ValueType{Type: v.Name, Unit: v.Unit})
	}
	for row := range model.Rows(list) {
		b.add(row)
	}
	zw, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err := b.WriteUncompressed(zw); err != nil {
		return err
	}
	return zw.Close()
}

// A profileBuilder makes a profile with one location for each frame.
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

func (b *profileBuilder) add(r model.Row) {
	s := &profile.Sample{NumLabel: map[string][]int64{}, NumUnit: map[string][]string{}}
	for _, f := range *r.Stack {
		s.Location = append(s.Location, b.location(f))
	}
	for _, v := range r.Values {
		s.Value = append(s.Value, *v.At)
	}
	for _, l := range labelsOf(r) {
		if *l.At != 0 {
			s.NumLabel[l.Name] = []int64{*l.At}
			s.NumUnit[l.Name] = []string{l.Unit}
		}
	}
	if r.Name != nil && *r.Name != "" {
		s.Label = map[string][]string{nameLabel: {*r.Name}}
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
		b.functions[key] = fn
		b.Function = append(b.Function, fn)
	}
	l := &profile.Location{
		ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[1],
		Line: []profile.Line{{Function: fn, Line: int64(f.Line)}},
	}
	if f.Yours {
		l.Mapping = b.Mapping[0]
	}
	b.locations[f] = l
	b.Location = append(b.Location, l)
	return l
}
