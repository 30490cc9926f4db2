// Package cgroup reads the limits that Linux's control groups, and so containers, set on a process.
package cgroup

import (
	"cmp"
	"io/fs"
	"iter"
	"path"
	"strconv"
	"strings"
)

// limitFiles names the file with a group's memory limit, by controller. Version 2 names no controller.
var limitFiles = map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}

// MemoryLimit returns the bytes that a process and its children may have, or zero if there is no limit.
// root is the root of the file system.
func MemoryLimit(root fs.FS, pid int) (least int64) {
	const unlimited = 1 << 60 // version 1 spells it as a huge number
	for controller, group := range groups(root, pid) {
		if file, ok := limitFiles[controller]; ok {
			if limit, err := strconv.ParseInt(read(root, mounts, controller, group, file), 10, 64); err == nil && limit < unlimited {
				least = min(cmp.Or(least, limit), limit)
			}
		}
	}
	return least
}

// Self stands for the ID of this process.
const Self = 0

const mounts = "sys/fs/cgroup"

// groups yields each controller of a process, with its group and then each group above that, as any of
// them may set a lower limit. A container sees its own as the root.
func groups(root fs.FS, pid int) iter.Seq2[string, string] {
	process := "self"
	if pid != Self {
		process = strconv.Itoa(pid)
	}
	return func(yield func(controller, group string) bool) {
		for line := range strings.Lines(read(root, "proc", process, "cgroup")) {
			_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
			controllers, own, _ := strings.Cut(rest, ":")
			for controller := range strings.SplitSeq(controllers, ",") {
				for group, below := path.Join("/", own), ""; group != below; group, below = path.Dir(group), group {
					if !yield(controller, group) {
						return
					}
				}
			}
		}
	}
}

// read returns the text of a file, or "".
func read(root fs.FS, name ...string) string {
	text, _ := fs.ReadFile(root, path.Join(name...))
	return strings.TrimSpace(string(text))
}

// Kills returns how many processes the kernel has killed for lack of memory, in any group. It is zero if that is not known.
func Kills(root fs.FS) int64 {
	text, _ := fs.ReadFile(root, "proc/vmstat")
	_, rest, _ := strings.Cut(string(text), "\noom_kill ")
	number, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.ParseInt(number, 10, 64)
	return n
}
