package rewrite

import (
	"fmt"
	"go/ast"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// clearTail lets go of the elements that a statement cuts off a slice. Each form leaves it
// to the statement itself to panic, if it would.
//
//	clear(s)        s = s[:len(s)-1]
//	s = s[:0]       clear(s[len(s) : len(s)+1])
func clearTail(s *site) (drafts []*draft) {
	for _, cur := range s.nodes {
		if assign, ok := cur.Node().(*ast.AssignStmt); ok && s.CutBy(cur) != safety.NoCut {
			drafts = append(drafts, s.draft().clearTail(cur, assign))
		}
	}
	return drafts
}

func (d *draft) clearTail(stmt flow.Cursor, assign *ast.AssignStmt) *draft {
	const why = "// The array would keep alive what is cut off.\n"
	if !d.AtLeast(stmt, "go1.21") {
		return d.refuse("clear needs go 1.21 in go.mod")
	}
	x := d.source(assign.Lhs[0])
	length := func() string { return d.source(ast.Unparen(assign.Rhs[0]).(*ast.SliceExpr).High) }
	switch d.CutBy(stmt) {
	case safety.CutAll:
		d.before(stmt, fmt.Sprintf(why+"clear(%s)", x))
	case safety.CutFirst:
		d.before(stmt, fmt.Sprintf(why+"clear(%[1]s[:min(len(%[1]s), 1)])", x))
	case safety.CutOne:
		d.after(stmt, fmt.Sprintf(why+"clear(%[1]s[len(%[1]s):len(%[1]s)+1])", x))
	case safety.CutTo:
		d.before(stmt, fmt.Sprintf(why+"clear(%s[%s:])", x, length()))
	case safety.CutOnlyOnce:
		d.before(stmt, fmt.Sprintf(why+"clear(%[1]s[min(len(%[1]s), %[2]s):])", x, length()))
	}
	d.claim(safety.Cleared{Cut: stmt})
	return d.describe("clear the elements that are cut off %s", x)
}
