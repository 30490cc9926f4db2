package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// Purity describes a call. The zero value is a call that may do anything.
type Purity struct {
	Pure      bool // the result depends only on the operands, and nothing else happens
	Allocates bool // the result is usually new memory
	Panics    bool // some operands make it panic
	Expands   bool // the result, or the work, can be far larger than the operands
}

// PurityOf says what is known of a call.
func (c *Code) PurityOf(call *ast.CallExpr) Purity {
	if c.IsConversion(call) {
		from, to := c.Info.TypeOf(call.Args[0]), c.Info.TypeOf(call)
		if Is[*types.TypeParam](types.Unalias(from)) || Is[*types.TypeParam](types.Unalias(to)) {
			return Purity{Pure: true, Panics: true}
		}
		toArray := Is[*types.Slice](from.Underlying()) && !IsString(to) && !Is[*types.Slice](to.Underlying()) &&
			!types.IsInterface(to)
		return Purity{Pure: true, Allocates: c.Converter(call) != "", Panics: toArray}
	}
	switch c.Builtin(call) {
	case "len", "cap", "min", "max":
		return Purity{Pure: true}
	}
	name := c.Callee(call)
	if c.IsPromoted(call) {
		return Purity{} // it reads fields that the call does not name
	}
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
		swells = Purity{Pure: true, Allocates: true, Expands: true}
		both   = Purity{Pure: true, Allocates: true, Panics: true, Expands: true}
	)
	dot := strings.LastIndex(name, ".")
	owner, fn := name[:max(dot, 0)], name[dot+1:]
	among := func(names string) bool { return slices.Contains(strings.Fields(names), fn) }
	switch owner {
	case "strings", "bytes":
		switch {
		case among("Repeat"):
			return both
		case among("NewReplacer"):
			return checks
		case among("ToValidUTF8 Replace ReplaceAll Join"):
			return swells
		case among("ToLower ToUpper ToTitle Title Clone Split SplitN SplitAfter SplitAfterN Fields Runes"):
			return makes
		case among(`Compare Contains ContainsAny ContainsRune Count Cut CutPrefix CutSuffix Equal EqualFold
			HasPrefix HasSuffix Index IndexAny IndexByte IndexRune LastIndex LastIndexAny LastIndexByte
			Trim TrimLeft TrimRight TrimPrefix TrimSuffix TrimSpace`):
			return reads
		}
	case "strconv":
		switch {
		case among("FormatFloat"):
			return both
		case among("FormatInt FormatUint"):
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
		case among("Match MatchString"):
			return swells
		case among("Compile CompilePOSIX QuoteMeta"):
			return makes
		}
	case "regexp.(*Regexp)":
		switch {
		case among("Match MatchString"):
			return Purity{Pure: true, Panics: true}
		case among("Split ReplaceAll ReplaceAllString ReplaceAllLiteralString"),
			strings.HasPrefix(fn, "Find") && !strings.Contains(fn, "Reader"):
			return both
		}
	case "strings.(*Replacer)":
		if among("Replace") {
			return both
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

// HasEffects reports whether running n may use a channel or call unknown code.
func (c *Code) HasEffects(n ast.Node) (found bool) {
	ast.Inspect(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.SendStmt:
			found = true
		case *ast.UnaryExpr:
			found = found || n.Op == token.ARROW
		case *ast.CallExpr:
			builtin := c.Builtin(n)
			found = found || !c.PurityOf(n).Pure && builtin != "make" && builtin != "new"
		}
		return !found
	})
	return found
}
