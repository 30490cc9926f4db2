package rule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// describe says what a group's lines allocate, and where to look.
func (e *evidence) describe(f *finding, g group) {
	var all []*model.Alloc
	for _, m := range g.members {
		all = append(all, m.allocs...)
	}
	lines, amount := unit.Counted(float64(len(g.members)), "line"), e.amount(g.cost())
	switch g.kind {
	case ofNamedType, ofPlainType:
		f.say("`%s` is allocated at %s: %s.", g.name, lines, amount)
	case inLibraryCall:
		f.say("%s is called at %s, and allocates %s.", model.ShortName(g.name), lines, amount)
	case inConstructor:
		f.say("%s allocate %s, all through `%s`%s.", lines, amount, model.ShortName(g.name), callers(all, g.name))
	case boxing:
		f.say("%s put values in interfaces, which allocates %s.", lines, amount)
	case appending:
		f.say("%s append to full slices, which allocates %s.", lines, amount)
	case ofPackage:
		f.say("%s allocate objects of package %s one by one: %s.", lines, g.name, amount)
	}
	if names := topTypes(all); names != "" && (g.kind == inConstructor || g.kind == ofPackage) {
		f.say("The main types are %s.", names)
	}
	var next []string
	for _, m := range g.members[1:min(len(g.members), 3)] {
		next = append(next, m.line.At.Position())
	}
	share := unit.Percent(g.members[0].weight / sumWeights(all))
	f.say("The largest part, ≈%s, is at this line; then %s.", share, strings.Join(next, " and "))
}

// sayTypes adds to the finding of one line the type that it mostly allocates, and who has it do so.
func (e *evidence) sayTypes(f *finding, line *report.Site) {
	allocs := e.allocsAt(line)
	var types tally[string]
	for _, a := range allocs {
		types.add(a.TypeName(), float64(weightOf(*a)))
	}
	if !isNamed(types.top) || types.topShare() <= 0.5 {
		return
	}
	through := ""
	if who := callers(allocs, line.At.Function); who != "" && e.constructors()[line.At.Function] {
		through = ", through `" + model.ShortName(line.At.Function) + "`" + who
	}
	f.say("That is mostly `%s`%s.", types.top, through)
}

// callers words the user's lines that call a function for some allocations, as a clause. It is empty if there are none.
func callers(allocs []*model.Alloc, function string) string {
	var lines tally[string]
	for _, a := range allocs {
		i := slices.IndexFunc(a.Stack, func(f model.Frame) bool { return f.Function == function })
		if at := owner(a.Stack[i+1:]); i >= 0 && at != "" {
			lines.add(at, float64(weightOf(*a)))
		}
	}
	switch len(lines.weights) {
	case 0:
		return ""
	case 1:
		return ", which " + lines.top + " calls"
	}
	return fmt.Sprintf(", which %d lines call (≈%s at %s)", len(lines.weights), unit.Percent(lines.topShare()), lines.top)
}

// topTypes lists the three types that most of some allocations are of, or is empty if fewer than two are known.
func topTypes(allocs []*model.Alloc) string {
	var types tally[string]
	var names []string
	for _, a := range allocs {
		name := a.TypeName()
		if _, seen := types.weights[name]; !seen && name != "" && isSpelled(name) {
			names = append(names, name)
		}
		types.add(name, float64(weightOf(*a)))
	}
	if len(names) < 2 {
		return ""
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(types.weights[b], types.weights[a]) })
	names = names[:min(len(names), 3)]
	last := len(names) - 1
	return "`" + strings.Join(names[:last], "`, `") + "` and `" + names[last] + "`"
}
