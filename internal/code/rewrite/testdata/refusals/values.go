package refusals

import (
	"bytes"
	"io"
	"os"
)

type leaf struct{ n int }

var lastLeaf *leaf

func keptLeaf(n int) *leaf {
	return &leaf{n} // refuse by-value: needs the result of keptLeaf to be a pointer
}

func keepLeaf() { lastLeaf = keptLeaf(1) }

type twig struct{ n int }

type grower struct {
	count int
}

func (g *grower) mixed() *twig {
	g.count++
	return &twig{g.count} // refuse slab 50: outlive the others
}

func (g *grower) rare() *twig {
	g.count++
	return &twig{g.count} // refuse slab 101: too few objects
}

func (g *grower) Shared() *twig {
	return &twig{g.count} // refuse slab: only one goroutine at a time
}

var commonGrower grower

func restOf(f *os.File, buf *bytes.Buffer) {
	io.Copy(buf, f) // refuse grow: not opened in this function
}
