package runtime

// Routes are a tree of names. A router's pattern is a child of the root. Without one, a route is a
// method and then the segments of a path, of which those that may be the user's data are a wildcard.

import (
	"internal/runtime/atomic"
	"internal/stringslite"
	"unsafe"
)

const (
	tollMaxRoutes   = 512 // with those that only lead to others; patterns may take half as many again
	tollMaxChildren = 24  // past which a segment's children are taken to be data, such as users' names
	tollMaxDepth    = 6
)

var tollRoutes uint64

// tollRouteChild returns a route's child of some name. If there is none, it makes one if it may, or returns zero.
func tollRouteChild(parent tollRef, name string, mayAdd bool) tollRef {
	name = name[:min(len(name), 200)]
	key := [...]uint64{uint64(parent), 0, uint64(len(name))}
	for i := range len(name) {
		key[1] = (key[1]<<5 | key[1]>>59 + uint64(name[i])) * tollGolden
	}
	if e := tollFind(tollKindRoute, key[:]); e != nil {
		return e.ref()
	}
	if !mayAdd {
		return 0
	}
	e := tollNew(tollKindRoute, key[:], unsafe.Sizeof(tollRoute{})+uintptr(len(name)))
	if e == nil {
		return 0
	}
	atomic.Xadd64(&tollRoutes, 1)
	if parent != 0 {
		atomic.Xadd64(&(*tollRoute)(tollAt(parent).value()).children, 1)
	}
	copy(unsafe.Slice((*byte)(add(e.value(), unsafe.Sizeof(tollRoute{}))), len(name)), name)
	return e.publish().ref()
}

func tollPatternRoute(pattern string) tollRef {
	return tollRouteChild(0, pattern, tollRoutes < tollMaxRoutes*3/2)
}

// tollPathRoute returns the route of a path, or zero if there are too many.
func tollPathRoute(method, path string) tollRef {
	route := tollRouteChild(0, method, tollRoutes < tollMaxRoutes)
	path, more := stringslite.CutPrefix(path, "/")
	for depth := 1; more && route != 0 && depth <= tollMaxDepth; depth++ {
		var segment string
		segment, path, more = stringslite.Cut(path, "/")
		parent := (*tollRoute)(tollAt(route).value())
		var child tollRef
		if tollIsWord(segment) && (depth < tollMaxDepth || !more) {
			child = tollRouteChild(route, segment, parent.children < tollMaxChildren && tollRoutes < tollMaxRoutes)
			if child == 0 && parent.children >= tollMaxChildren {
				parent.crowded = 1
			}
		}
		if child == 0 {
			child = tollRouteChild(route, tollWildcard, tollRoutes < tollMaxRoutes)
		}
		route = child
	}
	return route
}

// tollIsWord reports whether a segment looks like a programmer's word, or a version, and not like an ID or a token.
func tollIsWord(segment string) bool {
	if len(segment) == 2 && segment[0] == 'v' && '0' <= segment[1] && segment[1] <= '9' {
		return true
	}
	capitals := 0
	for i := range len(segment) {
		switch c := segment[i]; {
		case 'A' <= c && c <= 'Z':
			capitals++
		case (c < 'a' || c > 'z') && c != '-' && c != '_' && c != '.':
			return false
		}
	}
	return len(segment) <= 24 && capitals <= (len(segment)+3)/4
}
