// Each package below is a program that an obvious edit of its marked line would break.
package main

import (
	"fmt"

	"cases/buildercopy"
	"cases/deferpool"
	"cases/deferpool2"
	"cases/initorder"
	"cases/lenkey"
	"cases/localcopy"
	"cases/namedresult"
	"cases/nilarg"
	"cases/race"
	"cases/slicebound"
)

func main() {
	fmt.Println("== buildercopy")
	buildercopy.Main()
	fmt.Println("== deferpool")
	deferpool.Main()
	fmt.Println("== deferpool2")
	deferpool2.Main()
	fmt.Println("== initorder")
	initorder.Main()
	fmt.Println("== lenkey")
	lenkey.Main()
	fmt.Println("== localcopy")
	localcopy.Main()
	fmt.Println("== namedresult")
	namedresult.Main()
	fmt.Println("== nilarg")
	nilarg.Main()
	fmt.Println("== race")
	race.Main()
	fmt.Println("== slicebound")
	slicebound.Main()
}
