package rewrite

// A Lifetime is what was measured of the objects that one line allocates.
type Lifetime struct {
	File    string // absolute
	Line    int
	Sampled int64 // objects whose age is known
	Old     int64 // those of them that outlived two GC cycles
}

func valueKinds() []kind {
	return []kind{}
}
