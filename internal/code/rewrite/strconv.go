package rewrite

import (
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// useStrconv makes a string without boxing values or parsing a format:
//
//	fmt.Sprintf("%s-%d", name, n)      name + "-" + strconv.Itoa(n)
func useStrconv(s *site) (drafts []*draft) {
	for _, cur := range s.calls() {
		if strings.HasPrefix(s.Callee(cur.Node().(*ast.CallExpr)), "fmt.Sprint") {
			drafts = append(drafts, s.draft().concatenate(cur))
		}
	}
	return drafts
}

func (d *draft) concatenate(cur flow.Cursor) *draft {
	call := cur.Node().(*ast.CallExpr)
	pieces := d.printed(call, 0)
	d.claim(claimsOf(pieces)...)
	joined := safety.Joined{Call: cur, Operands: operandsOf(pieces)}
	var terms []string
	for _, p := range pieces {
		terms = append(terms, d.asString(p, cur))
		if !p.isFormatted() {
			joined.Bare = append(joined.Bare, p.operands...)
		}
	}
	d.claim(joined)
	if !slices.ContainsFunc(pieces, piece.isFormatted) && !slices.ContainsFunc(joined.Operands, d.isVariable) {
		return d.refuse("%s prints only constants", d.Text(call))
	}
	text, needsParentheses := strings.Join(terms, " + "), false
	switch flow.Parenthesized(cur).ParentEdgeKind() {
	case edge.ExprStmt_X, edge.GoStmt_Call, edge.DeferStmt_Call:
		return d.refuse("the result of %s is not used", d.Text(call))
	case edge.IndexExpr_X, edge.SliceExpr_X:
		needsParentheses = len(joined.Bare) > 0 || len(terms) > 1
	}
	// In the header of an if or a for, a brace would open the body.
	for range flow.All[*ast.CompositeLit](cur) {
		needsParentheses = needsParentheses || !flow.InList(flow.Statement(cur)) || opensBlock(flow.Statement(cur))
	}
	if needsParentheses && flow.Parenthesized(cur) == cur {
		text = "(" + text + ")"
	}
	d.replace(call, text)
	if len(pieces) == 1 && pieces[0].isFormatted() {
		return d.describe("format %s with strconv.%s", d.Text(joined.Operands[0]), pieces[0].fn)
	}
	return d.describe("join the parts of %s with +", d.Text(call))
}

func (s *site) isVariable(e ast.Expr) bool { return !s.IsConstant(e) }

func opensBlock(stmt flow.Cursor) bool {
	for child := range stmt.Children() {
		if flow.Is[*ast.BlockStmt](child.Node()) {
			return true
		}
	}
	return false
}
