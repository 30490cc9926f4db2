package holders

import (
	"cmp"
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/input/debuginfo"
	"gotoll/internal/input/heapdump"
)

// A call is a frame with the frames on its two sides, each nil at an end of the stack.
type call struct{ callee, frame, caller *heapdump.Frame }

func callAt(frames []heapdump.Frame, i int) call {
	c := call{frame: &frames[i]}
	if i > 0 {
		c.callee = &frames[i-1]
	}
	if i+1 < len(frames) {
		c.caller = &frames[i+1]
	}
	return c
}

// calls counts the goroutines that are in a function, and where in it they are.
type calls struct {
	goroutines int64
	byPC       map[uint64]int64
	last       int // the goroutine that was counted last, from 1
}

func (r *rooter) countCalls() {
	for i, g := range r.Goroutines {
		for _, f := range g.Frames {
			if r.calls[f.Function] == nil {
				r.calls[f.Function] = &calls{byPC: map[uint64]int64{}}
			}
			if c := r.calls[f.Function]; c.last <= i { // a recursion counts once
				c.goroutines, c.last = c.goroutines+1, i+1
				c.byPC[f.PC]++
			}
		}
	}
}

// functionRoot returns the root that stands for all the calls of a frame's function,
// or of one of the user's that was inlined there.
func (r *rooter) functionRoot(f *heapdump.Frame, inlined string, tier tier) *path {
	at := r.functionOf(f)
	if isRuntimes(f.Function) {
		tier = runtimeOwn
	}
	if inlined != "" && r.isYours(inlined) {
		at.Function = r.name(inlined, "", 0).Function
	}
	root := r.root(model.ShortName(at.Function), tier, at)
	root.kind, root.calls = model.HoldsFrames, cmp.Or(root.calls, r.calls[f.Function])
	return root
}

// isYours reports whether a function is in one of the user's packages.
func (r *rooter) isYours(function string) bool {
	function, _, _ = strings.Cut(function, "[")
	folders := strings.LastIndex(function, "/") + 1
	pkg, _, _ := strings.Cut(function[folders:], ".")
	return r.packageOf(function[:folders] + pkg + ".").Yours
}

// frames follows the named variables of some functions' frames, the outermost first.
func (r *rooter) frames(wanted func(*heapdump.Frame) bool) {
	for _, g := range r.Goroutines {
		for i := range slices.Backward(g.Frames) {
			if c := callAt(g.Frames, i); wanted(c.frame) && !isRuntimes(c.frame.Function) {
				r.locals(c, named, false)
			}
		}
	}
}

// locals follows the pointers in a call's variables that the compiler knows to be live, or with all any that they hold.
// A parameter's place is in the caller's frame.
func (r *rooter) locals(c call, tier tier, all bool) {
	top := c.frame.Address + c.frame.Size
	for _, local := range r.Finder.program.Locals(c.frame.Entry, c.frame.PC) {
		// word returns the word at an offset in the variable, and whether it is in memory.
		word := func(offset uint64) (value uint64, isKnown, isLive bool) {
			for _, piece := range local.Pieces {
				block, at := &c.frame.Block, top+uint64(piece.InFrame)+offset-piece.Offset
				if piece.InFrame >= 0 && c.caller != nil {
					block = &c.caller.Block
				}
				if piece.Offset <= offset && offset < piece.Offset+piece.Size {
					return r.Word(block, at), true, isPointerIn(block, at)
				}
			}
			return 0, false, false
		}
		for offset := uint64(0); offset < local.Type.Size; offset += heapdump.WordSize {
			target, _, isLive := word(offset)
			if o, _ := r.Find(target); o == heapdump.None || !isLive && !all {
				continue
			}
			before, _, _ := word(offset - heapdump.WordSize)
			after, hasAfter, _ := word(offset + heapdump.WordSize)
			p := pointer{
				path: r.step(r.functionRoot(c.frame, local.Inlined, tier), ": "+local.Name, ""), before: r.Compress(before),
				after: heapdump.Word(min(after, heapdump.MostNumber)), hasAfter: hasAfter,
			}
			r.from(p, target, local.Type, offset)
		}
	}
}

func isPointerIn(b *heapdump.Block, address uint64) bool {
	_, found := slices.BinarySearch(b.Pointers, uint32((address-b.Address)/heapdump.WordSize))
	return found
}

// temporary is the label of what a frame holds in no variable that the executable describes.
const temporary = ": (unnamed)"

// temporaries follows the pointers in frames that no variable accounts for. A dump does not list those in a value
// whose address is taken, or in a call that a signal interrupted. In such frames, any word may be a pointer.
// The runtime's frames are taken apart from the others, as they point into the insides of maps and channels.
func (r *rooter) temporaries(ofRuntime bool) {
	for _, g := range r.Goroutines {
		doubtful := r.doubtfulFrames(g)
		for i := range slices.Backward(g.Frames) {
			c := callAt(g.Frames, i)
			if isRuntimes(c.frame.Function) != ofRuntime {
				continue
			}
			if doubtful[i] {
				r.locals(c, unnamed, true)
			}
			for _, at := range wordsOf(&c.frame.Block, doubtful[i]) {
				owner := c.frame
				if c.callee != nil && r.isParameter(c.callee, at) {
					owner = c.callee
				}
				p := r.beside(r.step(r.functionRoot(owner, "", unnamed), temporary, ""), &c.frame.Block, at)
				r.from(p, r.Word(&c.frame.Block, at), nil, 0)
			}
			r.drain() // a caller's value names what its callees point into
		}
	}
}

// isParameter reports whether an address is that of one of a frame's variables, in its caller's frame.
func (r *rooter) isParameter(f *heapdump.Frame, address uint64) bool {
	offset := int64(address - f.Address - f.Size)
	return slices.ContainsFunc(r.Finder.program.Locals(f.Entry, f.PC), func(l debuginfo.Local) bool {
		return slices.ContainsFunc(l.Pieces, func(p debuginfo.Piece) bool { return p.InFrame <= offset && offset < p.InFrame+int64(p.Size) })
	})
}

// wordsOf returns the addresses of a block's known pointers, or of all its words.
func wordsOf(b *heapdump.Block, all bool) (addresses []uint64) {
	for at := b.Address; all && at < b.Address+b.Size; at += heapdump.WordSize {
		addresses = append(addresses, at)
	}
	for i := 0; !all && i < len(b.Pointers); i++ {
		addresses = append(addresses, b.Address+uint64(b.Pointers[i])*heapdump.WordSize)
	}
	return addresses
}

// doubtfulFrames marks those of a goroutine's frames that were interrupted, or that a live pointer points into.
func (r *rooter) doubtfulFrames(g heapdump.Goroutine) []bool {
	doubtful := make([]bool, len(g.Frames))
	for i := range g.Frames { // pointers lead outwards, or within a frame
		f := &g.Frames[i]
		if f.Function == "runtime.asyncPreempt" && i+1 < len(doubtful) {
			doubtful[i], doubtful[i+1] = true, true
		}
		for _, at := range wordsOf(&f.Block, doubtful[i]) {
			target := r.Word(&f.Block, at)
			j, _ := slices.BinarySearchFunc(g.Frames, target, func(f heapdump.Frame, a uint64) int {
				if f.Address+f.Size <= a {
					return -1
				}
				return 1
			})
			if j < len(g.Frames) && g.Frames[j].Address <= target {
				doubtful[j] = true
			}
		}
	}
	return doubtful
}
