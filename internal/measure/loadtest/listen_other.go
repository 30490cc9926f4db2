//go:build !linux

package loadtest

const canSeeListeners = false

func listens(int) bool { return false }
