package initorder

import (
	"fmt"
	"regexp"
)

var last int

func next() int { last++; return last }

var userID = register("user")
var orderID = next()

func register(name string) int {
	if !valid(name) {
		panic(name)
	}
	return next()
}

func valid(s string) bool {
	return regexp.MustCompile(`^[a-z]+$`).MatchString(s) // fix hoist
}

func Main() { fmt.Println(userID, orderID) }
