package inspect

import "go/version"

// Limits are the largest values, in bytes, that the compiler keeps on the stack.
type Limits struct {
	Declared int64 // a variable: ir.MaxStackVarSize
	Implicit int64 // new, &T{} and a constant make: ir.MaxImplicitStackVarSize
}

// StackLimits returns the limits of a toolchain, named as in "go1.26.8".
// An unknown version gets the newest.
func StackLimits(toolchain string) Limits {
	limits := Limits{Declared: 128 << 10, Implicit: 64 << 10}
	if lang := version.Lang(goVersion(toolchain)); lang != "" && version.Compare(lang, "go1.24") < 0 {
		limits.Declared = 10 << 20
	}
	return limits
}
