// A small LFU cache has one key that is read again and again.
package main

import "github.com/bluele/gcache"

var cache = gcache.New(10).LFU().Build()

func main() {
	cache.Set("settings", 1)
	for i := 0; i < 200000; i++ {
		cache.Get("settings")
	}
}
