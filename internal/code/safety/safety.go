// Package safety proves that an edit keeps what a program does. It stands
// between package flow, which answers questions about code, and package
// rewrite, which writes edits.
//
// An edit does not test for hazards itself. It states each thing that it does
// as a [Claim], such as "this expression is now evaluated ahead of that loop",
// and [Prover.Prove] holds the claims to the six conditions below. A proof
// lists the cases that it knows to be safe, and refuses all others.
//
// The proofs assume that the program has no data race, that it does not reach
// its own variables through unsafe or reflect, and that code in other packages
// keeps the documented contracts of io.Writer and of package sync. They leave
// open what Go leaves open: how much a sync.Pool retains, the frames of a stack
// trace, and spare capacity, which code that is out of sight may find less of.
//
// The proofs are tested through the edits that use them, in package rewrite.
package safety

import (
	"fmt"
	"go/ast"
	"path/filepath"
	"sync"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/inspect"
)

// A Condition is one of the things that must hold for an edit to be safe.
type Condition int

// The conditions.
const (
	// NoNewWork: nothing is read, called or allocated where it was not before,
	// unless it reads only the function's own variables, cannot panic, and takes
	// memory in proportion to what the program already holds.
	NoNewWork Condition = iota + 1
	// SameOrder: effects, panics and the initialisation of package variables
	// all still happen, and in the same order.
	SameOrder
	// SameValues: an expression that is evaluated earlier, later or less often
	// has the value that it had, and no code sees a nil that was made early.
	SameValues
	// NoNewSharing: no memory that can be written becomes reachable in two ways.
	// That includes the spare capacity of a slice, which two appends would both use.
	NoNewSharing
	// SameNames: every name means what it did, and every use of a variable
	// whose type changes is in sight.
	SameNames
	// SameResults: a library call is replaced only by one that is known to give
	// the same result for every value that its operands can have.
	SameResults
)

// A Violation is the error of a claim that could not be proved.
type Violation struct {
	Condition Condition
	Reason    string // for people
}

func (v *Violation) Error() string { return v.Reason }

func (c Condition) violated(format string, args ...any) *Violation {
	return &Violation{c, fmt.Sprintf(format, args...)}
}

// A Claim is one thing that an edit does to a program. Only this package
// declares claims, so an edit that does something new needs its proof here.
type Claim interface {
	// prove returns nil if the claim meets every condition.
	prove(*Prover) *Violation
}

// A Prover proves claims about one package.
type Prover struct {
	*inspect.Package
	// CallGraph returns the package's static calls.
	CallGraph func() *CallGraph
	unseen    func() []unseenFile
}

// NewProver returns a prover for a package.
func NewProver(pkg *inspect.Package) *Prover {
	p := &Prover{Package: pkg}
	p.CallGraph, p.unseen = sync.OnceValue(p.buildCallGraph), sync.OnceValue(p.readUnseen)
	return p
}

// Prove returns the *Violation of the first claim that cannot be proved, or nil.
func (p *Prover) Prove(claims ...Claim) error {
	if v := p.all(claims...); v != nil {
		return v
	}
	return nil
}

// Holds reports whether the claims can be proved. An edit chooses among its forms with it.
func (p *Prover) Holds(claims ...Claim) bool { return p.all(claims...) == nil }

func (p *Prover) all(claims ...Claim) *Violation {
	for _, claim := range claims {
		if v := claim.prove(p); v != nil {
			return v
		}
	}
	return nil
}

// Place names the line of a node for people: pool.go:12.
func (p *Prover) Place(cur flow.Cursor) string {
	position := p.Fset.Position(cur.Node().Pos())
	return fmt.Sprintf("%s:%d", filepath.Base(position.Filename), position.Line)
}

func expr(cur flow.Cursor) ast.Expr { return cur.Node().(ast.Expr) }

// found reports whether a cursor is set.
func found(cur flow.Cursor) bool { return cur != flow.Cursor{} }
