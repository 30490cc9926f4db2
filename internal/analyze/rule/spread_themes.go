package rule

import (
	"regexp"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// A theme is something that the allocations of many lines can share.
type theme struct {
	kind themeKind
	name string // of the type, function or package
}

// A themeKind is a way of adding lines up. Where two give the same lines, the earlier is reported.
type themeKind int

const (
	ofNamedType   themeKind = iota // *ast.Text, []syntax.Lit
	inLibraryCall                  // one function of a library, across its callers
	inConstructor                  // one function of the user's, with its helpers
	boxing                         // values that are copied into interfaces
	appending                      // slices that append regrows
	ofPlainType                    // string, []byte
	ofPackage                      // pointers to any of a package's types, as the nodes of a tree are
)

// precision is higher for the themes that one change can answer at all their lines. They get their lines first.
func (t theme) precision() int {
	if t.kind <= inLibraryCall {
		return 1
	}
	return 0
}

// reach is the part of a group's cost by which it competes for lines. Those of a loose theme need a change each.
func (t theme) reach() float64 {
	if t.kind <= inConstructor {
		return 1
	}
	return 0.5
}

// helperDepth is how many calls of the user's may lie between a constructor and a line that allocates for it.
const helperDepth = 3

// themesOf returns the themes of an allocation, each once. Without its type, only those of its stack are known.
func themesOf(a model.Alloc, constructors map[string]bool) (themes []theme) {
	name := a.TypeName()
	switch {
	case !direct(a.Stack):
		themes = append(themes, theme{inLibraryCall, callee(a.Stack)})
	case isNamed(name):
		themes = append(themes, theme{ofNamedType, name})
	case isSpelled(name):
		themes = append(themes, theme{ofPlainType, name})
	}
	switch pointee := pointerToNamed.FindStringSubmatch(name); {
	case !direct(a.Stack):
	case strings.HasPrefix(entry(a.Stack), "runtime.convT"):
		themes = append(themes, theme{kind: boxing})
	case strings.HasPrefix(entry(a.Stack), "runtime.growslice"):
		themes = append(themes, theme{kind: appending})
	case pointee != nil:
		themes = append(themes, theme{ofPackage, pointee[1]})
	}
	depth := 0
	for _, f := range a.Stack {
		if !f.Yours {
			continue
		}
		t := theme{inConstructor, f.Function}
		// Without CPU samples no function is known to be a constructor, but its own lines still belong together.
		isOwn := constructors == nil && depth == 0
		if (constructors[f.Function] || isOwn) && !slices.Contains(themes, t) {
			themes = append(themes, t)
		}
		depth++
		if depth > helperDepth {
			break
		}
	}
	return themes
}

// pointerToNamed matches a pointer to a package's type, or to a struct that starts with one, and captures the package.
var pointerToNamed = regexp.MustCompile(`^\*(?:struct \{ \w+ )?(\w+)\.`)

// isSpelled reports whether a type is known, and short enough to be named in a sentence.
func isSpelled(name string) bool {
	return name != "" && !strings.Contains(name, "struct {") && len(name) <= 60
}

// isNamed reports whether a type is, or is made of, one that a package declares.
func isNamed(name string) bool { return isSpelled(name) && strings.Contains(name, ".") }

// constructors returns the user's functions that do little but allocate: with all that they call, they spend
// longer in the allocator than on their own work. It is nil without CPU samples.
func (e *evidence) constructors() map[string]bool {
	if !e.hasCPU() {
		return nil
	}
	excess := map[string]float64{} // share of the CPU
	seen := map[string]bool{}      // on one stack
	for _, line := range e.subject.SitesOf(report.LineSite) {
		for _, s := range e.cpu[line.At.Position()] {
			if s.part != metric.TollAlloc && s.part != metric.OwnCPU {
				continue
			}
			if s.part == metric.OwnCPU {
				s.share = -s.share
			}
			clear(seen)
			for _, f := range s.Stack {
				if f.Yours && !seen[f.Function] {
					seen[f.Function] = true
					excess[f.Function] += s.share
				}
			}
		}
	}
	found := map[string]bool{}
	for function, share := range excess {
		found[function] = share > 0
	}
	return found
}
