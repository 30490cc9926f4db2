// Package cgroup reads the limits that Linux's control groups, and so containers, set on a process.
package cgroup

import (
	"cmp"
	"io/fs"
	"path"
	"strconv"
	"strings"
)

// limitFiles names the file with a group's memory limit, by controller. Version 2 names no controller.
var limitFiles = map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}

// MemoryLimit returns the bytes that this process and its children may have, or zero if there is no limit.
// root is the root of the file system.
func MemoryLimit(root fs.FS) (least int64) {
	const unlimited = 1 << 60 // version 1 spells it as a huge number
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(rest, ":")
		file, ok := limitFiles[controller]
		if !ok {
			continue
		}
		// Any group above the process may set a lower limit. A container sees its own as the root.
		for group = path.Join("/", group); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", controller, group, file))
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && limit < unlimited {
				least = min(cmp.Or(least, limit), limit)
			}
			if group == "/" {
				break
			}
		}
	}
	return least
}

// Kills returns how many processes the kernel has killed for lack of memory, in any group. It is zero if that is not known.
func Kills(root fs.FS) int64 {
	text, _ := fs.ReadFile(root, "proc/vmstat")
	_, rest, _ := strings.Cut(string(text), "\noom_kill ")
	number, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.ParseInt(number, 10, 64)
	return n
}
