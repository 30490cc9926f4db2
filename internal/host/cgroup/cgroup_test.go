package cgroup

import (
	"testing"
	"testing/fstest"
	"time"
)

func tree(files ...string) fstest.MapFS {
	root := fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		root[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	return root
}

func TestMemoryLimitIsTheLowestAbove(t *testing.T) {
	const groups = "proc/7/cgroup"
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
		if got := MemoryLimit(c.root, 7); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestKills(t *testing.T) {
	if got := Kills(tree("proc/vmstat", "drop_slab 2\noom_kill 7\nnuma_pte_updates 0\n")); got != 7 {
		t.Errorf("got %d, want 7", got)
	}
}

func TestTheTightestQuotaAndItsAccount(t *testing.T) {
	const groups = "proc/7/cgroup"
	want := Account{Periods: 40, Throttled: 10, Stopped: 3 * time.Second, Used: 5 * time.Second}
	for name, root := range map[string]fstest.MapFS{
		"version 2": tree(groups, "0::/pod/app\n", "sys/fs/cgroup/pod/app/cpu.max", "max 100000\n",
			"sys/fs/cgroup/cpu.max", "400000 100000\n", "sys/fs/cgroup/pod/cpu.max", "150000 100000\n",
			"sys/fs/cgroup/pod/cpu.stat", "usage_usec 5000000\nnr_periods 40\nnr_throttled 10\nthrottled_usec 3000000\n"),
		"version 1": tree(groups, "2:cpu,cpuacct:/docker/a\n",
			"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "75000\n", "sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n",
			"sys/fs/cgroup/cpu/cpu.stat", "nr_periods 40\nnr_throttled 10\nthrottled_time 3000000000\n",
			"sys/fs/cgroup/cpuacct/cpuacct.usage", "5000000000\n"),
	} {
		if quota := QuotaOf(root, 7); quota.Cores != 1.5 || quota.Account(root) != want {
			t.Errorf("%s: got %+v with %+v", name, quota, quota.Account(root))
		}
	}
	none := tree(groups, "1:cpu:/\n", "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n", "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n")
	if quota := QuotaOf(none, 7); quota.Cores != 0 {
		t.Errorf("without a quota, got %+v", quota)
	}
}
