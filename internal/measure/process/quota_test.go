package process

import (
	"fmt"
	"testing"
	"testing/fstest"

	"gotoll/internal/core/metric"
)

func TestThrottlingIsCountedFromTheProgramsStart(t *testing.T) {
	root := fstest.MapFS{
		"proc/7/cgroup": {Data: []byte("0::/\n")}, "sys/fs/cgroup/cpu.max": {Data: []byte("50000 100000\n")},
	}
	throttle := throttle{root: root}
	for i, stopped := range []int{500, 505, 510} {
		stat := fmt.Sprintf("nr_periods %d\nnr_throttled %d\nthrottled_usec %d\n", 1000+20*i, stopped, stopped*50_000)
		root["sys/fs/cgroup/cpu.stat"] = &fstest.MapFile{Data: []byte(stat)}
		throttle.poll(7, i == 0)
	}
	delete(root, "sys/fs/cgroup/cpu.stat")
	throttle.poll(7, false)
	got := metric.Set{}
	throttle.addTo(got)
	if got.Of(metric.CPUQuota) != 0.5 || got.Of(metric.CPUThrottledShare) != 0.25 || got.Of(metric.CPUThrottled) != 0.5 || got.Has(metric.CPUContainer) {
		t.Errorf("got %v", got)
	}
}
