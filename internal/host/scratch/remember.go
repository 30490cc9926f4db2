package scratch

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// A cacheEntry is a value in gotoll's cache, with the gotoll that worked it out.
type cacheEntry struct {
	Gotoll string
	Value  json.RawMessage
}

// Remember keeps a value in gotoll's cache under a file name. It ignores
// failure, which costs only the time to work the value out again.
func Remember(name string, value any) {
	cache, err := Cache()
	if err != nil {
		return
	}
	data, err := json.Marshal(value)
	if err != nil {
		return
	}
	_ = WriteFile(filepath.Join(cache, name), func(w io.Writer) error {
		return json.NewEncoder(w).Encode(cacheEntry{Gotoll: identity(), Value: data})
	})
}

// Recall fills value with what this same gotoll remembered under a name, and
// reports whether it did. Another version may come to other answers.
func Recall(name string, value any) bool {
	cache, err := Cache()
	if err != nil {
		return false
	}
	data, err := os.ReadFile(filepath.Join(cache, name))
	if err != nil {
		return false
	}
	var entry cacheEntry
	if json.Unmarshal(data, &entry) != nil || entry.Gotoll == "" || entry.Gotoll != identity() {
		return false
	}
	return json.Unmarshal(entry.Value, value) == nil
}

// identity tells this executable from other builds of gotoll, which may all
// have the version "(devel)". It is empty if the executable cannot be found.
func identity() string {
	path, err := os.Executable()
	if err != nil {
		return ""
	}
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}
