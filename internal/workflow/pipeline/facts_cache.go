package pipeline

import (
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"gotoll/internal/core/model"
	"gotoll/internal/host/scratch"
	"gotoll/internal/measure/workload"
)

// A factsCache keeps the facts of one program's lines from run to run, for as
// long as its executable stays the same.
type factsCache struct {
	Executable string                // its size and checksum
	Lines      map[string]cachedLine // by position
	name       string                // in gotoll's cache; "" if it cannot be kept
}

// A cachedLine is what inspection found at one line.
type cachedLine struct {
	Facts      *model.Facts
	HasEscapes bool // the compiler was asked too
}

// openFactsCache returns the cache of a build's executable, which is empty if that has changed.
func openFactsCache(b *workload.Builder) *factsCache {
	fresh := &factsCache{Lines: map[string]cachedLine{}}
	checksum, err := checksumOf(b.Ran)
	if err != nil {
		return fresh
	}
	fresh.Executable = checksum
	fresh.name = fmt.Sprintf("facts-%.8x.json", sha256.Sum256(fmt.Append(nil, b.Dir, b.Target)))
	kept := &factsCache{name: fresh.name}
	if scratch.Recall(kept.name, kept) && kept.Executable == checksum {
		return kept
	}
	return fresh
}

func (c *factsCache) save() {
	if c.name != "" {
		scratch.Remember(c.name, c)
	}
}

// checksumOf uses a CRC for its speed, as an executable can take 100 MB.
func checksumOf(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, f)
	return fmt.Sprint(size, sum.Sum32()), err
}
