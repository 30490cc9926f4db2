package process

import (
	"cmp"
	"os"
	"syscall"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/host/cgroup"
)

// residentIn returns the resident bytes in the text of /proc/PID/status, and the part of them that is mapped from files.
func residentIn(status string) (all, files int64) {
	return statusBytes(status, "VmRSS"), statusBytes(status, "RssFile") + statusBytes(status, "RssShmem")
}

// footprints follows where a process's memory is, from poll to poll.
type footprints struct {
	last    model.Footprint
	largest model.Footprint // the poll that found most resident
	mapped  model.Footprint // the runtime's own account of when it had most mapped, without the system's figures
}

func (f *footprints) add(now, mostMapped model.Footprint) {
	f.last, f.mapped = now, mostMapped
	if now.Resident > f.largest.Resident {
		f.largest = now
	}
}

// addTo gives a capture its footprints at the peak, which it has among its totals, and at the end.
func (f *footprints) addTo(c *model.Capture) {
	resident := int64(c.Totals.Of(metric.ProcessPeakRSS))
	if resident == 0 || f.mapped.Mapped() == 0 {
		return
	}
	// The runtime notes its peak exactly, and polls may miss it. They know better if
	// the process was largest at another time, as C or untouched memory can make it.
	peak, pollSawPeak := f.mapped, f.largest.Resident >= resident*98/100
	if pollSawPeak && f.largest.Mapped() < f.mapped.Mapped()*95/100 {
		peak = f.largest
	}
	peak.Resident, peak.Files = resident, cmp.Or(f.last.Files, f.largest.Files)
	if pollSawPeak {
		peak.Files = f.largest.Files
	}
	c.Memory = &peak
	if f.last.Resident > 0 {
		c.LastMemory = new(f.last)
	}
}

// addLimit gives the program's capture the limit on its memory, and says so if the kernel killed it for lack of more.
func (r *Run) addLimit(c *model.Capture, ended syscall.Signal) {
	root := os.DirFS("/")
	if limit := cgroup.MemoryLimit(root, cgroup.Self); limit > 0 && len(r.program.Wrapper) == 0 { // a wrapper may choose another group
		c.Totals.Count(metric.MemoryLimit, limit)
	}
	if ended == syscall.SIGKILL && !r.killed && cgroup.Kills(root) > r.killsBefore {
		c.End.Crash = &model.Crash{Kind: model.OutOfMemory, Message: "killed by the kernel", Killed: true}
	}
}
