package safety

import (
	"go/ast"
	"slices"

	"gotoll/internal/code/flow"
)

// This file has the claims by which an edit guesses a size from something that is at hand.

// LengthRead claims that the length of a variable is read ahead of a statement, and as many bytes are reserved.
type LengthRead struct {
	Of *ast.Ident
	At flow.Cursor
}

func (c LengthRead) prove(p *Prover) *Violation {
	if v := p.Var(c.Of); !flow.IsLocal(v) || p.Shared(v, c.At) {
		return NoNewWork.violated("%s may be changing elsewhere", c.Of.Name)
	}
	return Portable{c.Of, flow.Labelled(c.At).Node().Pos()}.prove(p)
}

// SizedForFile claims that a bytes.Buffer is grown by the size of a regular file, just ahead of a call
// that copies the rest of the file to it. Such a copy never leaves the buffer nil or full, so no code
// that keeps Buffer's contract can tell, and the file gives the same bytes to reads of any length.
type SizedForFile struct {
	Copy         flow.Cursor
	Buffer, File ast.Expr
}

func (c SizedForFile) prove(p *Prover) *Violation {
	stmt, file := First{c.Copy}.Statement(), p.Var(c.File)
	def, ok := p.Definition(file, c.Copy)
	if !ok || !flow.Is[*ast.Ident](c.File) || !p.Fixed(file, c.Copy) || !p.opens(def) {
		return NoNewWork.violated("%s is not opened in this function, so much of it may be skipped", p.Text(c.File))
	}
	for use := range p.Uses(flow.Decl(def), file) {
		if calledMethod(use) == "Seek" {
			return NoNewWork.violated("%s may skip much of the file", p.Place(use))
		}
	}
	// If the buffer is nil, so that Grow panics, the copy would have done so before it read anything.
	call := c.Copy.Node().(*ast.CallExpr)
	isUnsure := func(e ast.Expr) bool { return p.HasEffects(e) || p.RiskOf(e, stmt) > flow.NilPointer }
	if !p.IsPath(c.Buffer) || slices.ContainsFunc(p.Operands(call), isUnsure) {
		return SameOrder.violated("%s could change or panic as the copy begins", p.Text(c.Buffer))
	}
	for cur, call := range flow.All[*ast.CallExpr](p.Root) {
		if callee := p.Callee(call); callee == "bytes.(*Buffer).Cap" || callee == "bytes.(*Buffer).Available" {
			return NoNewSharing.violated("%s could tell if %s had been grown", p.Place(cur), p.Text(c.Buffer))
		}
	}
	return Portable{c.Buffer, stmt.Node().Pos()}.prove(p)
}

// opens matches the identifier f in f, err := os.Open(name).
func (p *Prover) opens(def flow.Cursor) bool {
	assign, ok := def.Parent().Node().(*ast.AssignStmt)
	if !ok {
		return false
	}
	call, ok := assign.Rhs[0].(*ast.CallExpr)
	return ok && p.Callee(call) == "os.Open"
}
