//go:build !linux && !darwin

package scratch

import "io/fs"

func owned(fs.FileInfo) bool  { return true }
func gone(int) bool           { return false }
func freeBytes(string) uint64 { return 0 }
