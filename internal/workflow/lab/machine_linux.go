package lab

import (
	"io/fs"
	"os"
	"strconv"
	"strings"

	"gotoll/internal/host/cgroup"
)

func cpuName() string { return field(os.DirFS("/"), "proc/cpuinfo", "model name") }

// freeMemory returns the bytes that a new process can have.
func freeMemory() int64 { return freeMemoryIn(os.DirFS("/")) }

func freeMemoryIn(root fs.FS) int64 {
	free := int64(assumedMemory)
	available := field(root, "proc/meminfo", "MemAvailable")
	if n, err := strconv.ParseInt(strings.TrimSuffix(available, " kB"), 10, 64); err == nil {
		free = n * kib
	}
	if limit := cgroup.MemoryLimit(root, cgroup.Self); limit > 0 {
		return min(free, limit)
	}
	return free
}

// field returns the value on a file's first line "name: value", or "".
func field(root fs.FS, file, name string) string {
	text, _ := fs.ReadFile(root, file)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
