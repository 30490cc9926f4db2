package holders

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/input/debuginfo"
	"gotoll/internal/input/heapdump"
)

// A rooter walks from each root in turn. The order decides which of several paths names an
// object: the user's before a library's, and a package variable before a local.
type rooter struct {
	*walk
	*Finder
	claimed map[uint64]bool   // the words of package variables that have been followed
	calls   map[string]*calls // by function
}

func (r *rooter) walkAll() {
	r.barRuntime()
	r.countCalls()
	for _, yours := range []bool{true, false} {
		for _, v := range r.Finder.program.Variables {
			if !isRuntimes(v.Name) && r.packageOf(v.Name).Yours == yours {
				r.variable(v, named)
			}
		}
		r.drain()
		r.frames(func(f *heapdump.Frame) bool { return r.functionOf(f).Yours == yours })
		r.drain()
	}
	r.deferrals()
	r.drain()
	r.temporaries(false)
	r.temporaries(true)

	r.barred = nil
	for _, v := range r.Finder.program.Variables {
		if isRuntimes(v.Name) {
			r.variable(v, runtimeOwn)
		}
	}
	r.drain()
	r.nameless()
	for _, address := range r.Finalizers {
		r.from(pointer{path: r.root("finalizers", runtimeOwn, model.Frame{})}, address, nil, 0)
	}
	r.drain()
}

// nameless follows the words of package variables that no symbol accounts for. In a stripped executable, that is all of them.
func (r *rooter) nameless() {
	tier := runtimeOwn
	if len(r.Finder.program.Variables) == 0 {
		tier = named
	}
	for _, s := range r.Segments {
		for _, slot := range s.Pointers {
			at := s.Address + uint64(slot)*heapdump.WordSize
			if o, _ := r.Find(r.Word(&s, at)); o != heapdump.None && !r.claimed[at] {
				r.static(r.root(fmt.Sprintf("package variable at %#x", at), tier, model.Frame{}), nil, at, heapdump.WordSize)
			}
		}
	}
}

func isRuntimes(name string) bool {
	return strings.HasPrefix(name, "runtime.") || strings.HasPrefix(name, "internal/") || name == "sync.allPools" || name == "sync.oldPools"
}

// barRuntime keeps the walk out of the records of goroutines, threads and Ps.
func (r *rooter) barRuntime() {
	bar := func(address uint64) {
		o, _ := r.Find(address)
		r.barred[o] = true
	}
	for _, g := range r.Goroutines {
		bar(g.Address)
	}
	for _, address := range r.Threads {
		bar(address)
	}
	i := slices.IndexFunc(r.Finder.program.Variables, func(v debuginfo.Variable) bool { return v.Name == "runtime.allp" })
	if i < 0 {
		return
	}
	address := r.Finder.program.Variables[i].Address
	if all, _ := r.Find(r.Word(r.segmentOf(address), address)); all != heapdump.None {
		for i, to := r.Edges(all); i < to; i++ {
			r.barred[r.Edge(i).To] = true
		}
	}
}

// segmentOf returns the block of package variables that an address is in, or an empty one.
func (r *rooter) segmentOf(address uint64) *heapdump.Block {
	for i, s := range r.Segments {
		if s.Address <= address && address < s.Address+s.Size {
			return &r.Segments[i]
		}
	}
	return new(heapdump.Block)
}

// from follows a root's pointer to an address, given the value that it is in and its offset there.
func (r *rooter) from(p pointer, address uint64, t *debuginfo.Type, offset uint64) {
	o, within := r.Find(address)
	isStatic := r.segmentOf(address).Size > 0 && !r.isVariable(address)
	if o == heapdump.None && !isStatic {
		return
	}
	p.to, p.within = o, uint32(within)
	r.resolve(&p, t, offset)
	switch {
	case !isStatic:
		r.arrive(&p, nil, 0)
	// The compiler lays out `var s = &server{…}` beside the variables, with no name of its own.
	case p.leaf != nil && p.leaf.Kind == debuginfo.Pointer && p.leaf.Elem != nil:
		p.path.describe(model.HoldsValue, p.leaf)
		r.static(p.path, p.leaf.Elem, address, p.leaf.Elem.Size)
	case p.leaf != nil && p.leaf.Kind == debuginfo.Slice && p.hasAfter:
		p.path.describe(model.HoldsSlice, p.leaf)
		r.static(r.step(p.path, debuginfo.Element, ""), p.leaf.Elem, address, p.after.Number()*p.leaf.Elem.Size)
	}
}

func (r *rooter) isVariable(address uint64) bool {
	all := r.Finder.program.Variables
	i, exact := slices.BinarySearchFunc(all, address, func(v debuginfo.Variable, a uint64) int { return cmp.Compare(v.Address, a) })
	return exact || i > 0 && address < all[i-1].Address+all[i-1].Size
}

func (r *rooter) variable(v debuginfo.Variable, tier tier) {
	if len(r.slots(v.Address, v.Size)) > 0 {
		at := r.packageOf(v.Name)
		at.Function, at.Line = r.name(v.Name, "", 0).Function, 0
		r.static(r.root(model.ShortName(at.Function), tier, at), r.Finder.program.TypeOf(v), v.Address, v.Size)
	}
}

// slots returns the offsets of the pointers in some bytes of package variables, in words from the start of their segment.
func (r *rooter) slots(address, size uint64) []uint32 {
	s := r.segmentOf(address)
	from, _ := slices.BinarySearch(s.Pointers, uint32((address-s.Address)/heapdump.WordSize))
	to, _ := slices.BinarySearch(s.Pointers, uint32((min(address+size, s.Address+s.Size)-s.Address)/heapdump.WordSize))
	return s.Pointers[from:max(from, to)]
}

// static follows the pointers in some values of a type, which may be nil, among the package variables.
func (r *rooter) static(path *path, t *debuginfo.Type, address, size uint64) {
	s := r.segmentOf(address)
	for _, slot := range r.slots(address, size) {
		at := s.Address + uint64(slot)*heapdump.WordSize
		target := r.Word(s, at)
		if target == 0 || r.claimed[at] {
			continue
		}
		r.claimed[at] = true
		offset := at - address
		if t != nil {
			offset %= max(t.Size, 1)
		}
		r.from(r.beside(path, s, at), target, t, offset)
	}
}

// beside starts a pointer at an address of a block, with the words on its two sides.
func (r *rooter) beside(path *path, b *heapdump.Block, at uint64) pointer {
	return pointer{
		path: path, before: r.Compress(r.Word(b, at-heapdump.WordSize)),
		after: heapdump.Word(min(r.Word(b, at+heapdump.WordSize), heapdump.MostNumber)), hasAfter: true,
	}
}

// deferrals makes a root of the calls that each function has deferred.
func (r *rooter) deferrals() {
	roots := map[uint64]*path{} // by PC
	for _, d := range r.Deferrals {
		if roots[d.PC] == nil {
			at := r.lineOf(d.PC - 1)
			roots[d.PC] = r.root(model.ShortName(at.Function)+": deferred calls", named, at)
			roots[d.PC].kind = model.HoldsDeferrals
		}
		roots[d.PC].entries++
		r.from(pointer{path: roots[d.PC]}, d.Record, nil, 0)
		r.from(pointer{path: roots[d.PC]}, d.Closure, nil, 0)
	}
}
