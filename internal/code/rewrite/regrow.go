package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
	"gotoll/internal/core/model"
)

// leastDoubled is a length from which append grows a slice by well under double.
const leastDoubled = 512

// regrow chooses a slice's next capacity just before append would, so it suits
// a field too, and acts only as append lawfully might. A small slice starts at
// its measured size. A large one doubles, where append would add a quarter.
//
//	if cap(s) == 0 {              if len(s) == cap(s) && len(s) >= 512 {
//		s = make([]T, 0, 4)           s = append(make([]T, 0, 2*len(s)), s...)
//	}                             }
//	s = append(s, x)              s = append(s, x)
func regrow(s *site) (drafts []*draft) {
	for _, g := range s.growths(model.ContainerSlice) {
		if s.req.Bytes > 0 {
			drafts = append(drafts, s.draft().regrow(g))
		}
	}
	return drafts
}

// needPlainAppend refuses any growth but the statement x = append(x, a, …).
func (d *draft) needPlainAppend(g flow.Growth) {
	name, call := d.source(g.Container), g.At.Node().(*ast.CallExpr)
	assign, _ := flow.Statement(g.At).Node().(*ast.AssignStmt)
	switch {
	case !d.AppendsTo(g.At, g.Container) || assign == nil || len(assign.Lhs) > 1 || assign.Tok != token.ASSIGN:
		d.refuse("the result of append does not go back to %s", name)
	case call.Ellipsis.IsValid() || len(call.Args) < 2:
		d.refuse("the number of elements that are appended to %s is not known", name)
	}
}

func (d *draft) regrow(g flow.Growth) *draft {
	name, stmt := d.source(g.Container), flow.Statement(g.At)
	d.needPlainAppend(g)
	if d.refusal != nil {
		return d
	}
	isSmall := d.req.Bytes <= mostMeasured
	if isSmall {
		n := d.measuredElements(g.Container)
		d.before(stmt, guarded("cap("+name+") == 0", name+" = "+d.makeSlice(g.Container, stmt, n)))
		d.describe("give %s room for %d elements at its first append, %s", name, n, asMeasured)
	} else {
		full := fmt.Sprintf("len(%[1]s) == cap(%[1]s) && len(%[1]s) >= %[2]d", name, leastDoubled)
		doubled := d.makeSlice(g.Container, stmt, "2*len("+name+")")
		d.before(stmt, guarded(full, fmt.Sprintf("%[1]s = append(%[2]s, %[1]s...)", name, doubled)))
		d.describe("double %s when it is large and full, where append would add only a quarter", name)
	}

	// A slice that the function makes can be clipped as it leaves. Any other keeps its room.
	room := safety.Room{Growth: g, Made: stmt}
	if !d.Holds(d.Clip(room)) {
		d.claim(safety.StoredFirst{Growth: g, Empty: isSmall}, safety.KeptRoom{Growth: g})
		return d
	}
	d.claimRoom(room)
	if isSmall {
		d.claim(safety.MadeEarly{Growth: g, At: stmt})
	}
	return d
}
