package main

func main() {} // refuse heap-floor 16777216: gc_plan9.go, which is not part of this build

func small() {} // refuse heap-floor 1000: takes 1 MiB or more
