package process

import (
	"io/fs"

	"gotoll/internal/core/metric"
	"gotoll/internal/host/cgroup"
)

// A throttle follows the account of the CPU quota that a process is under, if there is one.
type throttle struct {
	root        fs.FS
	quota       cgroup.Quota
	first, last cgroup.Account
}

// poll brings the account up to date. A wrapper may move a young process to another group.
func (t *throttle) poll(pid int, isYoung bool) {
	if isYoung {
		if quota := cgroup.QuotaOf(t.root, pid); quota != t.quota {
			t.quota, t.first = quota, quota.Account(t.root)
		}
	}
	if t.quota.Cores > 0 {
		if account := t.quota.Account(t.root); account.Periods > 0 { // the group may have gone with its process
			t.last = account
		}
	}
}

// periods returns those in which the group was stopped, so far.
func (t *throttle) periods() int64 { return max(t.last.Throttled-t.first.Throttled, 0) }

func (t *throttle) addTo(set metric.Set) {
	if t.quota.Cores == 0 {
		return
	}
	set.Put(metric.CPUQuota, t.quota.Cores, metric.Counted)
	if periods := t.last.Periods - t.first.Periods; periods > 0 {
		set.Put(metric.CPUThrottledShare, float64(t.periods())/float64(periods), metric.Counted)
		set.Nanos(metric.CPUThrottled, int64(t.last.Stopped-t.first.Stopped))
	}
	if used := t.last.Used - t.first.Used; used > 0 {
		set.Nanos(metric.CPUContainer, int64(used))
	}
}
