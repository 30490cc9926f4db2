package logtext

import (
	"bytes"
	"encoding/json"
	"slices"
)

// fromJSON returns the messages in a line of JSON: a record, a document full
// of them, or one member of a record that was printed with indents.
func fromJSON(raw []byte) ([]message, bool) {
	text := bytes.TrimRight(bytes.TrimSpace(raw), ",")
	switch {
	case len(text) < 2:
		return nil, false
	case text[0] == '"':
		text = slices.Concat([]byte("{"), text, []byte("}"))
	case text[0] != '{' && (text[0] != '[' || !bytes.ContainsAny(text[1:2], `{[" `)):
		return nil, false
	}
	if bytes.IndexByte(text, '"') < 0 || !json.Valid(text) {
		return nil, false
	}
	var w jsonWalk
	w.walk(text)
	return w.messages, true
}

// A jsonWalk visits the strings of valid JSON. It builds no tree, as a line may be a whole export.
type jsonWalk struct {
	messages []message
	lastKey  string // the elements of an array all have one
	role     role   // of that key

	// Of the record being read:
	first    int    // its first message
	firstKey string // the key of that message
	sources  []string
	stream   string
	partial  bool
}

func (w *jsonWalk) walk(text []byte) {
	type level struct {
		array bool
		key   string // that the object or array is the value of
	}
	levels, key := []level{{}}, ""
	for i := 0; i < len(text) && len(w.messages) <= maxInnerLines; i++ {
		c, inner := text[i], levels[len(levels)-1]
		switch c {
		case '{', '[':
			levels = append(levels, level{c == '[', key})
		case '}', ']':
			levels = levels[:len(levels)-1]
			key = inner.key
			if c == '}' && levels[len(levels)-1].array {
				w.endRecord()
			}
		case '"':
			value, n := jsonString(text[i:])
			i += n - 1
			if !bytes.HasPrefix(bytes.TrimSpace(text[i+1:]), []byte(":")) {
				w.field(key, value)
				continue
			}
			key = string(value)
			if key == "name" || key == "id" { // which says nothing without its object's key
				key = inner.key + "." + key
			}
			key = key[max(len(key)-longestKey, 0):]
		}
	}
	w.endRecord()
}

// jsonString decodes the string that text starts with, and returns its encoded length too.
func jsonString(text []byte) (value []byte, n int) {
	escaped := false
	for n = 1; text[n] != '"'; n++ {
		if text[n] == '\\' {
			escaped = true
			n++
		}
	}
	var s string
	if !escaped || json.Unmarshal(text[:n+1], &s) != nil {
		return text[1:n], n + 1
	}
	return []byte(s), n + 1
}

const (
	dockerPiece = 16 << 10 // the size at which Docker cuts a line
	longestKey  = 64       // only a key's end says what it is for
	maxSources  = 64       // fields that name a record's process
)

// field takes one string of the record being read.
func (w *jsonWalk) field(key string, value []byte) {
	if key != w.lastKey {
		w.lastKey, w.role = key, roleOf(key)
	}
	switch {
	case key == "stream":
		w.stream = string(value)
	case key == "logtag" || key == "_p": // Fluent Bit keeps the container runtime's tag
		w.partial = string(value) == "P"
	case w.role == sourceField:
		if len(w.sources) < maxSources {
			w.sources = append(w.sources, string(value))
		}
	case w.role == messageField, bytes.Count(value, []byte(" ")) >= 3: // under a name not known here, it is told by its words
		for _, m := range w.messages[w.first:min(len(w.messages), w.first+8)] {
			if bytes.Equal(bytes.TrimSpace(m.Text), bytes.TrimSpace(value)) && key != w.firstKey {
				return // a shipper's copy of the original
			}
		}
		if len(w.messages) == w.first {
			w.firstKey = key
		}
		// Most shippers drop a line's ending; go test and Docker keep it.
		keepsEnding := key == "Output" || key == "log" && len(value) >= dockerPiece
		w.messages = append(w.messages, message{Line{Text: value}, keepsEnding && !bytes.HasSuffix(value, []byte("\n"))})
	}
}

// endRecord gives the record's messages the source and the stream that its other fields named.
func (w *jsonWalk) endRecord() {
	if len(w.messages) == w.first {
		return
	}
	source := joinSources(w.sources)
	for i := w.first; i < len(w.messages); i++ {
		m := &w.messages[i]
		m.Source = source
		m.Stream = "json " + w.stream
		m.partial = m.partial || w.partial
	}
	*w = jsonWalk{messages: w.messages, first: len(w.messages)}
}
