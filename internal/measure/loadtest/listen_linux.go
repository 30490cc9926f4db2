package loadtest

import (
	"fmt"
	"os"
	"strings"
)

const canSeeListeners = true

// listens reports whether a process holds a socket that takes connections or datagrams.
func listens(pid int) bool {
	held := map[string]bool{}
	files, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	for _, file := range files {
		link, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%s", pid, file.Name()))
		held[link] = true
	}
	// In each table the fourth column holds a state or flags, which have this value for a listener.
	for _, table := range []struct {
		name, listening string
		inode           int
	}{{"tcp", "0A", 9}, {"tcp6", "0A", 9}, {"udp", "07", 9}, {"udp6", "07", 9}, {"unix", "00010000", 6}} {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, table.name))
		for line := range strings.Lines(string(text)) {
			if f := strings.Fields(line); len(f) > table.inode && f[3] == table.listening && held["socket:["+f[table.inode]+"]"] {
				return true
			}
		}
	}
	return false
}
