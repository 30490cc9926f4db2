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

// tollNoteUsage keeps the process's own CPU time and its peak resident size.
func tollNoteUsage() {
	const processCPUClock = 2
	clockGettime := uintptr(228)
	if GOARCH == "arm64" {
		clockGettime = 113
	}
	var cpu timespec
	linux.Syscall6(clockGettime, processCPUClock, uintptr(unsafe.Pointer(&cpu)), 0, 0, 0, 0)
	toll.cpu = uint64(cpu.tv_sec*1e9 + cpu.tv_nsec)

	if fd := open(unsafe.StringData("/proc/self/status\x00"), _O_RDONLY|_O_CLOEXEC, 0); fd >= 0 {
		read(fd, unsafe.Pointer(&toll.status), int32(len(toll.status)))
		closefd(fd)
	}
}
