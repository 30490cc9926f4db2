package inspect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// overlayFile is the format of the go command's -overlay flag.
type overlayFile struct{ Replace map[string]string }

// mergeOverlays joins Config.Overlay to the user's -overlay, as go takes only
// one. go/packages has an overlay of its own, but using it would have every
// dependency type-checked from source.
func (b *build) mergeOverlays() error {
	if name := b.flag("overlay"); name != "" {
		data, err := os.ReadFile(b.abs(name))
		if err != nil {
			return err
		}
		var given overlayFile
		if err := json.Unmarshal(data, &given); err != nil {
			return fmt.Errorf("overlay %s: %w", name, err)
		}
		for path, stand := range given.Replace {
			if stand != "" {
				stand = b.abs(stand)
			}
			b.replaced[b.abs(path)] = stand
		}
	}
	if len(b.Overlay) == 0 {
		return nil
	}
	for path, content := range b.Overlay {
		dir, err := os.MkdirTemp(b.scratch, "")
		if err != nil {
			return err
		}
		b.replaced[path] = filepath.Join(dir, filepath.Base(path))
		if err := os.WriteFile(b.replaced[path], content, 0o600); err != nil {
			return err
		}
	}
	data, err := json.Marshal(overlayFile{b.replaced})
	if err != nil {
		return err
	}
	name := filepath.Join(b.scratch, "overlay.json")
	b.Flags = append(b.Flags, "-overlay="+name)
	return os.WriteFile(name, data, 0o600)
}

// read returns a file's content as the compiler sees it.
func (b *build) read(path string) ([]byte, error) {
	return os.ReadFile(cmp.Or(b.replaced[path], path))
}
