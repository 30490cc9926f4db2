package lenkey

import "fmt"

var groups = map[int][]string{}

func open(x string) {
	groups[len(groups)] = append(groups[len(groups)], x) // refuse regrow 64: was made first
}

func Main() { open("a"); open("b"); fmt.Println(groups) }
