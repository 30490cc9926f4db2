package lab

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

func cpuName() string { return field(os.DirFS("/"), "proc/cpuinfo", "model name") }

// freeMemory returns the bytes that a new process can have.
func freeMemory() int64 { return freeMemoryIn(os.DirFS("/")) }

// limitFiles names the file with a control group's memory limit, by controller. Version 2 names no controller.
var limitFiles = map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}

func freeMemoryIn(root fs.FS) int64 {
	free := int64(assumedMemory)
	available := field(root, "proc/meminfo", "MemAvailable")
	if n, err := strconv.ParseInt(strings.TrimSuffix(available, " kB"), 10, 64); err == nil {
		free = n * kib
	}
	// Any control group above the process may set a lower limit. A container sees its own as the root.
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(rest, ":")
		file, ok := limitFiles[controller]
		if !ok {
			continue
		}
		for group = path.Join("/", group); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", controller, group, file))
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				free = min(free, limit)
			}
			if group == "/" {
				break
			}
		}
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
