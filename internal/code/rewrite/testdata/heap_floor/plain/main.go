package main

import "os"

var phases func()

func main() { // fix heap-floor 16777216
	phases()
	os.Exit(0)
}
