package workload

import (
	"fmt"
	"os"
	"time"
)

// SourceReader returns a function that reads the files of an Outcome as the
// build saw them. It refuses one that has changed since.
func (b *Builder) SourceReader(files map[string]string) func(name string) ([]byte, error) {
	built := b.began
	if b.Executable {
		path, _ := b.executablePath()
		if info, err := os.Stat(path); err == nil {
			built = info.ModTime()
		}
	}
	return func(name string) ([]byte, error) {
		// A time still to come is a skewed clock, not an edit.
		if info, err := os.Stat(files[name]); err == nil && info.ModTime().After(built) && info.ModTime().Before(time.Now()) {
			return nil, fmt.Errorf("%s has changed since the build", name)
		}
		return b.ReadFile(files[name])
	}
}

// ReadFile returns a source file as the build sees it.
func (b *Builder) ReadFile(path string) ([]byte, error) { return b.plain.ReadFile(path) }
