package limit

import (
	"io"

	"github.com/google/pprof/profile"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	maxProfileBytes = 64 << 20  // unpacked
	maxParsedBytes  = 320 << 20 // as parsedSize estimates them
)

var errProfile = Errorf("it holds a profile of over %d MiB, or one that would take over %d MiB to parse, the most that is read; "+
	"profile for a shorter time, or merge fewer", maxProfileBytes>>20, maxParsedBytes>>20)

// ReadProfile parses and validates a pprof profile that has been unpacked, and
// counts its samples as stacks. The caller can then expand every sample into
// frames. For a profile that is too large the error is an Error; any other
// error means that it is damaged.
func (b *Budget) ReadProfile(r io.Reader) (*profile.Profile, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxProfileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxProfileBytes {
		return nil, errProfile
	}
	size, err := parsedSize(data)
	if err != nil {
		return nil, err
	}
	if size > maxParsedBytes {
		return nil, errProfile
	}
	p, err := profile.ParseUncompressed(data)
	if err != nil {
		return nil, err
	}
	if err := p.CheckValid(); err != nil {
		return nil, err
	}
	return p, b.addSamples(p)
}

// addSamples counts frames without expanding them: one location may stand for any number of inlined calls.
func (b *Budget) addSamples(p *profile.Profile) error {
	weights := make(map[*profile.Location]int, len(p.Location))
	for _, location := range p.Location {
		frames := 0
		for _, line := range location.Line {
			frames += weight(line.Function.Name, line.Function.Filename)
		}
		weights[location] = max(frames, 1)
	}
	for _, sample := range p.Sample {
		frames := 0
		for _, location := range sample.Location {
			frames = min(frames+weights[location], MaxFrames+1)
		}
		if err := b.add(frames); err != nil {
			return err
		}
	}
	return nil
}

// parsedSize returns an upper estimate of the bytes that package profile keeps
// for some data. A sample of two bytes becomes a struct of over a hundred.
func parsedSize(data []byte) (size int64, err error) {
	const (
		sampleField, stringField = 2, 6 // of profile.proto's Profile
		labelField               = 3    // of its Sample

		perField  = 200 // the largest struct, and a pointer to it
		perNumber = 16  // one may be a location's ID, which is kept as a number and as a pointer
		perLabel  = 600 // a sample's labels are kept in maps
	)
	for len(data) > 0 && size <= maxParsedBytes {
		var field protowire.Number
		var content []byte
		field, content, data, err = cutField(data)
		if err != nil {
			return 0, err
		}
		if field == stringField {
			size += perField + int64(len(content))
			continue
		}
		size += perField + perNumber*countVarints(content)
		for field == sampleField && len(content) > 0 {
			var inner protowire.Number
			inner, _, content, err = cutField(content)
			if err != nil {
				return 0, err
			}
			if inner == labelField {
				size += perLabel
			}
		}
	}
	return size, nil
}

// countVarints counts the bytes that can end a number.
func countVarints(data []byte) (n int64) {
	for _, b := range data {
		if b < 0x80 {
			n++
		}
	}
	return n
}

// cutField takes the first field off a message. Only a string, a message or a packed list has content.
func cutField(message []byte) (field protowire.Number, content, rest []byte, err error) {
	field, kind, size := protowire.ConsumeField(message)
	if size < 0 {
		return 0, nil, nil, protowire.ParseError(size)
	}
	if kind == protowire.BytesType {
		_, _, tagSize := protowire.ConsumeTag(message)
		content, _ = protowire.ConsumeBytes(message[tagSize:])
	}
	return field, content, message[size:], nil
}
