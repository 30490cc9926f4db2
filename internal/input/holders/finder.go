package holders

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/input/debuginfo"
	"gotoll/internal/input/heapdump"
)

// A Process is what is known of the one that wrote some dumps.
type Process struct {
	Executable string
	Image      heapdump.Image
	// Name gives a call the names that a recording has for it.
	Name func(function, file string, line int) model.Frame
	// Path returns the place on this machine of a file of the user's that Name has named, or "".
	Path func(file string) string
	// Sampled returns the stack of a tally of sampled objects, and the bytes that each stands for.
	Sampled func(tally uint64) (model.Stack, int64)
}

// A Finder finds the holders in the dumps of one process.
type Finder struct {
	process   Process
	program   *debuginfo.Program
	packages  map[string]uint64      // an address in each one's code, by import path
	functions map[uint64]model.Frame // by entry
	sources   sources
}

// NewFinder reads a process's executable.
func NewFinder(p Process) (*Finder, error) {
	program, err := debuginfo.Open(p.Executable, p.Image.Text, p.Image.Types)
	if err != nil {
		return nil, err
	}
	return &Finder{p, program, program.Packages(), map[uint64]model.Frame{}, sources{}}, nil
}

// HasTypes reports whether holders can have the names of fields.
func (f *Finder) HasTypes() bool { return f.program.HasTypes() }

func (f *Finder) name(function, file string, line int) model.Frame {
	return f.process.Name(function, file, line)
}

func (f *Finder) lineOf(pc uint64) model.Frame {
	function, file, line := f.program.Line(pc)
	if function == "" {
		return model.Frame{}
	}
	return f.name(function, file, line)
}

// functionOf returns the first line of a frame's function.
func (f *Finder) functionOf(frame *heapdump.Frame) model.Frame {
	if _, known := f.functions[frame.Entry]; !known {
		_, file, line := f.program.Line(frame.Entry)
		f.functions[frame.Entry] = f.name(frame.Function, file, line)
	}
	return f.functions[frame.Entry]
}

// packageOf returns some line of the package that declares a variable or a type, or the zero frame.
func (f *Finder) packageOf(name string) model.Frame {
	name, _, _ = strings.Cut(name, "[")
	entry := f.packages[name[:max(strings.LastIndex(name, "."), 0)]]
	if _, known := f.functions[entry]; !known {
		f.functions[entry] = f.lineOf(entry)
	}
	return f.functions[entry]
}

// Holders returns the holders in a dump that ends in a number.
func (f *Finder) Holders(dump io.ReaderAt, number uint64) (snapshot model.Snapshot, err error) {
	defer func() { // the dump and the types are of a process that may have overwritten anything
		if cause := recover(); cause != nil {
			err = fmt.Errorf("gotoll could not follow it: %v", cause)
		}
	}()
	g, err := heapdump.Read(dump, f.process.Image, number)
	if err != nil {
		return snapshot, err
	}
	w := newWalk(g, f.program)
	(&rooter{walk: w, Finder: f, claimed: map[uint64]bool{}, calls: map[string]*calls{}}).walkAll()
	w.settle()
	snapshot.Objects = w.addUp()
	roots := slices.Collect(maps.Values(w.roots))
	for _, root := range roots {
		snapshot.Bytes += root.reached
	}
	f.list(&snapshot, roots, model.Holder{Depth: -1}, w.tooSmall(snapshot.Bytes))
	return snapshot, nil
}

func newWalk(g *heapdump.Graph, program *debuginfo.Program) *walk {
	w := &walk{
		Graph: g, program: program, paths: paths{all: []*path{nil}, roots: map[rootKey]*path{}},
		marks: make([]mark, g.Len()), barred: map[heapdump.Object]bool{},
	}
	if g.Len() > 0 {
		_, edges := g.Edges(heapdump.Object(g.Len() - 1))
		for i := range edges {
			e := g.Edge(i)
			if e.To == heapdump.None {
				continue
			}
			w.marks[e.To].pointers = min(w.marks[e.To].pointers+1, 2)
			if e.Within == 0 && w.marks[e.To].boxedAs == 0 && program.RuntimeType(g.Address(e.Before)) != nil {
				w.marks[e.To].boxedAs = e.Before
			}
		}
	}
	for _, goroutine := range g.Goroutines {
		for _, f := range goroutine.Frames {
			slices.Sort(f.Pointers)
		}
	}
	return w
}

// tooSmall returns the bytes up to which a path is not listed, in a heap of some size.
func (t *paths) tooSmall(heap int64) int64 {
	var sizes []int64
	for _, p := range t.all[1:] {
		sizes = append(sizes, p.reached)
	}
	slices.Sort(sizes)
	if extra := len(sizes) - model.MostHolders; extra > 0 {
		return max(sizes[extra-1], heap/1000)
	}
	return heap / 1000
}

// list adds to a snapshot those of some paths below a holder that are not too small.
func (f *Finder) list(s *model.Snapshot, paths []*path, above model.Holder, tooSmall int64) {
	slices.SortFunc(paths, func(a, b *path) int {
		return cmp.Or(cmp.Compare(b.reached, a.reached), cmp.Compare(a.label, b.label), cmp.Compare(a.tier, b.tier))
	})
	for _, p := range paths {
		if p.reached <= tooSmall {
			break
		}
		h := f.holder(p, above)
		s.Holders = append(s.Holders, h)
		f.list(s, slices.Collect(maps.Values(p.children)), h, tooSmall)
	}
}

func (f *Finder) holder(p *path, above model.Holder) model.Holder {
	h := model.Holder{
		Name: p.name(), Depth: p.depth, Kind: p.kind, Type: p.typeName, At: cmp.Or(above.At, p.at),
		Reached: p.reached, Held: p.held, HeldObjects: p.heldObjects, Own: p.own, Used: min(p.used, p.own), Entries: p.entries,
	}
	if p.calls != nil {
		pc, _ := most(p.calls.byPC, cmp.Compare)
		h.Entries = p.calls.goroutines
		if at := f.lineOf(pc - 1); at.Yours == p.at.Yours && at.Line > 0 { // or else it is in a call that was inlined
			h.At.File, h.At.Line = at.File, at.Line
		}
	}
	if other, ok := most(p.sharers, func(a, b *path) int { return cmp.Compare(a.id, b.id) }); ok {
		h.SharedWith = other.name()
	}
	if h.Held < h.Reached {
		h.SharedWith = cmp.Or(h.SharedWith, above.SharedWith, sharerBelow(p))
	} else {
		h.SharedWith = ""
	}
	h.Origins = f.origins(p)
	f.place(&h, p, above)
	return h
}

// sharerBelow names a path that shares the largest part of what lies below p, or returns "".
func sharerBelow(p *path) string {
	if other, ok := most(p.sharers, func(a, b *path) int { return cmp.Compare(a.id, b.id) }); ok {
		return other.name()
	}
	unheld := map[*path]int64{}
	for _, child := range p.children {
		unheld[child] = child.reached
	}
	if child, ok := most(unheld, func(a, b *path) int { return cmp.Compare(a.id, b.id) }); ok {
		return sharerBelow(child)
	}
	return ""
}

// most returns the key with the highest count. Of equals, it returns the least.
func most[K comparable](counts map[K]int64, compare func(a, b K) int) (best K, found bool) {
	for key, n := range counts {
		if !found || cmp.Or(cmp.Compare(n, counts[best]), compare(best, key)) > 0 {
			best, found = key, true
		}
	}
	return best, found
}

// origins returns the few lines that allocated most of what a path reaches, each with its heaviest stack.
func (f *Finder) origins(p *path) (all []model.Origin) {
	const mostOrigins = 3
	heaviest := map[string]int64{} // by position
	for _, tally := range slices.Sorted(maps.Keys(p.origins)) {
		stack, each := f.process.Sampled(tally)
		if len(stack) == 0 {
			continue
		}
		position := func(s model.Stack) string { return s.Nearest().Position() }
		at, bytes := position(stack), each*p.origins[tally]
		i := slices.IndexFunc(all, func(o model.Origin) bool { return position(o.Stack) == at })
		if i < 0 {
			i, all = len(all), append(all, model.Origin{})
		}
		all[i].Bytes += bytes
		if bytes > heaviest[at] {
			heaviest[at], all[i].Stack = bytes, gist(stack)
		}
	}
	slices.SortStableFunc(all, func(a, b model.Origin) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return all[:min(len(all), mostOrigins)]
}

// gist keeps what rules read of a stack: the call of the runtime, a few above it, and the user's nearest lines with what they call.
func gist(stack model.Stack) model.Stack {
	const innermost, callers = 8, 3
	stack = stack[max(slices.IndexFunc(stack, func(f model.Frame) bool { return !f.InRuntime() })-1, 0):]
	yours := slices.IndexFunc(stack, func(f model.Frame) bool { return f.Yours })
	if yours < 0 {
		return stack[:min(len(stack), innermost)]
	}
	callee := max(yours-1, 0)
	return slices.Concat(stack[:min(callee, innermost)], stack[callee:min(yours+callers, len(stack))])
}
