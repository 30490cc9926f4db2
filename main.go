// Gotoll shows what the Go runtime costs a program, and at which of its lines.
package main

import (
	"os"

	"gotoll/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
