//go:build globals
// +build globals

package main

import "unsafe"

// Globals is in a build of its own, as it would add to the goal of every variant.
var Globals [rootsSize / unsafe.Sizeof(uintptr(0))]*[]byte

func init() { Globals[len(Live)] = &Live }
