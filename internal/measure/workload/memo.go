package workload

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"gotoll/internal/core/model"
	"gotoll/internal/host/scratch"
)

// A memo keeps the facts of one program's lines from run to run, for as long as its executable stays the same.
type memo struct {
	Executable string              // its size and checksum
	Lines      map[string]memoLine // by position
	Edits      map[string]bool     // by request: whether any edit fits
	path       string              // "" if it cannot be kept
}

type memoLine struct {
	Facts   *model.Facts
	Escapes bool // the compiler was asked too
}

func (b *Builder) openMemo() *memo {
	fresh := &memo{Lines: map[string]memoLine{}, Edits: map[string]bool{}}
	cache, cacheErr := scratch.Cache()
	f, err := os.Open(b.ran)
	if err != nil {
		return fresh
	}
	defer f.Close()
	sum := crc32.NewIEEE() // an executable can take 100 MB
	size, err := io.Copy(sum, f)
	if err != nil || cacheErr != nil {
		return fresh
	}
	fresh.Executable = fmt.Sprint(size, sum.Sum32())
	fresh.path = filepath.Join(cache, fmt.Sprintf("facts-%.8x.json", sha256.Sum256(fmt.Append(nil, b.Dir, b.Target))))
	kept := &memo{path: fresh.path}
	if data, _ := os.ReadFile(kept.path); json.Unmarshal(data, kept) == nil && kept.Executable == fresh.Executable && kept.Lines != nil && kept.Edits != nil {
		return kept
	}
	return fresh
}

// save ignores failure, which costs only time.
func (m *memo) save() {
	if m.path != "" {
		_ = scratch.WriteFile(m.path, func(w io.Writer) error { return json.NewEncoder(w).Encode(m) })
	}
}
