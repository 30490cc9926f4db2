package lab

import (
	"testing"
	"testing/fstest"
)

func TestFreeMemory(t *testing.T) {
	const meminfo = "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n"
	for want, files := range map[int64]map[string]string{
		assumedMemory: {},
		8000 * kib:    {"proc/meminfo": meminfo, "proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"},
		500:           {"proc/meminfo": meminfo, "proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/memory.max": "500\n", "sys/fs/cgroup/a/b/memory.max": "900\n"},
		700:           {"proc/meminfo": meminfo, "proc/self/cgroup": "5:cpu:/\n4:memory:/docker/x\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "700\n"},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := freeMemoryIn(root); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}
