package slicebound

import "fmt"

func decode(n int, data string) []string {
	var out []string
	for i := range n {
		out = append(out, data[4*i:4*i+4]) // fix presize-slice
	}
	return out
}

func try(n int) {
	defer func() { fmt.Println("recovered:", recover()) }()
	fmt.Println(decode(n, "aaaabbbb"))
}

func Main() { try(2); try(1 << 40) }
