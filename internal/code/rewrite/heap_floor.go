package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"path"
	"slices"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// heapFloor adds a func init after the function on the line, which gives the heap Bytes more room
// before each cycle. A finalizer works out the percent again after every cycle, so the room stays
// the same whether the heap grows or shrinks. Unlike a ballast, it counts against no memory limit.
//
// The runtime's least goal is 4 MiB times the percent (see its gcControllerState.setGCPercent),
// so a smaller heap is taken for that size. Steps of 25 spare most calls of SetGCPercent, each of
// which stops the world, and come down to 100 once the heap is four times the room.
func heapFloor(s *site) []*draft {
	i := slices.IndexFunc(s.nodes, func(cur flow.Cursor) bool { return flow.Is[*ast.FuncDecl](cur.Node()) })
	if i < 0 {
		return nil
	}
	d, room := s.draft(), s.req.Bytes>>20
	if room < 1 {
		return []*draft{d.refuse("a heap floor takes 1 MiB or more, not %d bytes", s.req.Bytes)}
	}
	d.claim(safety.Paced{})
	pos := s.nodes[i].Node().Pos()
	var declare, read string
	if d.AtLeast(s.file, "go1.16") {
		metrics := d.freeQualifier("runtime/metrics", pos)
		declare = "goal := []" + metrics + `.Sample{{Name: "/gc/heap/goal:bytes"}}`
		read = metrics + ".Read(goal)\nlive := goal[0].Value.Uint64()"
	}
	runtime := d.freeQualifier("runtime", pos)
	if declare == "" {
		declare, read = "var stats "+runtime+".MemStats", runtime+".ReadMemStats(&stats)\nlive := stats.NextGC"
	}
	text := fmt.Sprintf(floorText, room, d.freeQualifier("os", pos), declare, read,
		d.freeQualifier("runtime/debug", pos), runtime)
	d.insert(d.endWithComment(s.nodes[i].Node()), text)
	return []*draft{d.describe("let a small heap grow by %d MiB more before each GC cycle", room)}
}

const floorText = `

// A small heap is collected very often. This lets it grow by up to %[1]d MiB more
// before each cycle, by raising the GC percent for as long as it stays small.
// Setting GOGC or GOMEMLIMIT turns it off.
func init() {
	if %[2]s.Getenv("GOGC") != "" || %[2]s.Getenv("GOMEMLIMIT") != "" {
		return
	}
	const room, leastHeap = %[1]d << 20, 4 << 20
	percent := uint64(100)
	%[3]s
	var adjust func(*[32]byte)
	adjust = func(token *[32]byte) {
		%[4]s / (100 + percent) * 100
		if live < leastHeap {
			live = leastHeap
		}
		if next := 100 + 25*(4*room/live); next != percent {
			percent = next
			%[5]s.SetGCPercent(int(percent))
		}
		%[6]s.SetFinalizer(token, adjust) // run again after the next cycle
	}
	adjust(new([32]byte))
}`

// freeQualifier is qualifier, but imports the package under another name if its own is taken, or
// is one of floorText's. Many a package main has a variable named debug.
func (d *draft) freeQualifier(importPath string, pos token.Pos) string {
	locals := []string{"room", "leastHeap", "percent", "goal", "stats", "adjust", "token", "live", "next"}
	if means := d.packageName(importPath, pos); d.Holds(means) && !slices.Contains(locals, means.Name) {
		return d.qualifier(importPath, pos)
	}
	name, file := d.freshGlobal("go"+path.Base(importPath), pos), d.Syntax(pos)
	d.claim(safety.Means{Name: name, Pos: pos})
	var last ast.Node = file.Name
	for _, decl := range file.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.IMPORT {
			last = decl
		}
	}
	d.insert(d.endWithComment(last), fmt.Sprintf("\n\nimport %s %q", name, importPath))
	return name
}
