package main

import "runtime/debug"

func main() { // refuse heap-floor 16777216: own/main.go sets the GC itself, with SetGCPercent
	debug.SetGCPercent(400)
}
