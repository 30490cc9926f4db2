package flow

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// FuncName spells fn as stack traces do: bytes.(*Buffer).Write.
func FuncName(fn *types.Func) string {
	if fn.Pkg() == nil {
		return "error." + fn.Name()
	}
	pkg := fn.Pkg().Path()
	if fn.Pkg().Name() == "main" {
		pkg = "main"
	}
	sig := fn.Origin().Signature()
	if sig.Recv() == nil {
		return pkg + "." + fn.Name() + typeArguments(sig.TypeParams())
	}
	recv, format := types.Unalias(sig.Recv().Type()), func(s string) string { return s }
	if p, ok := recv.(*types.Pointer); ok {
		recv, format = types.Unalias(p.Elem()), func(s string) string { return "(*" + s + ")" }
	}
	named, ok := recv.(*types.Named)
	if !ok {
		return pkg + "." + fn.Name()
	}
	return pkg + "." + format(named.Obj().Name()+typeArguments(named.TypeParams())) + "." + fn.Name()
}

func typeArguments(params *types.TypeParamList) string {
	if params.Len() == 0 {
		return ""
	}
	return "[...]"
}

// Callee names the function that a call is known to run, or returns "".
func (c *Code) Callee(call *ast.CallExpr) string {
	if fn := typeutil.StaticCallee(c.Info, call); fn != nil {
		return FuncName(fn)
	}
	return ""
}

// Builtin names the built-in function that e calls, or returns "".
func (c *Code) Builtin(e ast.Node) string {
	if call, ok := e.(*ast.CallExpr); ok {
		if b, ok := typeutil.Callee(c.Info, call).(*types.Builtin); ok {
			return b.Name()
		}
	}
	return ""
}

// Receiver returns x in the method call x.M(), or nil.
func (c *Code) Receiver(call *ast.CallExpr) ast.Expr {
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		if s := c.Info.Selections[sel]; s != nil && s.Kind() == types.MethodVal {
			return sel.X
		}
	}
	return nil
}

// Operands returns the receiver of a call, if it has one, and its arguments.
func (c *Code) Operands(call *ast.CallExpr) []ast.Expr {
	if recv := c.Receiver(call); recv != nil {
		return append([]ast.Expr{recv}, call.Args...)
	}
	return call.Args
}

// IsConversion reports whether call converts a value to a type.
func (c *Code) IsConversion(call *ast.CallExpr) bool { return c.Info.Types[call.Fun].IsType() }

// Converter names the runtime's function for a conversion that copies text,
// or returns "".
func (c *Code) Converter(call *ast.CallExpr) string {
	if !c.IsConversion(call) || c.IsConstant(call) {
		return ""
	}
	form := func(t types.Type) string {
		if slice, ok := t.(*types.Slice); ok {
			if IsInteger(slice.Elem()) && c.Sizes.Sizeof(slice.Elem()) == 1 {
				return "slicebyte"
			}
			return "slicerune"
		}
		if IsString(t) {
			return "string"
		}
		return ""
	}
	from, to := form(c.Underlying(call.Args[0])), form(c.Underlying(call))
	if from == "" || to == "" || (from == "string") == (to == "string") {
		return ""
	}
	return "runtime." + from + "to" + to
}

// Purity describes a call. The zero value is a call that may do anything.
type Purity struct {
	Pure      bool // the result depends only on the operands, and nothing else happens
	Allocates bool // the result is usually new memory
	Panics    bool // some operands make it panic
}

// PurityOf says what is known of a call.
func (c *Code) PurityOf(call *ast.CallExpr) Purity {
	if c.IsConversion(call) {
		fromSlice := Is[*types.Slice](c.Underlying(call.Args[0]))
		toArray := fromSlice && !IsString(c.Underlying(call)) && !Is[*types.Slice](c.Underlying(call))
		return Purity{Pure: true, Allocates: c.Converter(call) != "", Panics: toArray}
	}
	switch c.Builtin(call) {
	case "len", "cap", "min", "max":
		return Purity{Pure: true}
	}
	name := c.Callee(call)
	if strings.HasPrefix(name, "fmt.") && slices.ContainsFunc(call.Args, c.runsCodeWhenPrinted) {
		return Purity{}
	}
	return purityByName(name)
}

// runsCodeWhenPrinted errs towards true: only predeclared types have no methods for sure.
func (c *Code) runsCodeWhenPrinted(e ast.Expr) bool {
	return !Is[*types.Basic](types.Unalias(c.Info.TypeOf(e)))
}

func purityByName(name string) Purity {
	var (
		reads  = Purity{Pure: true}
		makes  = Purity{Pure: true, Allocates: true}
		checks = Purity{Pure: true, Allocates: true, Panics: true}
	)
	dot := strings.LastIndex(name, ".")
	owner, fn := name[:max(dot, 0)], name[dot+1:]
	among := func(names string) bool { return slices.Contains(strings.Fields(names), fn) }
	switch owner {
	case "strings", "bytes":
		switch {
		case among("Repeat NewReplacer"):
			return checks
		case among(`ToLower ToUpper ToTitle Title ToValidUTF8 Replace ReplaceAll Join Clone
			Split SplitN SplitAfter SplitAfterN Fields Runes`):
			return makes
		case among(`Compare Contains ContainsAny ContainsRune Count Cut CutPrefix CutSuffix Equal EqualFold
			HasPrefix HasSuffix Index IndexAny IndexByte IndexRune LastIndex LastIndexAny LastIndexByte
			Trim TrimLeft TrimRight TrimPrefix TrimSuffix TrimSpace`):
			return reads
		}
	case "strconv":
		switch {
		case among("FormatInt FormatUint FormatFloat"):
			return checks
		case among("Itoa Quote QuoteRune QuoteToASCII Unquote"):
			return makes
		case among("Atoi FormatBool ParseBool ParseInt ParseUint ParseFloat"):
			return reads
		}
	case "regexp":
		switch {
		case among("MustCompile MustCompilePOSIX"):
			return checks
		case among("Compile CompilePOSIX QuoteMeta Match MatchString"):
			return makes
		}
	case "regexp.(*Regexp)":
		switch {
		case among("Match MatchString"):
			return Purity{Pure: true, Panics: true}
		case among("Split ReplaceAll ReplaceAllString ReplaceAllLiteralString"),
			strings.HasPrefix(fn, "Find") && !strings.Contains(fn, "Reader"):
			return checks
		}
	case "strings.(*Replacer)":
		if among("Replace") {
			return checks
		}
	case "fmt":
		if among("Sprint Sprintf Sprintln") {
			return makes
		}
	case "path", "path/filepath":
		switch {
		case among("Join Clean Dir"):
			return makes
		case among("Base Ext"):
			return reads
		}
	case "net/url", "html", "encoding/hex", "net/http", "net/textproto":
		if among(`QueryEscape PathEscape EscapeString UnescapeString EncodeToString
			CanonicalHeaderKey CanonicalMIMEHeaderKey`) {
			return makes
		}
	case "math":
		return reads
	case "unicode":
		if among("IsDigit IsLetter IsLower IsNumber IsPunct IsSpace IsUpper ToLower ToUpper") {
			return reads
		}
	case "unicode/utf8":
		if among("RuneCount RuneCountInString RuneLen Valid ValidString DecodeRune DecodeRuneInString") {
			return reads
		}
	}
	return Purity{}
}

// PoolMethod returns "Get" or "Put" for those calls on a sync.Pool, else "".
func (c *Code) PoolMethod(call *ast.CallExpr) string {
	if method, ok := strings.CutPrefix(c.Callee(call), "sync.(*Pool)."); ok && c.Receiver(call) != nil {
		return method
	}
	return ""
}
