// Package holders finds what keeps each object of a heap dump alive, in the names of the program's source.
//
// It walks from the roots (roots.go), and follows types as it goes. Each object belongs to the first path that
// reaches it (walk.go). A path stands for all the pointers that it describes, so it holds an object if every way to the
// object leads through one of them. That is found for all the steps of a path at once, as a set of bits (held.go).
// The work is linear in the heap.
package holders

import (
	"cmp"
	"slices"

	"gotoll/internal/core/model"
	"gotoll/internal/input/debuginfo"
	"gotoll/internal/input/heapdump"
)

// A walk gives each object its path.
type walk struct {
	*heapdump.Graph
	paths
	program *debuginfo.Program

	marks  []mark                   // by object
	barred map[heapdump.Object]bool // the runtime's records, which lead everywhere, until its own roots are walked

	warmth  uint32            // keeps the compiler from dropping the reads of warm
	queue   [][]visit         // in pages
	lowered []heapdump.Object // whose cuts have lost a step since they were first reached
}

// A mark is what the walk knows of an object.
type mark struct {
	path     uint32 // the id of its path; zero until it is reached
	cuts     steps
	boxedAs  heapdump.Word // the type that some interface gives it, for a pointer that has none
	pointers uint8         // that lead to it, up to two
}

// A visit is an object that is waiting to have its pointers followed, with what is known of its type.
type visit struct {
	elem        *debuginfo.Type // nil if it is not known
	object      heapdump.Object
	from, to    uint32 // the bytes that hold values of that type
	isSlice     bool   // those are the elements of a slice, whose array may have more
	isOnlySlice bool   // and nothing else points to the array
}

// A pointer is one that is being followed.
type pointer struct {
	path          *path
	leaf          *debuginfo.Type // its own type; nil if that is not known
	to            heapdump.Object
	within        uint32
	before, after heapdump.Word
	hasAfter      bool
}

// descend goes from a value to the pointer at an offset in it, and gives that its path and type.
func (w *walk) descend(p *pointer, t *debuginfo.Type, offset uint64) {
	for t != nil {
		switch t.Kind {
		case debuginfo.Struct:
			field := t.FieldAt(offset)
			if field == nil {
				return
			}
			p.path = w.step(p.path, field.Label, t.Name)
			if t.Name == "context.cancelCtx" && field.Label == ".children" {
				p.path.kind = model.HoldsChildren
			}
			t, offset = field.Type, offset-field.Offset
		case debuginfo.Array:
			p.path.describe(model.HoldsSlice, t)
			p.path = w.step(p.path, debuginfo.Element, "")
			t, offset = t.Elem, offset%max(t.Elem.Size, 1)
		case debuginfo.Opaque:
			if t.Name == "sync.Pool" {
				p.path.describe(model.HoldsPool, t)
			} else if t.Label == debuginfo.Element {
				p.path.describe(model.HoldsList, t)
			}
			p.path, t, offset = w.step(p.path, t.Label, ""), nil, 0
		case debuginfo.Interface:
			t = nil
		default:
			p.leaf = t
			return
		}
	}
}

// describe notes the sort of value that a path leads to. The first that is seen stands for all.
func (p *path) describe(kind model.HolderKind, t *debuginfo.Type) {
	if p.kind == model.HoldsValue {
		p.kind = kind
	}
	if p.typeName == "" {
		p.typeName = t.Name
	}
}

// resolve gives a pointer its path and type, given the value that it is in. An interface tells its type even if that does not.
func (w *walk) resolve(p *pointer, t *debuginfo.Type, offset uint64) {
	w.descend(p, t, offset)
	if p.leaf == nil || p.leaf.Kind == debuginfo.Pointer && p.leaf.Elem == nil { // or an unsafe.Pointer
		p.leaf = nil
		dynamic := w.program.RuntimeType(w.Address(p.before))
		if dynamic == nil && p.to != heapdump.None && p.within == 0 {
			dynamic = w.program.RuntimeType(w.Address(w.marks[p.to].boxedAs))
		}
		switch {
		case dynamic == nil:
			return
		case dynamic.IsDirect():
			w.descend(p, dynamic, 0)
		default:
			p.leaf = &debuginfo.Type{Kind: debuginfo.Pointer, Elem: dynamic}
			p.path.describe(model.HoldsValue, dynamic)
			return
		}
	}
	if p.leaf != nil {
		p.path = p.path.folded(p.leaf)
	}
}

const pageLength = 1 << 19

// reach gives an object the path of the first pointer to it, and queues its own pointers.
func (w *walk) reach(p *pointer) {
	size := w.Size(p.to)
	w.marks[p.to].path = p.path.id
	p.path.own += int64(size)
	v := w.view(p, size)
	if from, to := w.Edges(p.to); from == to {
		return
	}
	if n := len(w.queue); n == 0 {
		w.queue = append(w.queue, nil)
	} else if len(w.queue[n-1]) == pageLength {
		w.queue = append(w.queue, make([]visit, 0, pageLength))
	}
	w.queue[len(w.queue)-1] = append(w.queue[len(w.queue)-1], v)
}

// view returns what a pointer's type says of its object. It also counts the entries and the used bytes of containers.
func (w *walk) view(p *pointer, size uint64) visit {
	v := visit{object: p.to, from: p.within, to: uint32(min(size, heapdump.MostNumber))}
	t, path, used := p.leaf, p.path, size
	if t == nil {
		t = &debuginfo.Type{}
	}
	v.elem = t.Elem
	limit := func(bytes uint64) { v.to = uint32(min(uint64(v.from)+bytes, uint64(v.to))) }
	switch head := w.Head(p.to); t.Kind {
	case debuginfo.Func:
		v.elem = w.program.Closure(w.Address(head))
		fallthrough
	case debuginfo.Pointer:
		path.describe(model.HoldsValue, t)
		if t.Name != "" {
			path.entries++
		} else if path.kind == model.HoldsMap {
			used = 0 // one of its tables
		}
		if v.elem != nil {
			limit(v.elem.Size)
		}
	case debuginfo.String:
		path.describe(model.HoldsValue, t)
		used = p.covers(1, size)
	case debuginfo.Slice:
		path.describe(model.HoldsSlice, t)
		used, v.isSlice, v.isOnlySlice = p.covers(t.Elem.Size, size), true, p.hasAfter && w.marks[p.to].pointers < 2
		path.entries += int64(used / max(t.Elem.Size, 1))
		limit(used)
	case debuginfo.Map:
		path.describe(model.HoldsMap, t)
		path.entries += int64(head.Number())
		used = head.Number() * t.SlotSize
	case debuginfo.Directory:
		if p.after == 0 {
			v.elem = t.Small
		}
		used = 0
	case debuginfo.Run:
		if path.kind == model.HoldsMap {
			used = 0
		}
	case debuginfo.Channel:
		path.describe(model.HoldsChannel, t)
		path.entries += int64(head.Number())
	}
	path.used += int64(used)

	// Past a size, the allocator notes the type of an object with pointers in a word before it.
	const leastNoted, mostNoted = 512, 32 << 10
	if v.elem == nil && size > leastNoted && size <= mostNoted {
		v.elem, v.from = w.program.RuntimeType(w.Address(w.Head(p.to))), heapdump.WordSize
	}
	return v
}

// covers returns the bytes of its object that a string or a slice has in its length, or all of them if that is not known.
func (p *pointer) covers(elemSize, size uint64) uint64 {
	if !p.hasAfter {
		return size
	}
	return min(p.after.Number()*elemSize, size)
}

// tail is the label of the elements of an array that lie outside its slice.
const tail = "[len:cap]"

// drain follows the pointers of the queued objects, and of all that those lead to.
func (w *walk) drain() {
	for ; len(w.queue) > 0; w.queue[0], w.queue = nil, w.queue[1:] {
		if len(w.queue[0]) == pageLength { // a large heap is walked several times as fast in the order of its addresses
			slices.SortFunc(w.queue[0], func(a, b visit) int { return cmp.Compare(a.object, b.object) })
		}
		for i := 0; i < len(w.queue[0]); i++ {
			if i%warmed == 0 {
				w.warm(w.queue[0][i:min(i+warmed, len(w.queue[0]))])
			}
			w.follow(w.queue[0][i])
		}
	}
}

const warmed = 64

// warm reads what some visits will need. In these short loops, the processor waits for many cache misses at once.
func (w *walk) warm(visits []visit) {
	var edges [warmed][2]int
	for i, v := range visits {
		edges[i][0], edges[i][1] = w.Edges(v.object)
		w.warmth += w.marks[v.object].path
	}
	for _, e := range edges[:len(visits)] {
		for i := e[0]; i < min(e[1], e[0]+4); i++ {
			w.warmth += w.Edge(i).Offset
		}
	}
	for _, e := range edges[:len(visits)] {
		for i := e[0]; i < min(e[1], e[0]+4); i++ {
			if to := w.Edge(i).To; to != heapdump.None {
				w.warmth += w.marks[to].path
			}
		}
	}
}

func (w *walk) follow(v visit) {
	start := w.all[w.marks[v.object].path]
	isNode := v.elem == nil && start.parent != nil && start.parent.kind == model.HoldsList
	from, to := w.Edges(v.object)
	for i := from; i < to; i++ {
		e := w.Edge(i)
		if ahead := i + 8; ahead < to && w.Edge(ahead).To != heapdump.None { // as in warm
			w.warmth += w.marks[w.Edge(ahead).To].path + uint32(w.Head(w.Edge(ahead).To))
		}
		p := pointer{path: start, to: e.To, within: e.Within, before: e.Before, after: e.After, hasAfter: true}
		e.Before = heapdump.Word(ignored)
		if e.To == heapdump.None {
			continue
		}
		t, at := v.elem, int64(e.Offset)*heapdump.WordSize-int64(v.from)
		isInside := at >= 0 && at < int64(v.to)-int64(v.from)
		switch {
		case t == nil || t.Size == 0 || !isInside && !v.isSlice:
			t = nil
		case !isInside && v.isOnlySlice:
			p.path = w.step(start, tail, "")
			p.path.kind = model.HoldsTail
		case v.isSlice:
			p.path = w.step(start, debuginfo.Element, "")
		}
		if t != nil {
			at = (at%int64(t.Size) + int64(t.Size)) % int64(t.Size)
		}
		w.resolve(&p, t, uint64(at))
		if isNode && p.leaf != nil { // an entry is a node that holds something in an interface
			start.parent.entries++
			isNode = false
		}
		e.Before = heapdump.Word(w.arrive(&p, start, w.marks[v.object].cuts))
	}
}

// extent returns the bytes of an object that a second string or slice of it covers, and zero for any other pointer.
func (p *pointer) extent(size uint64) uint64 {
	switch p.leaf.Kind {
	case debuginfo.String:
		return p.covers(1, size)
	case debuginfo.Slice:
		return p.covers(p.leaf.Elem.Size, size)
	}
	return 0
}
