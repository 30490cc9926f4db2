package cgroup

import (
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"
)

// A Quota limits the CPU time that a group may have in each period.
type Quota struct {
	Cores float64 // zero if there is no quota
	// The files with the group's account. Version 1 has its CPU time apart.
	stat, usage string
}

// QuotaOf returns the tightest quota on a process. root is the root of the file system.
func QuotaOf(root fs.FS, pid int) (tightest Quota) {
	for controller, group := range groups(root, pid) {
		dir := path.Join(mounts, controller, group)
		q, limit := Quota{stat: path.Join(dir, "cpu.stat")}, ""
		switch controller {
		case "":
			limit = read(root, dir, "cpu.max")
		case "cpu":
			limit = read(root, dir, "cpu.cfs_quota_us") + " " + read(root, dir, "cpu.cfs_period_us")
			q.usage = path.Join(mounts, "cpuacct", group, "cpuacct.usage")
		}
		var quota, period float64
		if n, _ := fmt.Sscan(limit, &quota, &period); n == 2 && quota > 0 && period > 0 {
			if q.Cores = quota / period; tightest.Cores == 0 || q.Cores < tightest.Cores {
				tightest = q
			}
		}
	}
	return tightest
}

// An Account is what the kernel has counted of a group so far.
type Account struct {
	Periods, Throttled int64 // periods in which the group ran, and those in which it was stopped
	Stopped, Used      time.Duration
}

// Account reads that of a quota's group.
func (q Quota) Account(root fs.FS) Account {
	fields := map[string]int64{}
	for line := range strings.Lines(read(root, q.stat)) {
		name, number, _ := strings.Cut(strings.TrimSpace(line), " ")
		fields[name], _ = strconv.ParseInt(number, 10, 64)
	}
	used, _ := strconv.ParseInt(read(root, q.usage), 10, 64)
	return Account{
		Periods: fields["nr_periods"], Throttled: fields["nr_throttled"],
		Stopped: time.Duration(fields["throttled_time"] + 1000*fields["throttled_usec"]),
		Used:    time.Duration(used + 1000*fields["usage_usec"]),
	}
}
