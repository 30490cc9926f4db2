package race

import (
	"fmt"
	"time"
)

// The owner alone touches label. Other callers pass owner == false and never read it.
var label []byte

//go:noinline
func count(words []string, owner bool) (n int) {
	for _, w := range words {
		if owner {
			keep := string(label) // fix hoist
			n += len(keep + w)
		}
	}
	return n
}

//go:noinline
func set(b []byte) { label = b }

func Main() {
	go func() {
		for big := make([]byte, 64); ; {
			set(big)
			set(nil)
		}
	}()
	for end := time.Now().Add(200 * time.Millisecond); time.Now().Before(end); {
		count([]string{"a"}, false)
	}
	fmt.Println("ok")
}
