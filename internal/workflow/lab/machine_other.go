//go:build !linux && !darwin

package lab

func cpuName() string { return "" }

func freeMemory() int64 { return assumedMemory }
