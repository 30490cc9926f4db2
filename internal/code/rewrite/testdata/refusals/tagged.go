//go:build never

package refusals

var _ = tagged.Get().([]byte)

var _ = otherPlatforms("1")
