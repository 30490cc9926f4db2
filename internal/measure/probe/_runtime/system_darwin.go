package runtime

import "unsafe"

// tollPID is zero, for unknown: Darwin's runtime has no getpid.
func tollPID() uint64 { return 0 }

// tollTouch has the kernel write to a word, so that a full disk is an error
// and not a signal. Any call with a result would do; sysctl is at hand.
func tollTouch(word *uint64) bool {
	name := [...]uint32{_CTL_HW, _HW_NCPU}
	size := uintptr(4)
	return sysctl(&name[0], uint32(len(name)), (*byte)(unsafe.Pointer(word)), &size, nil, 0) == 0
}

func tollOverrun(*siginfo) uint32 { return 0 }

func tollThreadCPU() int64 { return 0 }

func tollNoteUsage() {}

func tollDropProcessTimer() {}

func tollMapNameless() unsafe.Pointer { return nil }
