package recording

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// A reader decodes the members of one recording.
type reader struct {
	files  members
	budget *budget
	gzip   gzip.Reader
	buffer [32 << 10]byte
	// decodeLines are the steps that fill the lists of records, which have been paid for.
	decodeLines []func() error
}

// A stored is a capture with the folder that it is in.
type stored struct {
	*model.Capture
	folder string
}

// read decodes a recording. Lines of JSON are slow to decode, so they are
// counted first and decoded last, and a refusal does not wait for them.
func read(files members, b *budget) (*model.Recording, error) {
	r := &reader{files: files, budget: b}
	rec, err := r.header()
	if err != nil {
		return nil, err
	}
	captures, err := r.captures()
	if err != nil {
		return nil, err
	}
	if err := r.events(captures); err != nil {
		return nil, err
	}
	for _, decode := range r.decodeLines {
		if err := decode(); err != nil {
			return nil, err
		}
	}
	for _, c := range captures {
		rec.Captures = append(rec.Captures, c.Capture)
	}
	slices.SortStableFunc(rec.Captures, func(a, b *model.Capture) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Rank, b.Rank))
	})
	return rec, nil
}

// header returns the recording without its captures.
func (r *reader) header() (*model.Recording, error) {
	var m manifest
	err := r.json(manifestMember, &m)
	_, otherShape := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case m.Format < 1 && (err == nil || otherShape):
		return nil, ErrNotRecording
	case m.Format > Format:
		return nil, fmt.Errorf("the recording has format %d and this gotoll reads up to %d; update gotoll", m.Format, Format)
	case err != nil:
		return nil, err
	}
	rec := &model.Recording{Command: m.Command}
	if err := r.json(sourcesMember, &rec.Sources); err != nil {
		return nil, err
	}
	maps.DeleteFunc(rec.Sources, func(_ string, s *model.Source) bool { return s == nil })
	typeEscapes(rec.Sources)
	return rec, nil
}

// captures reads the description of each capture, and pays for its lists of records.
func (r *reader) captures() ([]stored, error) {
	var captures []stored
	for _, name := range slices.Sorted(maps.Keys(r.files)) {
		folder := path.Dir(name)
		if path.Base(name) != infoMember || path.Dir(folder) != capturesFolder {
			continue
		}
		if err := r.budget.hold(captureCost); err != nil {
			return nil, r.budget.explain(folder, err)
		}
		c := new(model.Capture)
		if err := r.json(name, &c.Info); err != nil {
			return nil, err
		}
		if c.Kind == "" {
			continue
		}
		if c.Totals == nil {
			c.Totals = metric.Set{}
		}
		if err := r.json(path.Join(folder, endMember), &c.End); err != nil {
			return nil, err
		}
		for _, m := range lineMembers(c) {
			if err := r.countLines(path.Join(folder, m.name), m); err != nil {
				return nil, err
			}
		}
		captures = append(captures, stored{c, folder})
	}
	return captures, nil
}

func (r *reader) countLines(name string, m lineMember) error {
	return r.member(name, func(content io.Reader) error {
		counter := &lineCounter{lineMember: m, budget: r.budget}
		work := r.budget.work
		_, err := io.CopyBuffer(counter, content, r.buffer[:])
		spent := work - r.budget.work
		r.decodeLines = append(r.decodeLines, func() error {
			r.budget.work += spent // the second reading is of the same bytes
			return r.member(name, func(content io.Reader) error { return m.read(content, counter.rows) })
		})
		return err
	})
}

// events reads the profiles of every capture. The probes' tables can hold more frames than fit in the
// budget. Then every event is still read, but with only the frames by which the bill places it.
func (r *reader) events(captures []stored) error {
	memory := r.budget.memory
	err := r.profiles(captures, false)
	if !errors.Is(err, errMemory) {
		return err
	}
	for _, c := range captures {
		for _, kind := range model.EventKinds() {
			kind.List(c.Capture).Reset(0)
		}
	}
	runtime.GC() // or both readings would be in memory at once
	r.budget.memory = memory
	return r.profiles(captures, true)
}

func (r *reader) profiles(captures []stored, shorten bool) error {
	kinds := model.EventKinds()
	for _, c := range captures {
		d := &eventDecoder{wire: wire{budget: r.budget}, shorten: shorten, sites: map[site]bool{}}
		for _, kind := range kinds {
			err := r.whole(path.Join(c.folder, kind.Name+profileSuffix), func(data []byte) error {
				return d.decode(data, kind, kind.List(c.Capture))
			})
			if err != nil {
				return err
			}
		}
		if d.shortened {
			c.Limit("The recording's call stacks take over %d MiB, so their outer calls are left out of flame graphs, "+
				"profiles and the lists of large frames. Totals and lines are complete. Raise %s to see every call.",
				r.budget.limit>>20, LimitVar)
		}
	}
	return nil
}

// json decodes a member that is one JSON document.
func (r *reader) json(name string, value any) error {
	return r.whole(name, func(data []byte) error {
		// Every value of a list or an object follows one of these signs.
		var elements int
		for _, sign := range []string{",", "[", "{"} {
			elements += bytes.Count(data, []byte(sign))
		}
		if err := r.budget.hold(int64(elements)*elementCost + int64(len(data))*textCost); err != nil {
			return err
		}
		return json.Unmarshal(data, value)
	})
}

// whole passes all of a member's bytes to decode.
func (r *reader) whole(name string, decode func([]byte) error) error {
	return r.member(name, func(content io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(content, r.budget.maxMember()+1))
		if err != nil {
			return err
		}
		size := int64(len(data))
		if size > r.budget.maxMember() {
			return errWork
		}
		if err := r.budget.hold(size); err != nil {
			return err
		}
		defer r.budget.hold(-size)
		return decode(data)
	})
}

// member passes a member's unpacked content to use. One that is absent is no error.
func (r *reader) member(name string, use func(io.Reader) error) error {
	open := r.files[name]
	if open == nil {
		return nil
	}
	f, err := open()
	if err != nil {
		return r.budget.explain(name, err)
	}
	defer f.Close()
	content := paidReader{f, r.budget}
	if strings.HasSuffix(name, ".gz") {
		if err := r.gzip.Reset(content); err != nil {
			return r.budget.explain(name, err)
		}
		r.gzip.Multistream(false)
		content = paidReader{&r.gzip, r.budget}
	}
	if err := use(content); err != nil {
		return r.budget.explain(name, err)
	}
	return nil
}
