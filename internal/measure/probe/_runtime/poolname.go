package runtime

import (
	"internal/stringslite"
	"unsafe"
)

// Searching the globals for a pointer to a pool is slow, so it is limited: for
// the pools of one New function, for the whole process, and in bytes.
const (
	tollSearchesEach = 16
	tollSearches     = 512
	tollSearchBytes  = 4 << 20
)

// tollHolders lists the globals found to point to a pool on the heap. Its users
// hold sync's allPoolsMu.
var tollHolders struct {
	searches, n int
	at          [tollSearches]uintptr
}

// TollIdentify returns the ID of a pool. A pool in or under a global variable
// is itself; others count as one if they share a New function, or failing that
// the place of their first use.
func TollIdentify(pool unsafe.Pointer, newFunc func() any) (id uint32) {
	if !tollOn {
		return 0
	}
	key := tollPoolKey{variable: tollVariable(uintptr(pool))}
	if newFunc != nil {
		key.newFunc = uint64((*(**funcval)(unsafe.Pointer(&newFunc))).fn) + 1
	}
	systemstack(func() {
		var t tollTrace
		gp := getg().m.curg
		t.walk(gp, gp.sched.bp, tollNearWalk)
		if key.variable == 0 && newFunc == nil {
			key.caller = tollPoolCaller(t.pcs())
		}
		e := tollPoolEntry(key, t.pcs())
		if e == nil {
			return
		}
		switch p := (*tollPool)(e.value()); {
		case key.variable == uint64(uintptr(pool)) && p.searches == 0:
			// Of `var p = &sync.Pool{}`, only the pointer has a name. The linker set it, so it is not in bss.
			p.searches, p.holder = 1, uint64(tollFindHolder(uintptr(pool), 1))
		case key.variable == 0 && p.searches < tollSearchesEach:
			p.searches++
			if holder := tollFindHolder(uintptr(pool), 2); holder != 0 {
				tollHolders.at[tollHolders.n] = holder
				tollHolders.n++
				e = tollPoolEntry(tollPoolKey{variable: uint64(holder), newFunc: key.newFunc}, t.pcs())
			}
		}
		if e != nil {
			id = uint32(e.ref())
		}
	})
	return id
}

func tollPoolEntry(k tollPoolKey, pcs []uint64) *tollEntry {
	key := unsafe.Slice((*uint64)(unsafe.Pointer(&k)), unsafe.Sizeof(k)/8)
	if e := tollFind(tollKindPool, key); e != nil {
		return e
	}
	tollPlace(k.newFunc)
	tollPlaces(pcs)
	e := tollNew(tollKindPool, key, unsafe.Sizeof(tollPool{})+uintptr(len(pcs))*8)
	if e == nil {
		return nil
	}
	copy(e.words()[unsafe.Sizeof(tollPool{})/8:], pcs)
	return e.publish()
}

// tollPoolCaller returns the first PC outside the runtime and sync.
func tollPoolCaller(pcs []uint64) uint64 {
	for _, pc := range pcs {
		if name := funcname(findfunc(uintptr(pc) - 1)); !stringslite.HasPrefix(name, "runtime.") && !stringslite.HasPrefix(name, "sync.") {
			return pc
		}
	}
	return 0
}

func tollGlobals() [2][2]uintptr {
	m := &firstmoduledata
	return [...][2]uintptr{{m.data, m.edata}, {m.bss, m.ebss}}
}

// tollVariable returns the address of the global that a pool is, or is known to be under.
func tollVariable(pool uintptr) uint64 {
	for _, holder := range tollHolders.at[:tollHolders.n] {
		if *(*uintptr)(unsafe.Pointer(holder)) == pool {
			return uint64(holder)
		}
	}
	for _, r := range tollGlobals() {
		if r[0] <= pool && pool < r[1] {
			return uint64(pool)
		}
	}
	return 0
}

// tollFindHolder returns the address of a global that points to a pool, or zero. It looks in the first n of tollGlobals.
func tollFindHolder(pool uintptr, n int) uintptr {
	if tollHolders.searches++; tollHolders.searches > tollSearches {
		return 0
	}
	globals := tollGlobals()
	for _, r := range globals[:n] {
		for at := r[0]; at < min(r[1], r[0]+tollSearchBytes); at += 8 {
			if *(*uintptr)(unsafe.Pointer(at)) == pool {
				return at
			}
		}
	}
	return 0
}
