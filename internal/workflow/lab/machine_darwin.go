package lab

import "golang.org/x/sys/unix"

func cpuName() string {
	name, _ := unix.Sysctl("machdep.cpu.brand_string")
	return name
}

// freeMemory returns the bytes that a new process can have: half of the
// machine's, as macOS keeps little truly free.
func freeMemory() int64 {
	total, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return assumedMemory
	}
	return int64(total / 2)
}
