package rewrite

import (
	"fmt"
	"go/ast"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/model"
)

// presizeMap gives make the number of keys that a loop can store:
//
//	seen := map[string]bool{}     seen := make(map[string]bool, len(rows))
func presizeMap(s *site) []*draft {
	return s.presizings(func(p *presizing) {
		value := flow.Assigned(p.def)
		if !flow.Is[*ast.Ident](p.Container) || !p.isEmpty(value) {
			p.refuse("%s is not declared as an empty map", p.name)
			return
		}
		size, _ := p.size(1)
		p.describe("presize %s from the bound of its loop, %s", p.name, p.bound.Spell(p.Text(p.bound.Of)))
		if !p.neverNegative() {
			size = p.atLeastZero(size)
		}
		p.remake(value, fmt.Sprintf("make(%s, %s)", p.spell(p.Info.TypeOf(value), value.Pos()), size))
	}, model.ContainerMap)
}
