package profile

import "encoding/binary"

// beginsWithFields reports whether bytes begin with fields of profile.proto's
// Profile message. That has no magic number, but it soon holds bytes that text does not.
func beginsWithFields(data []byte) bool {
	const (
		varint, delimited = 0, 2 // wire types
		lastField         = 15
		enough            = 4
	)
	binaryBytes := false
	for range enough {
		if len(data) < 2 {
			return false
		}
		field, wire := data[0]>>3, data[0]&7
		value, n := binary.Uvarint(data[1:])
		if field == 0 || field > lastField || n <= 0 || wire != varint && wire != delimited {
			return false
		}
		if data = data[1+n:]; wire == delimited {
			if value > uint64(len(data)) {
				return binaryBytes
			}
			// The first field of each message within is a number, whose tag is 8.
			binaryBytes = binaryBytes || value > 0 && data[0] == 8
			data = data[value:]
		}
	}
	return binaryBytes
}
