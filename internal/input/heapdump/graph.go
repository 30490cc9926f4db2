// Package heapdump reads the runtime's heap dump into a graph of objects and pointers. It keeps no
// contents, so the graph is smaller than the heap. Package holders finds what holds each object.
package heapdump

import (
	"math"
	"sort"
)

// An Object is the number of one in its Graph.
type Object uint32

// None stands for an address at which there is no object.
const None Object = math.MaxUint32

// WordSize is the bytes in a pointer. The probes work only on 64-bit, little-endian machines.
const WordSize = 8

// A Graph is a heap, with its roots.
type Graph struct {
	Segments   []Block // the package variables
	Goroutines []Goroutine
	Deferrals  []Deferral
	Threads    []uint64 // the addresses of the runtime's records of them
	Finalizers []uint64 // the addresses of their closures, and of the objects that they are about to be run for
	Samples    []Sample

	image     Image
	runs      []run // in order of their objects' numbers
	byAddress []run
	runAt     []uint32       // the index of the run of every runStride'th object
	objects   column[object] // with one more at the end
	edges     column[Edge]
	itabs     map[uint64]uint64 // gives each one's type
	contents  window
}

// An Image says where a process had loaded its executable.
type Image struct{ Text, Types, TypesEnd uint64 }

// A Word is what is kept of the words beside a pointer: a number up to MostNumber, or an address in the executable.
type Word uint32

// MostNumber stands for itself and all larger numbers.
const MostNumber = 1<<31 - 2

// free is the head of a slot that has no object.
const free Word = MostNumber + 1

// Address returns the address in the executable that a word holds, or zero.
func (g *Graph) Address(w Word) uint64 {
	if w <= free {
		return 0
	}
	return g.image.Text + uint64(w-free-1)
}

// Number returns the number that a word holds. An address counts as a very large one.
func (w Word) Number() uint64 { return uint64(min(w, MostNumber)) }

// Compress returns what is kept of a word. For an interface's table of methods, that is the address of its type.
func (g *Graph) Compress(value uint64) Word {
	if value%WordSize == 0 && value >= g.image.Text {
		if t, ok := g.itabs[value]; ok {
			value = t
		}
	}
	if g.image.Text <= value && value < g.image.TypesEnd {
		return free + 1 + Word(value-g.image.Text)
	}
	return Word(min(value, MostNumber))
}

// An Edge is a pointer from one object into another.
type Edge struct {
	Offset uint32 // of the pointer in its object, in words
	To     Object
	Within uint32 // the offset in bytes that it points at
	// Before and After are the words beside it: perhaps an interface's type, and a length.
	// The walk that has used Before may keep something else there.
	Before, After Word
}

// A Block is memory outside the heap that may point into it.
type Block struct {
	Address, Size uint64
	Pointers      []uint32 // the offsets, in words, of those that are known to be live
	at            int64    // of its contents in the file
}

// A Goroutine is its record in the runtime, and its calls, innermost first.
type Goroutine struct {
	Address uint64
	Frames  []Frame
}

// A Frame is one call, whose Block starts at its stack pointer.
type Frame struct {
	Block
	Function  string
	Entry, PC uint64
}

// A Deferral is a deferred call that is still to be made.
type Deferral struct{ Record, Closure, PC uint64 }

// A Sample is an object whose allocation was sampled, with the probe's tally for that.
type Sample struct{ Address, Tally uint64 }

// An object is what is kept of one. Objects are visited in no order, so what is needed together lies together.
type object struct {
	firstEdge uint32
	head      Word
}

const runStride = 64

// A run is slots of one size that follow each other.
type run struct {
	address, size uint64
	first, n      Object
}

// Len returns the number of objects.
func (g *Graph) Len() int { return g.objects.len() - 1 }

// Find returns the object that an address lies in, and the offset of the address.
func (g *Graph) Find(address uint64) (Object, uint64) {
	i := sort.Search(len(g.byAddress), func(i int) bool { return g.byAddress[i].address > address }) - 1
	if i < 0 {
		return None, 0
	}
	r := g.byAddress[i]
	slot, within := (address-r.address)/r.size, (address-r.address)%r.size
	if slot >= uint64(r.n) || g.Head(r.first+Object(slot)) == free {
		return None, 0
	}
	return r.first + Object(slot), within
}

// Size returns the bytes that an object takes.
func (g *Graph) Size(o Object) uint64 {
	i := g.runAt[o/runStride]
	for o >= g.runs[i].first+g.runs[i].n {
		i++
	}
	return g.runs[i].size
}

// Head returns an object's first word: a map's or a channel's length, a closure's code, or the allocator's note of a type.
func (g *Graph) Head(o Object) Word { return g.objects.at(int(o)).head }

// Edges returns the range of the numbers of an object's edges.
func (g *Graph) Edges(o Object) (from, to int) {
	return int(g.objects.at(int(o)).firstEdge), int(g.objects.at(int(o) + 1).firstEdge)
}

// Edge returns an edge by its number. Its To may be None.
func (g *Graph) Edge(i int) *Edge { return g.edges.at(i) }

// Word returns the word at an address in a block, or zero if that lies outside.
func (g *Graph) Word(b *Block, address uint64) uint64 {
	if address < b.Address || address+WordSize > b.Address+b.Size {
		return 0
	}
	return g.contents.word(b.at + int64(address-b.Address))
}

// A column is a list that grows without copying, which would double the memory that it takes.
type column[T any] struct {
	pages [][]T
	n     int
}

const pageBits = 16

func (c *column[T]) len() int    { return c.n }
func (c *column[T]) at(i int) *T { return &c.pages[i>>pageBits][i&(1<<pageBits-1)] }

func (c *column[T]) add(v T) {
	if c.n>>pageBits == len(c.pages) {
		c.pages = append(c.pages, make([]T, 1<<pageBits))
	}
	*c.at(c.n) = v
	c.n++
}
