package main

import "flag"

var debug = flag.Bool("debug", false, "takes the name of a package")

var phases func()

func main() { // fix heap-floor 16777216
	phases()
}
