package cgroup

import (
	"testing"
	"testing/fstest"
)

func tree(files ...string) fstest.MapFS {
	root := fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		root[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	return root
}

func TestMemoryLimitIsTheLowestAbove(t *testing.T) {
	const groups = "proc/self/cgroup"
	for name, c := range map[string]struct {
		root fstest.MapFS
		want int64
	}{
		"no groups":           {tree(), 0},
		"a container":         {tree(groups, "0::/\n", "sys/fs/cgroup/memory.max", "500\n"), 500},
		"the pod's is lower":  {tree(groups, "0::/pod/app\n", "sys/fs/cgroup/pod/app/memory.max", "max\n", "sys/fs/cgroup/pod/memory.max", "300\n"), 300},
		"version 1":           {tree(groups, "4:memory:/docker/a\n", "sys/fs/cgroup/memory/memory.limit_in_bytes", "700\n"), 700},
		"version 1, no limit": {tree(groups, "4:memory:/\n", "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"), 0},
	} {
		if got := MemoryLimit(c.root); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestKills(t *testing.T) {
	if got := Kills(tree("proc/vmstat", "drop_slab 2\noom_kill 7\nnuma_pte_updates 0\n")); got != 7 {
		t.Errorf("got %d, want 7", got)
	}
}
