package holders

import (
	"slices"
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/input/debuginfo"
)

// mostPaths bounds the tree. Past it, or past model.MostHolderDepth, what lies deeper counts as part of the last step.
const mostPaths = 200_000

// A path is a node in the tree of the ways from the roots, such as main.state.recent[].body.
type path struct {
	id       uint32
	parent   *path // nil for a root
	depth    int
	label    string
	owner    string // the struct type that the step is a field of, if it is one
	tier     tier
	at       model.Frame // of a root
	children map[string]*path
	kind     model.HolderKind
	typeName string
	// leadsTo has the types of its pointers. A pointer of such a type further down leads back here, which folds lists and trees.
	leadsTo []*debuginfo.Type

	reached, held, heldObjects, own, used, entries int64
	sharers                                        map[*path]int64  // the other paths to its objects, with how often each was seen
	origins                                        map[uint64]int64 // samples, by tally
	calls                                          *calls           // of a root that is a function
}

// A tier says how good a reason a root is for an object to be alive. Pointers from a later tier
// do not count as sharing: the runtime, for one, points to every goroutine and pool.
type tier uint8

const (
	named   tier = iota // a variable
	unnamed             // a temporary, or a word in a frame that may be a pointer
	runtimeOwn
)

// paths is the tree.
type paths struct {
	all   []*path // by id; parents come first
	roots map[rootKey]*path
}

type rootKey struct {
	name string
	tier tier
}

func (t *paths) add(p *path) *path {
	p.id, p.kind = uint32(len(t.all)), model.HoldsValue
	t.all = append(t.all, p)
	return p
}

func (t *paths) root(name string, tier tier, at model.Frame) *path {
	key := rootKey{name, tier}
	if t.roots[key] == nil {
		t.roots[key] = t.add(&path{label: name, tier: tier, at: at})
	}
	return t.roots[key]
}

// step returns the path that goes on from p by a label, which may be empty.
func (t *paths) step(p *path, label, owner string) *path {
	if next := p.children[label]; next != nil {
		return next
	}
	if label == "" || p.depth == model.MostHolderDepth || len(t.all) >= mostPaths {
		return p
	}
	if p.children == nil {
		p.children = map[string]*path{}
	}
	p.children[label] = t.add(&path{parent: p, depth: p.depth + 1, label: label, owner: owner, tier: p.tier})
	return p.children[label]
}

// folded returns the nearest path to the root that has pointers of a type, which is p if none above it has.
func (p *path) folded(t *debuginfo.Type) *path {
	const mostTypes = 64 // that one interface is followed for
	if t.Kind == debuginfo.String || t.Name == "" {
		return p
	}
	for above := p; above != nil; above = above.parent {
		if slices.Contains(above.leadsTo, t) {
			return above
		}
		if above.kind == model.HoldsChildren { // they are of their parent's type, but it is the list of them that grows
			break
		}
	}
	if len(p.leadsTo) < mostTypes {
		p.leadsTo = append(p.leadsTo, t)
	}
	return p
}

// commonSteps returns how many steps two paths start with alike, counting the root as one.
func commonSteps(a, b *path) int {
	for a != b {
		if a.depth < b.depth {
			a, b = b, a
		}
		if a = a.parent; a == nil {
			return 0
		}
	}
	return a.depth + 1
}

func (p *path) name() string {
	var labels []string
	for ; p != nil; p = p.parent {
		labels = append(labels, p.label)
	}
	slices.Reverse(labels)
	return strings.Join(labels, "")
}
