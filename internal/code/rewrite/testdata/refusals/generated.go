// Code generated for a test. DO NOT EDIT.

package refusals

func generated(xs []int) (out []int) {
	for _, x := range xs {
		out = append(out, x) // refuse presize-slice: is generated
	}
	return out
}
