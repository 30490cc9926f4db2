package toolchain

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// An Overlay maps absolute paths to the files that stand in for them, or to "" for none.
type Overlay map[string]string

// UserOverlay reads the overlay that flags or GOFLAGS name. The go command
// heeds only the last -overlay, so gotoll's must include the user's.
func (t *Toolchain) UserOverlay(flags Flags) (Overlay, error) {
	overlay := Overlay{}
	name, _ := t.Effective(flags).Value("overlay")
	if name == "" {
		return overlay, nil
	}
	var file struct{ Replace map[string]string }
	data, err := os.ReadFile(t.Abs(name))
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil {
		return nil, &Failure{"build", fmt.Sprintf("-overlay %s: %v", name, err)}
	}
	for from, to := range file.Replace {
		if to != "" {
			to = t.Abs(to)
		}
		overlay[t.Abs(from)] = to
	}
	return overlay, nil
}

// Abs returns a path as the go command understands it.
func (t *Toolchain) Abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(t.Dir, path)
}

// ReadFile returns a file as a build with the overlay sees it.
func (o Overlay) ReadFile(path string) ([]byte, error) {
	if other, ok := o[path]; ok && other == "" {
		return nil, fs.ErrNotExist
	} else if ok {
		path = other
	}
	return os.ReadFile(path)
}

// Add stores content in dir and has it stand in for path.
func (o Overlay) Add(dir, path string, content []byte) error {
	f, err := os.CreateTemp(dir, "*-"+filepath.Base(path))
	if err != nil {
		return err
	}
	if _, err := f.Write(content); err != nil {
		f.Close()
		return err
	}
	o[path] = f.Name()
	return f.Close()
}

// Flags stores the overlay in dir and returns the flag that applies it, if it is not empty.
func (o Overlay) Flags(dir string) (Flags, error) {
	if len(o) == 0 {
		return nil, nil
	}
	data, err := json.Marshal(struct{ Replace Overlay }{o})
	if err != nil {
		return nil, err
	}
	holder := Overlay{}
	err = holder.Add(dir, "overlay.json", data)
	return Flags{"-overlay=" + holder["overlay.json"]}, err
}
