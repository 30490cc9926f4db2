package recording

// The pprof package builds a whole profile before its size can be checked, at about a kilobyte for
// each labelled sample. So a recording's profiles are read field by field, straight into the model.

import (
	"errors"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// The numbers of the fields in pprof's profile.proto, by message.
const (
	profileSampleType, profileSample, profileMapping = 1, 2, 3
	profileLocation, profileFunction, profileString  = 4, 5, 6

	valueTypeName                             = 1
	sampleLocation, sampleValue, sampleLabel  = 1, 2, 3
	labelKey, labelText, labelNumber          = 1, 2, 3
	mappingID, mappingFile                    = 1, 5
	locationID, locationMapping, locationLine = 1, 2, 4
	lineFunction, lineNumber                  = 1, 2
	functionID, functionName, functionFile    = 1, 2, 4
)

var (
	errEncoding  = errors.New("it is no pprof profile")
	errReference = errors.New("the profile refers to something that it lacks")
)

// A wire reads protocol buffer messages, and pays for each field that it looks at.
// After its first error it yields nothing, so callers check err only when they are done.
type wire struct {
	budget *budget
	err    error
}

// fieldWork is the work of one field: decoding it takes as long as unpacking that many bytes.
const fieldWork = 4

// check keeps an error if it is the first, and reports whether there has been none.
func (w *wire) check(err error) bool {
	if w.err == nil {
		w.err = err
	}
	return w.err == nil
}

// fields yields the number and content of each field of a message. The content of a number is its varint.
func (w *wire) fields(message []byte) iter.Seq2[protowire.Number, []byte] {
	return func(yield func(protowire.Number, []byte) bool) {
		for len(message) > 0 && w.check(w.budget.spend(fieldWork)) {
			number, kind, tagSize := protowire.ConsumeTag(message)
			if tagSize < 0 {
				w.check(errEncoding)
				return
			}
			message = message[tagSize:]
			size := protowire.ConsumeFieldValue(number, kind, message)
			if size < 0 {
				w.check(errEncoding)
				return
			}
			content := message[:size]
			message = message[size:]
			if kind == protowire.BytesType {
				content, _ = protowire.ConsumeBytes(content)
			}
			if !yield(number, content) {
				return
			}
		}
	}
}

// numbers yields the numbers in a field's content, which has several if the field is packed.
func (w *wire) numbers(content []byte) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for len(content) > 0 && w.check(w.budget.spend(fieldWork)) {
			n, size := protowire.ConsumeVarint(content)
			if size < 0 {
				w.check(errEncoding)
				return
			}
			content = content[size:]
			if !yield(n) {
				return
			}
		}
	}
}

// scalars returns the first few fields of a message as numbers, indexed by field. An absent one is zero.
func (w *wire) scalars(message []byte) (values [6]uint64) {
	for field, content := range w.fields(message) {
		if int(field) < len(values) {
			values[field], _ = protowire.ConsumeVarint(content)
		}
	}
	return values
}
