//go:build go1.21

package refusals

import "strings"

func beforeIterators(s string) {
	for _, part := range strings.Split(s, ",") { // refuse modernize: no edit fits
		use(part)
	}
}
