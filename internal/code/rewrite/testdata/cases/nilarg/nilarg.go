package nilarg

import "fmt"

type row struct {
	name  string
	first bool
}

func rows(names []string) []row {
	var out []row
	for _, n := range names {
		out = append(out, row{n, out == nil}) // refuse presize-slice: empty where it was nil
	}
	return out
}

func Main() { fmt.Println(rows([]string{"a", "b"})) }
