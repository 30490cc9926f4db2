package rewrite_test

import (
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A grammar describes a family of small programs around one kind of edit. It
// maps the name of each rule to its alternatives. Each file in testdata/shapes
// is one, and may use the rules of common.txt:
//
//	; a comment
//	== name        starts a rule; the rule "program" is where expansion begins
//	| text         starts an alternative, which goes on over the lines below
//	@name          expands a rule afresh
//	$name          expands a rule once for the program, and repeats that text
//	<[a ~ b ~ c]>  picks one
//	#              the program's number, which keeps package-level names apart
//
// The first alternative of any choice is the ordinary one, and is picked most
// often. So a program has few hazards at a time, and one cannot hide another.
//
// A program declares run#, which reports through the functions of harness.go.
// What it prints must not depend on what Go leaves open, and it must have no data race.
type grammar map[string][]string

// grammars reads the families. A long one can make more programs, so it is listed more often.
func grammars(t *testing.T) (all []grammar) {
	t.Helper()
	common := filepath.Join("testdata", "shapes", "common.txt")
	paths, _ := filepath.Glob(filepath.Join("testdata", "shapes", *shapes+".txt"))
	for _, path := range paths {
		if path != common {
			g := parseGrammar(read(t, common))
			text := read(t, path)
			maps.Copy(g, parseGrammar(text))
			all = append(all, slices.Repeat([]grammar{g}, 1+len(text)/1000)...)
		}
	}
	return all
}

func parseGrammar(text string) grammar {
	g, name := grammar{}, ""
	for line := range strings.Lines(text) {
		switch {
		case strings.HasPrefix(line, ";"), strings.TrimSpace(line) == "":
		case strings.HasPrefix(line, "== "):
			name = strings.TrimSpace(line[len("== "):])
		case strings.HasPrefix(line, "|"):
			g[name] = append(g[name], line[len("|"):])
		default:
			g[name][len(g[name])-1] += line
		}
	}
	return g
}

var (
	rulePattern   = regexp.MustCompile(`[@$][a-zA-Z]+`)
	choicePattern = regexp.MustCompile(`<\[.*?\]>`)
)

// generate returns the declarations of one program.
func (g grammar) generate(t *testing.T, random *rand.Rand, number string) string {
	ordinary := 0.3 + 0.6*random.Float64() // some programs are tame, and some wild
	pick := func(alternatives []string) string {
		if random.Float64() < ordinary {
			return strings.TrimSpace(alternatives[0])
		}
		return strings.TrimSpace(alternatives[random.IntN(len(alternatives))])
	}
	bound := map[string]string{}
	var expand func(reference string) string
	expand = func(reference string) string {
		if text, ok := bound[reference]; ok {
			return text
		}
		alternatives := g[reference[1:]]
		if alternatives == nil {
			t.Fatalf("no rule for %s", reference)
		}
		text := choicePattern.ReplaceAllStringFunc(pick(alternatives), func(choice string) string {
			return pick(strings.Split(choice[len("<["):len(choice)-len("]>")], "~"))
		})
		text = rulePattern.ReplaceAllStringFunc(text, expand)
		if reference[0] == '$' {
			bound[reference] = text
		}
		return text
	}
	return strings.ReplaceAll(expand("@program"), "#", number)
}
