package safety

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"gotoll/internal/code/flow"
)

// This file knows which calls of other packages only borrow a slice or map.

// lentBytes returns the bytes of r.Read(p), w.Write(p), io.ReadFull(r, p) or the like, or else nil.
// By the contracts of package io, such a call does not keep them.
func (p *Prover) lentBytes(call *ast.CallExpr) ast.Expr {
	if among(p.Callee(call), "io.ReadFull io.ReadAtLeast") && len(call.Args) > 1 {
		return call.Args[1]
	}
	method, _ := typeutil.Callee(p.Info, call).(*types.Func)
	if method == nil || p.Receiver(call) == nil || !isStreamMethod(method) {
		return nil
	}
	return call.Args[0]
}

// isStreamMethod matches the methods of io.Reader, io.Writer, io.ReaderAt and io.WriterAt.
func isStreamMethod(fn *types.Func) bool {
	sig := fn.Signature()
	return among(fn.Name(), "Read Write ReadAt WriteAt") && sig.Recv() != nil && sig.Params().Len() > 0 &&
		types.Identical(sig.Params().At(0).Type(), byteSlice) &&
		sig.Results().Len() == 2 && flow.IsInteger(sig.Results().At(0).Type())
}

// streamMethods returns the package's own Read and Write methods.
func (p *Prover) streamMethods() (decls []flow.Cursor) {
	for cur, decl := range flow.All[*ast.FuncDecl](p.Root) {
		if fn, ok := p.Info.Defs[decl.Name].(*types.Func); ok && decl.Body != nil && isStreamMethod(fn) {
			decls = append(decls, cur)
		}
	}
	return decls
}

// isSealed matches a Read or Write that passes its bytes to no other code.
func (p *Prover) isSealed(call *ast.CallExpr) bool {
	return among(p.Callee(call), "bytes.(*Buffer).Write strings.(*Builder).Write")
}

// lend records a call of Read or Write. The bytes may reach any such method,
// and those of this package are checked, not trusted.
func (l *life) lend(call flow.Cursor) {
	if l.isSealed(call.Node().(*ast.CallExpr)) {
		return
	}
	l.streams = append(l.streams, call)
	if len(l.streams) > 1 {
		return
	}
	for _, decl := range l.streamMethods() {
		method := l.newLife(decl)
		method.streams = l.streams
		method.into(l.Info.Defs[decl.Node().(*ast.FuncDecl).Name].(*types.Func).Signature().Params().At(0), decl)
		l.lost, l.shape = cmp.Or(l.lost, method.stored, method.lost), cmp.Or(l.shape, method.shape)
	}
}

// throughLibrary follows the i'th argument of a function whose code is out of sight.
func (l *life) throughLibrary(cur flow.Cursor, fn *types.Func, i int) {
	call, sig, path := cur.Node().(*ast.CallExpr), fn.Origin().Signature(), fn.Pkg().Path()
	arg, param := l.Info.TypeOf(call.Args[i]), sig.Params().At(min(i, sig.Params().Len()-1)).Type()
	isText := among(flow.TypeName(l.Info.TypeOf(l.Receiver(call))), "bytes.Buffer strings.Builder")
	switch callee := l.Callee(call); {
	case flow.TypeName(arg) == "bytes.Buffer":
		if i > 0 || !among(callee, "fmt.Fprint fmt.Fprintf fmt.Fprintln io.WriteString") {
			l.lost = cur
		}
		return
	case among(callee, "sort.Slice sort.SliceStable"):
		return
	case path == "fmt" && (strings.Contains(strings.ToLower(callee), "print") || callee == "fmt.Errorf"):
		l.shape = cur // %#v tells nil from empty
		if flow.TypeName(arg) != "" {
			l.lost = cur // fmt calls its methods
		}
		return
	case sig.Recv() == nil && among(path, "bytes strings strconv slices sort maps unicode/utf8 unicode/utf16"),
		sig.Recv() == nil && among(path, "hash/crc32 crypto/md5 crypto/sha1 crypto/sha256 path path/filepath"),
		callee != "" && among(path, "encoding/binary encoding/hex encoding/base64"), isText:
	default:
		l.lost = cur
		return
	}
	// These functions can keep a slice only in their results, or by handing it on as an element or an interface.
	if types.IsInterface(param) && (i > 0 || !flow.Is[*types.TypeParam](param)) {
		l.lost = cur
	}
	for result := range l.Info.TypeOf(call.Fun).(*types.Signature).Results().Variables() {
		switch t := result.Type(); {
		case isPlain(t), t == types.Universe.Lookup("error").Type():
		case types.Identical(t.Underlying(), arg.Underlying()) && sig.Results().Len() == 1:
			// Only an Append function is known to give the same for nil and for empty.
			if i > 0 || !l.isLibraryAppend(call) {
				l.shape = cur
			}
			l.extend(cur, i)
		default:
			l.lost = cur
		}
	}
}

// isPlain reports whether a value of type t refers to no memory that can be written.
func isPlain(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Array:
		return isPlain(t.Elem())
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return !isPlain(f.Type()) })
	}
	return flow.Is[*types.Basic](t.Underlying())
}

// isLibraryAppend matches strconv.AppendInt and its like.
func (p *Prover) isLibraryAppend(call *ast.CallExpr) bool {
	fn := typeutil.StaticCallee(p.Info, call)
	return fn != nil && fn.Pkg() != nil && strings.HasPrefix(fn.Name(), "Append") && len(call.Args) > 1 &&
		among(fn.Pkg().Path(), "strconv unicode/utf8 encoding/binary encoding/hex encoding/base64")
}
