// Package scratch gives out the folders in which gotoll works. It writes
// nowhere else, except to files that the user names.
package scratch

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const prefix = "gotoll-"

// Cache returns the folder for what outlasts a command: the last recording and links to toolchains.
func Cache() (string, error) {
	if dir := os.Getenv("GOTOLL_CACHE"); dir != "" {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return "", err
		}
		return dir, os.MkdirAll(dir, 0o700)
	}
	if base, err := os.UserCacheDir(); err == nil {
		if dir := filepath.Join(base, "gotoll"); os.MkdirAll(dir, 0o700) == nil {
			return dir, nil
		}
	}
	// Without a home, as in many containers. The name can be guessed, so check whose it is.
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("gotoll.cache.%d", os.Getuid()))
	os.Mkdir(dir, 0o700)
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || !owned(info) {
		return "", fmt.Errorf("neither the user's cache folder nor %s can be used; set GOTOLL_CACHE to a writable folder", dir)
	}
	return dir, nil
}

func tempBase() string { return cmp.Or(os.Getenv("GOTMPDIR"), os.TempDir()) }

// Temp makes a folder for one command, which the caller removes. Executables run from it.
func Temp() (string, error) {
	dir, err := makeIn(tempBase())
	if err != nil {
		variable := "TMPDIR"
		if os.Getenv("GOTMPDIR") != "" {
			variable = "GOTMPDIR"
		}
		return "", fmt.Errorf("cannot make a temporary folder (%w); free some space or set %s", err, variable)
	}
	return dir, nil
}

// Memory is Temp for files that a running program has mapped. It prefers a
// file system in memory: on a disk, a write to a page that is being flushed
// can block, even while the world is stopped.
func Memory() (string, error) {
	const shared, enough = "/dev/shm", 512 << 20
	if freeBytes(shared) >= enough {
		if dir, err := makeIn(shared); err == nil {
			return dir, nil
		}
	}
	return Temp()
}

func makeIn(base string) (string, error) {
	base, err := filepath.Abs(base)
	if err != nil {
		return "", err
	}
	sweep(base)
	return os.MkdirTemp(base, fmt.Sprintf("%s%s-%d-", prefix, pidSpace(), os.Getpid()))
}

// sweep removes the folders of gotolls that were killed, once there has been time to ask for their reports.
func sweep(base string) {
	const grace = time.Hour
	for _, dir := range orphansIn(base) {
		if info, err := os.Stat(dir); err == nil && time.Since(info.ModTime()) > grace {
			os.RemoveAll(dir)
		}
	}
}

// Orphans returns the folders from Temp whose gotolls were killed.
func Orphans() []string { return orphansIn(tempBase()) }

func orphansIn(base string) (dirs []string) {
	entries, _ := os.ReadDir(base)
	ours := prefix + pidSpace() + "-"
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(entry.Name(), ours)
		if !ok {
			continue
		}
		owner, _, _ := strings.Cut(rest, "-")
		pid, err := strconv.Atoi(owner)
		if info, _ := entry.Info(); err == nil && info != nil && owned(info) && gone(pid) {
			dirs = append(dirs, filepath.Join(base, entry.Name()))
		}
	}
	return dirs
}

// pidSpace names the PID namespace, as containers can share a folder but not their PIDs.
func pidSpace() string {
	link, _ := os.Readlink("/proc/self/ns/pid")
	return "ns" + strings.Trim(link, "pid:[]")
}
