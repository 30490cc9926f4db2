package main

import "refused/tuner"

func main() { // refuse heap-floor 16777216: tuner/tuner.go sets the GC itself, with SetMemoryLimit
	tuner.Limit(1 << 30)
}
