package process

import (
	"os"
	"strconv"
	"strings"
	"time"

	"gotoll/internal/core/metric"
)

// A meter keeps what the operating system says of one process. A zero figure is unknown.
type meter struct {
	pid          int
	born         time.Time
	start, end   time.Time // of what usage covers
	alive, ended bool      // at the last poll; reaped

	cpu, cpuAtStart time.Duration
	rss, peakRSS    int64
	files           int64                    // the part of rss that is mapped from files
	queued          map[string]time.Duration // by thread
	queuedAtStart   time.Duration
	queuedRead      time.Time
	// exactCPU and exactPeak say that a figure is final or fresh, not that of some earlier poll.
	exactCPU, exactPeak bool
	windowed            bool
	// isGuest says that the process is not gotoll's, so its own mark of its peak is left as it is.
	isGuest  bool
	throttle throttle
}

func newMeter() *meter {
	return &meter{born: time.Now(), start: time.Now(), queued: map[string]time.Duration{}, throttle: throttle{root: os.DirFS("/")}}
}

func (m *meter) poll() {
	if m.ended {
		return
	}
	cpu, alive := cpuTime(m.pid)
	m.alive = alive
	m.exactCPU, m.exactPeak = alive, false
	if !alive {
		return
	}
	m.cpu, m.end = cpu, time.Now()
	m.throttle.poll(m.pid, !m.isGuest && time.Since(m.born) < 500*time.Millisecond)
	if status := procStatus(m.pid); statusBytes(status, "VmHWM") > 0 {
		peak := m.peakRSS
		m.rss, m.files = residentIn(status)
		m.peakRSS, m.exactPeak = statusBytes(status, "VmHWM"), true
		if m.isGuest {
			m.peakRSS, m.exactPeak = max(peak, m.rss), false
		}
	}
	// A file for each thread: read them less often the more there are.
	if time.Since(m.queuedRead) > time.Duration(len(m.queued))*10*time.Millisecond {
		m.readQueued()
	}
}

func (m *meter) readQueued() {
	readQueued(m.pid, m.queued)
	m.queuedRead = time.Now()
}

func (m *meter) queuedTotal() (total time.Duration) {
	for _, d := range m.queued {
		total += d
	}
	return total
}

// restart makes usage cover only the time from the last poll on.
func (m *meter) restart() {
	m.readQueued()
	m.start, m.windowed = time.Now(), true
	m.cpuAtStart, m.throttle.first = m.cpu, m.throttle.last
	m.queuedAtStart = m.queuedTotal()
	if !m.isGuest {
		resetPeakRSS(m.pid)
	}
}

// reaped takes the figures that a parent gets. If polled, the last poll saw the final CPU time.
func (m *meter) reaped(state *os.ProcessState, at time.Time, polled bool) {
	m.ended, m.alive = true, false
	m.end = at
	if !polled || !m.exactCPU {
		m.cpu, m.exactCPU = state.UserTime()+state.SystemTime(), true
	}
	if peak := peakRSS(state); peak > 0 && !m.windowed {
		m.peakRSS, m.exactPeak = peak, true
	}
}

// basis returns that of a figure which is exact, or else only what a poll last saw.
func basis(exact bool) metric.Basis {
	if exact {
		return metric.Counted
	}
	return metric.Sampled
}

// usage returns the process metrics that are known.
func (m *meter) usage() metric.Set {
	set := metric.Set{}
	if m.windowed && !m.ended {
		m.end = time.Now()
		m.readQueued()
	}
	if m.end.After(m.start) {
		set.Put(metric.ProcessWall, m.end.Sub(m.start).Seconds(), basis(m.ended || m.windowed))
	}
	if m.cpu > 0 {
		set.Put(metric.ProcessCPU, (m.cpu - m.cpuAtStart).Seconds(), basis(m.exactCPU))
	}
	if m.peakRSS > 0 {
		set.Put(metric.ProcessPeakRSS, float64(m.peakRSS), basis(m.exactPeak))
	}
	if len(m.queued) > 0 {
		set.Put(metric.ProcessQueued, (m.queuedTotal() - m.queuedAtStart).Seconds(), metric.Sampled)
	}
	m.throttle.addTo(set)
	return set
}

// statusBytes returns a size from the text of /proc/PID/status, or zero.
func statusBytes(status, field string) int64 {
	_, rest, _ := strings.Cut(status, "\n"+field+":")
	number, _, _ := strings.Cut(rest, "kB")
	kib, _ := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	return kib << 10
}
