//go:build linux || darwin

package scratch

import (
	"io/fs"
	"os"
	"syscall"
)

func owned(info fs.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid() }

func gone(pid int) bool { return pid > 0 && syscall.Kill(pid, 0) == syscall.ESRCH }

func freeBytes(dir string) uint64 {
	var fs syscall.Statfs_t
	if syscall.Statfs(dir, &fs) != nil {
		return 0
	}
	return fs.Bavail * uint64(fs.Bsize)
}
