package runtime

import (
	linux "internal/runtime/syscall/linux"
	"unsafe"
)

func tollPID() uint64 { return uint64(getpid()) }

// tollDropProcessTimer halves the signals. Where each thread has a timer of its
// own, the process's serves only threads that C started.
func tollDropProcessTimer() {
	if !iscgo && getg().m.profileTimerValid.Load() {
		setitimer(_ITIMER_PROF, &itimerval{}, nil)
	}
}

// tollTouch has the kernel write to a word, so that a full disk is an error
// and not a signal. Any call with a result would do; mincore is at hand.
func tollTouch(word *uint64) bool {
	page := alignDown(uintptr(unsafe.Pointer(word)), physPageSize)
	return mincore(unsafe.Pointer(page), 1, (*byte)(unsafe.Pointer(word))) == 0
}

// tollOverrun returns how many more times a thread's timer expired before its signal was delivered.
// That is si_overrun, the second half of what the runtime declares as si_addr.
func tollOverrun(info *siginfo) uint32 {
	if info == nil || info.si_code != _SI_TIMER {
		return 0
	}
	return uint32(info.si_addr >> 32)
}

// The clocks of clock_gettime that count CPU time.
const tollProcessClock, tollThreadClock = 2, 3

// tollReadClock returns a clock's time in ns, or zero.
func tollReadClock(clock uintptr) int64 {
	clockGettime := uintptr(228)
	if GOARCH == "arm64" {
		clockGettime = 113
	}
	var t timespec
	linux.Syscall6(clockGettime, clock, uintptr(unsafe.Pointer(&t)), 0, 0, 0, 0)
	return t.tv_sec*1e9 + t.tv_nsec
}

func tollThreadCPU() int64 { return tollReadClock(tollThreadClock) }

// tollNoteUsage keeps the process's own CPU time and its peak resident size.
func tollNoteUsage() {
	toll.cpu = uint64(tollReadClock(tollProcessClock))
	if fd := open(unsafe.StringData("/proc/self/status\x00"), _O_RDONLY|_O_CLOEXEC, 0); fd >= 0 {
		read(fd, unsafe.Pointer(&toll.status), int32(len(toll.status)))
		closefd(fd)
	}
}

// tollMapNameless makes and maps a file in memory that only the process's user can open, and that ends with it. It may return nil.
func tollMapNameless() unsafe.Pointer {
	const closeOnExec, fileSizeLimit, dupCloseOnExec = 1, 1, 1030
	create, truncate, chmod, prlimit := uintptr(319), uintptr(77), uintptr(91), uintptr(302)
	if GOARCH == "arm64" {
		create, truncate, chmod, prlimit = 279, 46, 52, 261
	}
	var limits [2]uint64 // growing a file past the first would kill the process
	if _, _, errno := linux.Syscall6(prlimit, 0, fileSizeLimit, 0, uintptr(unsafe.Pointer(&limits)), 0, 0); errno != 0 || limits[0] < tollAloneBytes {
		return nil
	}
	made, _, errno := linux.Syscall6(create, uintptr(unsafe.Pointer(unsafe.StringData(tollAloneName+"\x00"))), closeOnExec, 0, 0, 0, 0)
	if errno != 0 {
		return nil
	}
	// Some programs count on the numbers of their first descriptors.
	fd, _ := fcntl(int32(made), dupCloseOnExec, 100)
	closefd(int32(made))
	if fd < 0 {
		return nil
	}
	var file unsafe.Pointer
	_, _, chmodErr := linux.Syscall6(chmod, uintptr(fd), 0o600, 0, 0, 0, 0)
	if _, _, errno := linux.Syscall6(truncate, uintptr(fd), tollAloneBytes, 0, 0, 0, 0); errno == 0 && chmodErr == 0 {
		file = tollMapFile(fd, tollAloneBytes)
	}
	if file == nil {
		closefd(fd)
	}
	return file
}
