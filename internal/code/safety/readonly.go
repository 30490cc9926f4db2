package safety

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/types/typeutil"

	"gotoll/internal/code/flow"
)

// OneCopy claims that one result of the expression Value stands in for many.
type OneCopy struct{ Value flow.Cursor }

func (c OneCopy) prove(p *Prover) *Violation {
	if !p.onlyRead(c.Value) {
		return NoNewSharing.violated("the result of %s may be changed or kept, so it cannot be shared",
			p.Text(c.Value.Node()))
	}
	return nil
}

// onlyRead reports whether the value at cur is never changed, kept or compared by address.
func (p *Prover) onlyRead(cur flow.Cursor) bool {
	if flow.Is[*types.Basic](p.Underlying(expr(cur))) {
		return true
	}
	cur = flow.Parenthesized(cur)
	if id, ok := flow.Target(cur).(*ast.Ident); ok && p.Info.Defs[id] != nil {
		return p.variableOnlyRead(p.Info.Defs[id], cur)
	}
	parent := cur.Parent()
	switch kind, i := cur.ParentEdge(); kind {
	case edge.RangeStmt_X:
		return p.isFlat(expr(cur))
	case edge.IndexExpr_X:
		return p.AccessAt(parent) == flow.Read && p.onlyRead(parent)
	case edge.SliceExpr_X:
		return p.staysWithinLength(parent) && p.onlyRead(parent)
	case edge.SelectorExpr_X:
		// Only two methods change a Regexp, one gives out a part of it, and none changes a Replacer.
		method := parent.Node().(*ast.SelectorExpr).Sel.Name
		owner := flow.TypeName(p.Info.TypeOf(expr(cur)))
		return owner == "strings.Replacer" ||
			owner == "regexp.Regexp" && method != "Longest" && method != "UnmarshalText" && method != "SubexpNames"
	case edge.CallExpr_Args:
		return p.readsArgument(parent, i)
	}
	return false
}

func (p *Prover) variableOnlyRead(v types.Object, near flow.Cursor) bool {
	for use := range p.Uses(flow.Decl(near), v) {
		if !p.onlyRead(use) {
			return false
		}
	}
	return !types.IsInterface(v.Type())
}

// isFlat matches a slice of numbers, booleans or strings.
func (p *Prover) isFlat(e ast.Expr) bool {
	slice, ok := p.Underlying(e).(*types.Slice)
	return ok && flow.Is[*types.Basic](slice.Elem().Underlying())
}

// readsArgument reports whether a call only reads its i'th argument.
func (p *Prover) readsArgument(cur flow.Cursor, i int) bool {
	call := cur.Node().(*ast.CallExpr)
	flat := p.isFlat(call.Args[i])
	switch p.Builtin(call) {
	case "len":
		return true
	case "copy":
		return i == 1 && flat
	case "append":
		return i == 1 && flat && call.Ellipsis.IsValid()
	}
	if p.PurityOf(call).Pure {
		// The result may be a part of the first argument; a separator is never returned.
		return p.Converter(call) != "" || i > 0 && strings.HasPrefix(p.Callee(call), "bytes.") || p.onlyRead(cur)
	}
	if !flat || !p.isLibraryWrite(call) {
		return false
	}
	switch p.Callee(call) {
	case "bytes.(*Buffer).Write", "strings.(*Builder).Write", "os.(*File).Write":
		return true
	}
	// The bytes may reach any Write method. Those of this package can be checked.
	within, _ := flow.Decl(cur).Node().(*ast.FuncDecl)
	return within != nil && within.Name.Name == "Write" || p.writersKeepContract()
}

// isLibraryWrite matches the Write of io.Writer and its like, which must neither change nor keep the bytes.
func (p *Prover) isLibraryWrite(call *ast.CallExpr) bool {
	method, ok := typeutil.Callee(p.Info, call).(*types.Func)
	libraries := []string{"io", "os", "bufio", "bytes", "strings", "net", "net/http"}
	return ok && method.Name() == "Write" && method.Pkg() != nil && slices.Contains(libraries, method.Pkg().Path())
}

// writersKeepContract reports whether each Write method of the package only reads its bytes.
func (p *Prover) writersKeepContract() bool {
	for cur, names := range p.packageLevel() {
		method, ok := p.Info.Defs[names[0]].(*types.Func)
		if !ok || method.Name() != "Write" || method.Signature().Recv() == nil || method.Signature().Params().Len() != 1 {
			continue
		}
		if !p.variableOnlyRead(method.Signature().Params().At(0), cur) {
			return false
		}
	}
	return true
}
