// A cache takes a burst of large values, which then expire.
package main

import (
	"strconv"
	"time"

	"github.com/ReneKroon/ttlcache/v2"
)

var cache = ttlcache.NewCache()

func main() {
	cache.SetTTL(time.Second)
	for i := 0; i < 3000; i++ {
		cache.Set(strconv.Itoa(i), make([]byte, 16<<10))
	}
	for cache.Count() > 0 {
		time.Sleep(50 * time.Millisecond)
	}
}
